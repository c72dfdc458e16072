package search

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/refuse"
)

// window is the part of the results that a query asks for.
type window struct {
	// order is that in which rows are read, and ends with the key.
	order       []sortTerm
	limit, from int
	// start holds for the rows beyond the cursor; it is empty without one.
	start Statement
	// isBackward is set if the rows are read in the reverse of the query's order.
	isBackward bool
	// firstBy is empty, or begins ORDER BY with a term that changes nothing but the plan.
	firstBy string
}

// sortTerm is never NULL, since the databases disagree on where NULL sorts.
type sortTerm struct {
	sql        string
	isText     bool
	descending bool
}

func direction(descending bool) string {
	if descending {
		return "DESC"
	}
	return "ASC"
}

func isSortable(f field) bool { return f.of == nil && f.typ < listType && !f.isOnlyNarrow }

func newWindow(s shape, q api.Query) (w window, err error) {
	p := q.Page
	w = window{limit: cmp.Or(p.Limit, api.DefaultLimit), from: p.From, isBackward: p.Before != ""}
	switch {
	case p.Limit < 0 || p.Limit > api.MaxLimit:
		return w, refuse.Invalid("limit must be between 1 and %d, but it is %d", api.MaxLimit, p.Limit)
	case p.From < 0 || p.From > math.MaxInt32-api.MaxLimit:
		return w, refuse.Invalid("from must be between 0 and %d, but it is %d", math.MaxInt32-api.MaxLimit, p.From)
	case p.After != "" && p.Before != "" || p.From > 0 && p.After+p.Before != "":
		return w, refuse.Invalid("give only one of from, after and before")
	}
	if w.order, err = sortTerms(s, q.Sort); err != nil {
		return w, err
	}
	for i := range w.order {
		w.order[i].descending = w.order[i].descending != w.isBackward
	}
	if given := p.After + p.Before; given != "" {
		w.start, err = beyond(given, w.order)
	}
	return w, err
}

// sortTerms ends with the key, which follows the direction of the last field so that one index serves both.
func sortTerms(s shape, orders []api.Order) ([]sortTerm, error) {
	var terms []sortTerm
	var seen []string
	last := sortTerm{sql: "t.key"}
	for _, order := range orders {
		f, err := (&compiler{shape: s}).find(order.Field, "sorted", isSortable)
		if err != nil {
			return nil, err
		}
		if slices.Contains(seen, "t.key") || slices.Contains(seen, f.sql) {
			continue
		}
		seen, last.descending = append(seen, f.sql), order.Descending
		if f.sql != "t.key" {
			terms = append(terms, f.sortTerms(order.Descending)...)
		}
	}
	return append(terms, last), nil
}

func (f field) sortTerms(descending bool) []sortTerm {
	term := sortTerm{f.sql, f.typ == textType, descending}
	if f.typ == enumType && !slices.IsSorted(f.names) {
		term.sql, term.isText = f.named(), true
	}
	if !f.nullable {
		return []sortTerm{term}
	}
	fallback := "0"
	if term.isText {
		fallback = "''"
	}
	term.sql = fmt.Sprintf("coalesce(%s, %s)", term.sql, fallback)
	return []sortTerm{{sql: is(f.sql + " IS NULL")}, term}
}

// cursor holds a row's sort values.
func cursor(position []any) string {
	texts := make([]string, len(position))
	for i, value := range position {
		texts[i] = fmt.Sprint(value)
	}
	return base64.StdEncoding.EncodeToString([]byte(encode(texts)))
}

// readCursor gives nothing for what is not a cursor.
func readCursor(cursor string) []string {
	decoded, err := base64.StdEncoding.DecodeString(cursor)
	if err != nil {
		return nil
	}
	return decode[[]string](string(decoded))
}

// beyond is the condition for the rows that come after a cursor in the given order.
func beyond(cursor string, order []sortTerm) (Statement, error) {
	misfit := refuse.Invalid("the cursor %.60q does not come from a search with this sort", cursor)
	texts := readCursor(cursor)
	if len(texts) != len(order) {
		return Statement{}, misfit
	}
	var condition Statement
	for i, term := range slices.Backward(order) {
		column, value, past := Statement{SQL: term.sql}, argument(texts[i]), ">"
		if !term.isText {
			n, err := strconv.ParseInt(texts[i], 10, 64)
			if err != nil {
				return Statement{}, misfit
			}
			value = argument(n)
		}
		if term.descending {
			past = "<"
		}
		later := compose("%s "+past+" %s", column, value)
		if i == len(order)-1 {
			condition = later
		} else {
			condition = compose("%s "+past+"= %s AND (%s OR %s)", column, value, later, condition)
		}
	}
	return condition, nil
}
