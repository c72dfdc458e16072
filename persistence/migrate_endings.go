package persistence

import (
	"math"

	"github.com/belay-bpmn/belay/internal/search"
)

// listEndings has the instances that ended in format 1 take part in exports.
func (m migration) listEndings() error {
	for after := (search.Age{Started: math.MinInt64}); ; {
		list, err := m.endingsAfter(&after)
		if err != nil || len(list) == 0 {
			return err
		}
		if _, err := m.tx.ExecContext(m.ctx, `INSERT INTO belay_ending (ended, root, roots) VALUES ($1, $2, $3)`, list.row()...); err != nil {
			return err
		}
	}
}

// endingsAfter goes by the instances' starts, as retention does, and moves after along.
func (m migration) endingsAfter(after *search.Age) (list endings, _ error) {
	rows, err := m.tx.QueryContext(m.ctx, `SELECT started, key, ended FROM belay_instance
		WHERE (started, key) > ($1, $2) AND root IS NULL AND ended IS NOT NULL ORDER BY started, key LIMIT $3`, after.Started, after.Key, endingsPerPage)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var ended int64
		if err := rows.Scan(&after.Started, &after.Key, &ended); err != nil {
			return nil, err
		}
		list = append(list, Ending{after.Key, ended})
	}
	return list, rows.Err()
}
