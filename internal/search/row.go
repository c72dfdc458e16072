package search

import (
	"slices"

	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// row gathers values, each with the name and the type of its column.
type row struct {
	columns []sqldb.Field
	values  []any
}

func (r *row) set(name string, typ sqldb.Type, value any) *row {
	r.columns, r.values = append(r.columns, sqldb.Field{Name: name, Type: typ}), append(r.values, value)
	return r
}

func (r *row) number(name string, n int64) *row    { return r.set(name, sqldb.Integer, n) }
func (r *row) key(name string, key state.Key) *row { return r.number(name, int64(key)) }
func (r *row) flag(name string, on bool) *row      { return r.number(name, sqldb.Flag(on)) }
func (r *row) text(name, text string) *row         { return r.set(name, sqldb.Text, text) }

// onlyIf makes the latest value NULL unless a condition holds.
func (r *row) onlyIf(isSet bool) *row {
	if !isSet {
		r.values[len(r.values)-1] = nil
	}
	return r
}

// orNull makes the latest value NULL if it is 0 or empty.
func (r *row) orNull() *row {
	latest := r.values[len(r.values)-1]
	return r.onlyIf(latest != int64(0) && latest != "")
}

// addTo hands the row over, and leaves r empty for the next.
func (r *row) addTo(t *target) {
	if t.bulk == nil {
		t.bulk = t.statement(t.table, slices.Clone(r.columns)...)
	}
	t.bulk.Add(r.values...)
	clear(r.values)
	r.columns, r.values = r.columns[:0], r.values[:0]
}

// target is one statement on a table. It takes its columns from its first row,
// so only one place in the code may give it rows.
type target struct {
	table     string
	statement func(table string, columns ...sqldb.Field) *sqldb.Bulk
	bulk      *sqldb.Bulk
}

// upsertBy is a target's statement for a table whose first columns are its key.
func upsertBy(keys int) func(string, ...sqldb.Field) *sqldb.Bulk {
	return func(table string, columns ...sqldb.Field) *sqldb.Bulk { return sqldb.Upsert(table, keys, columns...) }
}

var upsert = upsertBy(1)

func (t *target) flush(c *sqldb.Conn) error {
	if t.bulk == nil {
		return nil
	}
	return t.bulk.Flush(c)
}
