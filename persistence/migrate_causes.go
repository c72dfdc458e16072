package persistence

import "github.com/belay-bpmn/belay/api"

// findCauses gives the incidents of format 1 their causes and hashes, which SQL cannot work out.
func (m migration) findCauses() error {
	for after := int64(0); ; {
		messages, last, err := m.messagesAfter(after)
		if err != nil || last == 0 {
			return err
		}
		for key, message := range messages {
			const update = `UPDATE belay_incident SET cause = $1, message_hash = $2 WHERE key = $3`
			if _, err := m.tx.ExecContext(m.ctx, update, api.CauseOf(message), api.ErrorHash(message), key); err != nil {
				return err
			}
		}
		after = last
	}
}

// messagesAfter reads the next incidents. last is 0 if there are no more.
func (m migration) messagesAfter(after int64) (messages map[int64]string, last int64, err error) {
	rows, err := m.tx.QueryContext(m.ctx, `SELECT key, message FROM belay_incident WHERE key > $1 ORDER BY key LIMIT 1000`, after)
	if err != nil {
		return nil, 0, err
	}
	defer rows.Close()
	messages = map[int64]string{}
	for rows.Next() {
		var message string
		if err := rows.Scan(&last, &message); err != nil {
			return nil, 0, err
		}
		messages[last] = message
	}
	return messages, last, rows.Err()
}
