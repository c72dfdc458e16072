package api

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/belay-bpmn/belay/internal/text/excerpt"
)

// Query selects a page of results. The zero value asks for the first 100, by
// key. Its JSON is the body of a search in Camunda's API, and fields have the
// names that they have there.
type Query struct {
	Filter Filter  `json:"filter,omitzero"`
	Sort   []Order `json:"sort,omitzero"`
	Page   Paging  `json:"page,omitzero"`
}

// Order sorts by a field. Results that lack the field come last.
type Order struct {
	Field      string
	Descending bool
}

// Paging says which results to return. At most one of From, After and Before may be set.
type Paging struct {
	// Limit is DefaultLimit if it is 0.
	Limit int `json:"limit,omitzero"`
	// From is the number of results to pass over. The cursors are faster.
	From int `json:"from,omitzero"`
	// After is the EndCursor of a page, and Before its StartCursor.
	After  string `json:"after,omitzero"`
	Before string `json:"before,omitzero"`
	// Uncounted saves the counting of results: Total is then that of the page.
	Uncounted bool `json:"-"`
}

// The limits of a page, and of the results that are counted for it.
const (
	DefaultLimit = 100
	MaxLimit     = 10_000
	MaxTotal     = 10_000
)

// Page is a part of a query's results.
type Page[T any] struct {
	// Items is never nil.
	Items []T
	// Total counts all results, up to MaxTotal. HasMoreTotal says that there are more than that.
	Total        int
	HasMoreTotal bool
	// The cursors are empty if there are no items.
	StartCursor, EndCursor string
}

// Filter is a list of conditions that must all hold.
type Filter []Condition

// Condition tests one field. Make one with Equal, In, Where and so on.
type Condition struct {
	field string
	// variable is set if the field is a list of tests on variables.
	variable string
	operator Operator
	// values holds JSON strings, numbers and booleans.
	values       []jsontext.Value
	alternatives []Filter
}

// Field names the field that is tested.
func (c Condition) Field() string { return c.field }

// Variable names the variable that a condition of HasVariable tests.
func (c Condition) Variable() string { return c.variable }

// Operator says how the field is compared.
func (c Condition) Operator() Operator { return c.operator }

// Values gives the JSON of each text, number or boolean that the field is compared with.
func (c Condition) Values() []string {
	values := make([]string, len(c.values))
	for i, value := range c.values {
		values[i] = string(value)
	}
	return values
}

// Alternatives gives the filters of a condition that Or has made.
func (c Condition) Alternatives() (_ []Filter, isOr bool) {
	return slices.Clone(c.alternatives), c.field == orField
}

// Operator is a way to compare a field with values.
type Operator string

// The operators. $like takes * for any text and ? for one character, and a
// backslash makes the next character plain. $neq and $notIn also hold where the field is absent.
const (
	Eq     Operator = "$eq"
	Neq    Operator = "$neq"
	Exists Operator = "$exists"
	OneOf  Operator = "$in"
	NoneOf Operator = "$notIn"
	Like   Operator = "$like"
	Gt     Operator = "$gt"
	Gte    Operator = "$gte"
	Lt     Operator = "$lt"
	Lte    Operator = "$lte"

	// HasAll is a bare list, as tags are given.
	HasAll Operator = "a list"
	// Unset is a field given as null or {}. It must exist, and tests nothing.
	Unset Operator = ""
)

var allOperators = []Operator{Eq, Neq, Exists, OneOf, NoneOf, Like, Gt, Gte, Lt, Lte}

const orField = "$or"

func (o Operator) takesList() bool { return o == OneOf || o == NoneOf || o == HasAll }

// Comparable is what a field can be compared with. Any field also takes its value as text.
type Comparable interface {
	~string | int | int64 | Key | bool | time.Time
}

// Where compares a field by any operator.
func Where[V Comparable](field string, operator Operator, values ...V) Condition {
	c := Condition{field: field, operator: operator}
	for _, value := range values {
		c.values = append(c.values, scalar(value))
	}
	return c
}

func scalar(value any) jsontext.Value {
	switch v := value.(type) {
	case int, int64, bool:
		return fmt.Append(nil, v)
	case time.Time:
		value = v.UTC().Format(time.RFC3339Nano)
	case Key:
		value = strconv.FormatInt(int64(v), 10)
	}
	quoted, _ := jsontext.AppendQuote(nil, fmt.Sprint(value)) // invalid UTF-8 is replaced
	return quoted
}

// Equal holds if the field has the value.
func Equal[V Comparable](field string, value V) Condition { return Where(field, Eq, value) }

// In holds if the field has one of the values.
func In[V Comparable](field string, values ...V) Condition { return Where(field, OneOf, values...) }

// Tagged holds if the instance has all the tags.
func Tagged(tags ...string) Condition { return Where("tags", HasAll, tags...) }

// Or holds if any of the filters does. Without any it tests nothing.
func Or(alternatives ...Filter) Condition {
	return Condition{field: orField, alternatives: alternatives}
}

// HasVariable tests the JSON of a variable. field is "variables" for an instance,
// and "processInstanceVariables" or "localVariables" for a user task.
func HasVariable(field, name string, operator Operator, json ...string) Condition {
	c := Where(field, operator, json...)
	c.variable = name
	return c
}

// Fields names the fields that a filter tests. One that was given as null or as an empty list is not among them.
func (f Filter) Fields() (names []string) {
	for _, c := range f {
		if c.operator != Unset || c.variable != "" || len(c.alternatives) > 0 {
			names = append(names, c.field)
		}
	}
	return names
}

// With is the query with further conditions. It leaves q as it is.
func (q Query) With(conditions ...Condition) Query {
	q.Filter = append(q.Filter[:len(q.Filter):len(q.Filter)], conditions...)
	return q
}

func unsupported[T ~string](problem, name string, supported []T) error {
	return invalid("%s %.60q; supported are %s", problem, name, excerpt.List(supported))
}

func invalid(format string, args ...any) error {
	return &Error{Code: InvalidArgument, Message: fmt.Sprintf(format, args...)}
}
