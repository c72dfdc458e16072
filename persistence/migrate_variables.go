package persistence

import "github.com/belay-bpmn/belay/internal/search"

// variableRow is a row of belay_variable whose columns format 2 writes differently.
type variableRow struct {
	key                int64
	value, fingerprint string
}

// fingerprintVariables lets searches find the variables of format 1 by value, which SQL cannot work out.
func (m migration) fingerprintVariables() error {
	for after := int64(0); ; {
		changed, last, err := m.variablesAfter(after)
		if err != nil || last == 0 {
			return err
		}
		for _, v := range changed {
			const update = `UPDATE belay_variable SET value = $1, fingerprint = nullif($2, '') WHERE key = $3`
			if _, err := m.tx.ExecContext(m.ctx, update, v.value, v.fingerprint, v.key); err != nil {
				return err
			}
		}
		after = last
	}
}

// variablesAfter reads the next rows, and gives those that change. last is 0 if there are no more.
func (m migration) variablesAfter(after int64) (changed []variableRow, last int64, err error) {
	rows, err := m.tx.QueryContext(m.ctx, `SELECT key, value FROM belay_variable WHERE key > $1 ORDER BY key LIMIT 1000`, after)
	if err != nil {
		return nil, 0, err
	}
	defer rows.Close()
	for rows.Next() {
		var stored string
		if err := rows.Scan(&last, &stored); err != nil {
			return nil, 0, err
		}
		if value, fingerprint := search.ValueColumns(stored); value != stored || fingerprint != "" {
			changed = append(changed, variableRow{last, value, fingerprint})
		}
	}
	return changed, last, rows.Err()
}
