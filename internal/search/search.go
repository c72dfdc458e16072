package search

import (
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// Kind is something that can be searched for.
type Kind[T any] struct {
	// describe gives fields that read their columns into row.
	describe func(row *T) shape
}

// shape says how a kind is stored. The first field is its key.
type shape struct {
	singular, plural string
	// table is called t. joins are left joins on unique keys, which a database drops where it can.
	table, joins string
	// only picks the table's rows that are of this kind, and onlyPacked the packed ones.
	only, onlyPacked string
	fields           []field
	// finish completes a row that has been read.
	finish func()
}

// selection is the rows that pass a filter: those for which where and one of
// the branches hold. No row is in two branches, and an index serves each in
// order, so a page is merged from the first few rows of each.
type selection struct {
	shape
	where    Statement
	branches []Statement
	// hint follows the table's name.
	hint string
	// packed holds further rows, if the kind has packed ones.
	packed *selection
}

func (t Tables) selection(s shape, filter api.Filter) (selection, error) {
	c := &compiler{shape: s, postgres: t.conn.DB().Postgres}
	tests, others, err := c.split(filter)
	if err != nil {
		return selection{}, err
	}
	shown, err := t.undeleted(s)
	if err != nil {
		return selection{}, err
	}
	column, byValue, err := t.byValue(s, tests)
	if err != nil {
		return selection{}, err
	}
	var packed *selection
	isIndexed, err := t.isForIndexedName(s, tests) // such variables are never packed
	if err == nil && !isIndexed {
		packed, err = t.packedSelection(s, filter, shown)
	}
	if err != nil {
		return selection{}, err
	}
	branches, hint := []Statement{always}, ""
	if at := ownerTest(tests); at >= 0 {
		column, owner := tests[at].owner, argument(tests[at].values[0])
		branches, tests = []Statement{withinBlock("t", column, owner), beyondBlock("t", column, owner)}, slices.Delete(tests, at, at+1)
	} else if column != "" {
		if branches = []Statement{byValue}; column == "t.key" && !c.postgres {
			hint = "NOT INDEXED" // SQLite would rather read a whole index that is in the order of the page
		}
	} else if slices.ContainsFunc(tests, isOfRareRows) && !c.postgres {
		hint = "NOT INDEXED"
	} else if rest := slices.DeleteFunc(slices.Clone(tests), isOfDefinition); len(rest) < len(tests) {
		branches, err = t.definitionBranches(c.all(slices.DeleteFunc(tests, func(t test) bool { return !isOfDefinition(t) })))
		tests = rest
	}
	return selection{s, and(append(others, Statement{SQL: s.only}, shown, c.all(tests))...), branches, hint, packed}, err
}

func isOfDefinition(t test) bool { return t.ofDefinition }

func isOfRareRows(t test) bool { return t.of != nil && t.of.isRare && !t.holdsAlways() }

// ownerTest finds the test that names the smallest owner, or returns -1.
func ownerTest(tests []test) int {
	best := -1
	for i, t := range tests {
		if t.owner != "" && t.typ == keyType && t.operator == api.Eq && (best < 0 || t.owner != "instance") {
			best = i
		}
	}
	return best
}

// definitionBranches has a branch for each process definition that passes a condition and has instances.
func (t Tables) definitionBranches(condition Statement) ([]Statement, error) {
	keys, err := sqldb.Column[any](t.conn, `SELECT d.key FROM belay_definition d WHERE d.kind = 'process' AND `+condition.SQL+
		` AND EXISTS (SELECT 1 FROM belay_tally WHERE owner = d.key AND node = d.key) ORDER BY d.key`, condition.Args...)
	if len(keys) == 0 || len(keys) > maxBranches {
		return []Statement{oneOf(plain("t.definition"), keys)}, err
	}
	branches := make([]Statement, len(keys))
	for i, key := range keys {
		branches[i] = plain("t.definition = %d", key)
	}
	return branches, err
}

// all selects columns from all rows, in no order.
func (s selection) all(columns string) Statement {
	if s.packed != nil {
		return compose("%s UNION ALL %s", s.union(columns, always, ""), s.packed.all(columns))
	}
	return s.union(columns, always, "")
}

// union selects columns from each branch, with a further condition and an ending.
func (s selection) union(columns string, condition Statement, ending string) Statement {
	parts := make([]Statement, len(s.branches))
	for i, branch := range s.branches {
		parts[i] = compose("%s WHERE %s", plain("SELECT %s FROM %s t %s %s", columns, s.table, s.hint, s.joins), and(branch, s.where, condition))
		if ending != "" {
			parts[i] = compose("SELECT * FROM (%s %s) branch", parts[i], Statement{SQL: ending})
		}
	}
	return join(" UNION ALL ", parts)
}

// Keys is a query for the keys of all that pass a filter, in a column named key
// and in no order. It is for use inside another statement of the same transaction.
func (k Kind[T]) Keys(t Tables, filter api.Filter) (Statement, error) {
	s, err := t.selection(k.describe(new(T)), filter)
	return s.all("t.key AS key"), err
}

// Count is the exact number of those that pass a filter.
func (k Kind[T]) Count(t Tables, filter api.Filter) (int, error) { return k.countWith(t, filter, "") }

// CountUpTo is Count that stops at a number.
func (k Kind[T]) CountUpTo(t Tables, filter api.Filter, most int) (int, error) {
	return k.countWith(t, filter, fmt.Sprint(" LIMIT ", most))
}

func (k Kind[T]) countWith(t Tables, filter api.Filter, limit string) (int, error) {
	s, err := t.selection(k.describe(new(T)), filter)
	if err != nil {
		return 0, err
	}
	return t.count(s, limit)
}

func (t Tables) count(s selection, limit string) (count int, err error) {
	rows := s.all("1 AS one")
	_, err = t.conn.Row("SELECT count(*) FROM ("+rows.SQL+limit+") counted", rows.Args, &count)
	return count, err
}

// Get finds the one with a key, or returns a NOT_FOUND error.
func (k Kind[T]) Get(t Tables, key state.Key) (T, error) {
	var none T
	s := k.describe(&none)
	page, err := k.find(t, api.Query{Filter: api.Filter{api.Equal(s.fields[0].name, key)}})
	if err != nil {
		return none, err
	}
	if len(page.Items) == 0 {
		return none, notFound(s.singular, key)
	}
	return page.Items[0], nil
}

func notFound(what string, key state.Key) error {
	return &api.Error{Code: api.NotFound, Message: fmt.Sprintf("no %s has the key %d", what, key)}
}

// Search returns a page of results. A fault in the query is an INVALID_ARGUMENT error.
func (k Kind[T]) Search(t Tables, q api.Query) (api.Page[T], error) {
	lane := sqldb.Searching
	if q.Page.Limit > largePage {
		lane = sqldb.Replaying
	}
	if err := t.conn.Enter(lane); err != nil {
		return api.Page[T]{}, err
	}
	return k.find(t, q)
}

// largePage is the number of results above which pages are read one at a time, so that they cannot take every core from the loop.
const largePage = 1000

// MaxPageBytes bounds the text of a page with more than one result.
const MaxPageBytes = 32 << 20

// weighing adds the size of what it scans to a total.
type weighing struct {
	sql.Scanner
	total *int
}

func (w weighing) Scan(value any) error {
	switch text := value.(type) {
	case string:
		*w.total += len(text)
	case []byte:
		*w.total += len(text)
	}
	return w.Scanner.Scan(value)
}

func (k Kind[T]) find(t Tables, q api.Query) (api.Page[T], error) {
	page, row := api.Page[T]{Items: []T{}}, new(T)
	s, err := t.selection(k.describe(row), q.Filter)
	if err != nil {
		return page, err
	}
	w, err := newWindow(s.shape, q)
	if err != nil {
		return page, err
	}
	size := 0
	statement, into := s.page(w, &size)
	position := make([]any, len(w.order))
	for i := range position {
		into = append(into, &position[i])
	}
	var first []any
	err = t.conn.Query(statement.SQL, statement.Args, func(scan sqldb.Scan) error {
		if err := scan(into...); err != nil {
			return err
		}
		if size > MaxPageBytes && first != nil {
			return refuse.Invalid("the page takes more than %d bytes after %d results, which is the limit; ask for a smaller page", MaxPageBytes, len(page.Items))
		}
		if s.finish != nil {
			s.finish()
		}
		page.Items = append(page.Items, *row)
		if first == nil {
			first = slices.Clone(position)
		}
		return nil
	})
	if err != nil {
		return page, err
	}
	if first != nil {
		page.StartCursor, page.EndCursor = cursor(first), cursor(position)
	}
	if w.isBackward {
		slices.Reverse(page.Items)
		page.StartCursor, page.EndCursor = page.EndCursor, page.StartCursor
	}
	page.Total = len(page.Items)
	if !q.Page.Uncounted && (page.Total == w.limit || w.from > 0 || w.start.SQL != "") {
		page.Total, err = t.count(s, fmt.Sprintf(" LIMIT %d", api.MaxTotal+1))
		page.Total, page.HasMoreTotal = min(page.Total, api.MaxTotal), page.Total > api.MaxTotal
	}
	return page, err
}

// page selects the shown fields and then the sort values. It finds the keys
// first, so that only the page's own rows are joined and read in full. Scanning adds to size.
func (s selection) page(w window, size *int) (Statement, []any) {
	var shown, values, order []string
	var into []any
	for _, f := range s.fields {
		if f.into != nil {
			shown, into = append(shown, f.sql), append(into, weighing{f.into, size})
		}
	}
	for i, term := range w.order {
		name := fmt.Sprint("s", i)
		shown, values, order = append(shown, name), append(values, term.sql+" AS "+name), append(order, name+" "+direction(term.descending))
	}
	orderBy := strings.Join(order, ", ")
	firsts := func(s selection, w window) Statement {
		return s.union(strings.Join(values, ", "), w.start, fmt.Sprintf("ORDER BY %s%s LIMIT %d", w.firstBy, orderBy, w.from+w.limit))
	}
	read := func(table, link string) string {
		return fmt.Sprintf("SELECT %s FROM page CROSS JOIN %s t %s WHERE %s", strings.Join(shown, ", "), table, s.joins, link)
	}
	key := fmt.Sprint("s", len(order)-1)
	keys, rows := firsts(s, w), read(s.table, "t.key = "+key)
	if s.packed != nil {
		keys = compose("%s UNION ALL %s", keys, firsts(*s.packed, w.forPacked()))
		rows += " UNION ALL " + read(s.packed.table, packedWithKey("t", key))
	}
	keys.SQL = fmt.Sprintf("WITH page AS (SELECT * FROM (%s) merged ORDER BY %s LIMIT %d OFFSET %d) %s ORDER BY %s", keys.SQL, orderBy, w.limit, w.from, rows, orderBy)
	return keys, into
}
