package sqldb

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/belay-bpmn/belay/internal/grow"
)

// Type is the type of a column. Its values are int64, string or []byte, or nil for NULL.
type Type string

// The column types, by their names in PostgreSQL.
const (
	Integer Type = "bigint"
	Text    Type = "text"
	Blob    Type = "bytea"
)

// Field is a column of a Bulk.
type Field struct {
	Name string
	Type Type
}

// rowsPerStatement spreads the cost of a SQLite statement over several rows.
const rowsPerStatement = 16

// maxBulkFields sizes the room for a statement's arguments. A Bulk with more fields only allocates.
const maxBulkFields = 20

// maxKeptValues keeps one large write from holding its memory for good.
const maxKeptValues = 1 << 18

// Bulk gathers rows for one statement, and writes them together: as arrays on
// PostgreSQL, and several to a statement on SQLite. It can be used again after Flush.
type Bulk struct {
	fields []Field
	// one and many are for SQLite; many is empty if rows go singly.
	one, many, arrays string
	values            []any
}

// Insert makes a Bulk that adds rows.
func Insert(table string, fields ...Field) *Bulk { return insert("INSERT", table, "", fields) }

// InsertWith is Insert for rows with one more column, which gets the value of an SQL expression.
func InsertWith(table, column, expression string, fields ...Field) *Bulk {
	return insertWith(table, column, expression, expression, "", fields)
}

func insertWith(table, column, onSQLite, onPostgres, onConflict string, fields []Field) *Bulk {
	into := fmt.Sprintf("INSERT INTO %s (%s, %s) ", table, column, list(fields, ", ", name))
	row := "(" + onSQLite + strings.Repeat(", ?", len(fields)) + ")"
	return &Bulk{
		fields: fields, one: into + valueRows(row, 1) + onConflict, many: into + valueRows(row, rowsPerStatement) + onConflict,
		arrays: into + "SELECT " + onPostgres + ", given.* FROM " + unnest(fields) + onConflict,
	}
}

// Upsert makes a Bulk that adds or replaces whole rows. The first keys fields
// are the primary key. One Flush must not hold the same key twice.
func Upsert(table string, keys int, fields ...Field) *Bulk {
	action := "DO NOTHING"
	if len(fields) > keys {
		action = "DO UPDATE SET " + list(fields[keys:], ", ", func(_ int, f Field) string { return f.Name + " = excluded." + f.Name })
	}
	return insert("INSERT OR REPLACE", table, fmt.Sprintf(" ON CONFLICT (%s) %s", list(fields[:keys], ", ", name), action), fields)
}

func insert(sqliteVerb, table, onConflict string, fields []Field) *Bulk {
	into := fmt.Sprintf(" INTO %s (%s) ", table, list(fields, ", ", name))
	row := "(?" + strings.Repeat(", ?", len(fields)-1) + ")"
	return &Bulk{
		fields: fields, one: sqliteVerb + into + valueRows(row, 1), many: sqliteVerb + into + valueRows(row, rowsPerStatement),
		arrays: "INSERT" + into + "SELECT * FROM " + unnest(fields) + onConflict,
	}
}

// Update makes a Bulk that changes some fields of rows. The last field is the primary key.
func Update(table string, fields ...Field) *Bulk {
	changed, key := fields[:len(fields)-1], fields[len(fields)-1].Name
	return &Bulk{
		fields: fields,
		one:    "UPDATE " + table + " SET " + list(changed, ", ", isParameter) + " WHERE " + key + " = ?",
		arrays: "UPDATE " + table + " t SET " + list(changed, ", ", func(i int, f Field) string { return f.Name + " = " + given(i+1) }) +
			" FROM " + unnest(fields) + " WHERE t." + key + " = " + given(len(fields)),
	}
}

// Delete makes a Bulk that deletes the rows whose fields all match.
func Delete(table string, fields ...Field) *Bulk {
	return &Bulk{
		fields: fields,
		one:    "DELETE FROM " + table + " WHERE " + list(fields, " AND ", isParameter),
		arrays: "DELETE FROM " + table + " t USING " + unnest(fields) + " WHERE " +
			list(fields, " AND ", func(i int, f Field) string { return "t." + f.Name + " = " + given(i+1) }),
	}
}

