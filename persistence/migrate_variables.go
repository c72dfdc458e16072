package persistence

import (
	"slices"

	"github.com/belay-bpmn/belay/internal/search"
	"github.com/belay-bpmn/belay/internal/state"
)

// variableRow is a row of belay_variable as format 1 wrote it.
type variableRow struct {
	state.Lookback
	root  state.Key
	value string
	isCut bool
}

// fingerprintVariables lets searches find the variables of format 1 by value, which SQL cannot work out.
func (m migration) fingerprintVariables() error {
	for after := state.Key(0); ; {
		rows, err := m.variablesAfter(after)
		if err == nil {
			err = m.findEscapedValues(rows)
		}
		if err != nil || len(rows) == 0 {
			return err
		}
		for _, v := range rows {
			if err := m.fingerprint(v); err != nil {
				return err
			}
		}
		after = rows[len(rows)-1].Variable
	}
}

func (m migration) fingerprint(v *variableRow) error {
	start := v.value
	if v.JSON != nil {
		start = search.StartOf(func(bytes int) []byte { return v.JSON[:min(bytes, len(v.JSON))] })
	}
	value, fingerprint := search.ValueColumns(start)
	if value == v.value && fingerprint == "" {
		return nil
	}
	_, err := m.tx.ExecContext(m.ctx, `UPDATE belay_variable SET value = $1, fingerprint = nullif($2, '') WHERE key = $3`, value, fingerprint, v.Variable)
	return err
}

// variablesAfter reads few rows, since their whole values may be large.
func (m migration) variablesAfter(after state.Key) (found []*variableRow, err error) {
	rows, err := m.tx.QueryContext(m.ctx, `SELECT v.key, v.scope, v.name, v.value, v.size IS NOT NULL, coalesce(i.root, v.instance)
		FROM belay_variable v LEFT JOIN belay_instance i ON i.key = v.instance WHERE v.key > $1 ORDER BY v.key LIMIT 200`, after)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		v := new(variableRow)
		if err := rows.Scan(&v.Variable, &v.Scope, &v.Name, &v.value, &v.isCut, &v.root); err != nil {
			return nil, err
		}
		found = append(found, v)
	}
	return found, rows.Err()
}

// findEscapedValues reads from history the values of which more fits into a row once they are unescaped.
func (m migration) findEscapedValues(rows []*variableRow) error {
	byRoot := map[state.Key][]*state.Lookback{}
	for _, v := range rows {
		if v.isCut && search.Unescaped(v.value) != v.value {
			byRoot[v.root] = append(byRoot[v.root], &v.Lookback)
		}
	}
	for root, lookbacks := range byRoot {
		if err := m.lookBack(root, lookbacks); err != nil {
			return err
		}
	}
	return nil
}

func (m migration) lookBack(root state.Key, left []*state.Lookback) error {
	rows, err := m.tx.QueryContext(m.ctx, `SELECT records FROM belay_history WHERE root = $1 ORDER BY version DESC`, root)
	if err != nil {
		return err
	}
	defer rows.Close()
	for len(left) > 0 && rows.Next() {
		var records []byte
		if err := rows.Scan(&records); err != nil {
			return err
		}
		if state.LookBack(root, records, left) != nil {
			break // one damaged instance must not keep the store from opening
		}
		left = slices.DeleteFunc(left, func(l *state.Lookback) bool { return l.JSON != nil })
	}
	return rows.Err()
}
