package persistence

import "github.com/belay-bpmn/belay/api"

// findCauses gives the incidents of format 1 their causes, which SQL cannot work out.
func (m migration) findCauses() error {
	for after := int64(0); ; {
		causes, last, err := m.causesAfter(after)
		if err != nil || last == 0 {
			return err
		}
		for key, cause := range causes {
			if _, err := m.tx.ExecContext(m.ctx, `UPDATE belay_incident SET cause = $1 WHERE key = $2`, cause, key); err != nil {
				return err
			}
		}
		after = last
	}
}

// causesAfter reads the next incidents. last is 0 if there are no more.
func (m migration) causesAfter(after int64) (causes map[int64]string, last int64, err error) {
	rows, err := m.tx.QueryContext(m.ctx, `SELECT key, message FROM belay_incident WHERE key > $1 ORDER BY key LIMIT 1000`, after)
	if err != nil {
		return nil, 0, err
	}
	defer rows.Close()
	causes = map[int64]string{}
	for rows.Next() {
		var message string
		if err := rows.Scan(&last, &message); err != nil {
			return nil, 0, err
		}
		causes[last] = api.CauseOf(message)
	}
	return causes, last, rows.Err()
}