// Accumulate makes a Bulk that adds its numbers to those of the row with the
// same first keys fields. The table's primary key is those and a column named
// slot: concurrent transactions use different slots, so none waits for another.
func Accumulate(table string, keys int, fields ...Field) *Bulk {
	// In a FROM clause, the whole series would be made before its first number is tried.
	const freeSlot = "(SELECT s FROM (SELECT generate_series(0, 1023) s) slots WHERE pg_try_advisory_xact_lock(1, s) LIMIT 1)"
	onConflict := fmt.Sprintf(" ON CONFLICT (%s, slot) DO UPDATE SET %s", list(fields[:keys], ", ", name),
		list(fields[keys:], ", ", func(_ int, f Field) string { return f.Name + " = t." + f.Name + " + excluded." + f.Name }))
	return insertWith(table+" AS t", "slot", "0", freeSlot, onConflict, fields)
}

func valueRows(row string, n int) string { return "VALUES " + row + strings.Repeat(", "+row, n-1) }

func name(_ int, f Field) string { return f.Name }

func isParameter(_ int, f Field) string { return f.Name + " = ?" }

func given(n int) string { return "given.c" + strconv.Itoa(n) }

func unnest(fields []Field) string {
	return fmt.Sprintf("unnest(%s) AS given(%s)",
		list(fields, ", ", func(_ int, f Field) string { return "?::" + string(f.Type) + "[]" }),
		list(fields, ", ", func(i int, _ Field) string { return "c" + strconv.Itoa(i+1) }))
}

func list(fields []Field, separator string, each func(int, Field) string) string {
	parts := make([]string, len(fields))
	for i, field := range fields {
		parts[i] = each(i, field)
	}
	return strings.Join(parts, separator)
}

// Add adds a row, with a value for each field.
func (b *Bulk) Add(values ...any) {
	b.values = append(grow.Room(b.values, len(values)), values...)
}

// Reset drops the rows that have not been written.
func (b *Bulk) Reset() {
	clear(b.values)
	b.values = b.values[:0]
	if cap(b.values) > maxKeptValues {
		b.values = nil
	}
}

// Flush writes the rows.
func (b *Bulk) Flush(c *Conn) error {
	if len(b.values) == 0 {
		return nil
	}
	defer b.Reset()
	if c.db.Postgres {
		return c.combine(b)
	}
	for args := b.values; len(args) > 0; {
		query, n := b.many, rowsPerStatement*len(b.fields)
		if query == "" || len(args) < n {
			query, n = b.one, len(b.fields)
		}
		if err := c.execDirectly(query, args[:n]); err != nil {
			return err
		}
		args = args[n:]
	}
	return nil
}

// QueryEach runs a query once for each row of arguments, which are int64 or
// string, in their order. PostgreSQL does it in one round trip, and SQLite several to a statement.
func (c *Conn) QueryEach(query string, args []any, visit func(Scan) error) error {
	width := strings.Count(query, "?")
	if c.db.Postgres && len(args) > width {
		fields, arrays := make([]Field, width), make([]any, width)
		for i := range fields {
			fields[i].Type = Integer
			if _, isText := args[i].(string); isText {
				fields[i].Type = Text
			}
			arrays[i] = appendArray(nil, fields[i].Type, args[i:], width)
		}
		// OFFSET 0 keeps the planner from merging the query into a join.
		each := "SELECT each.* FROM " + unnest(fields) + ", LATERAL (" + replaceParameters(query, given) + " OFFSET 0) each"
		return c.Query(each, arrays, visit)
	}
	if n := rowsPerStatement * width; len(args) >= n {
		one := "SELECT * FROM (" + query + ")"
		if hasLimit := strings.LastIndex(query, " LIMIT ") > strings.LastIndex(query, ")"); !hasLimit {
			one = "SELECT * FROM (" + query + " LIMIT -1)" // or else SQLite drops the query's ORDER BY
		}
		for many := one + strings.Repeat(" UNION ALL "+one, rowsPerStatement-1); len(args) >= n; args = args[n:] {
			if err := c.Query(many, args[:n], visit); err != nil {
				return err
			}
		}
	}
	for ; len(args) > 0; args = args[width:] {
		if err := c.Query(query, args[:width], visit); err != nil {
			return err
		}
	}
	return nil
}
