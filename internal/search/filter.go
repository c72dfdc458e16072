package search

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/internal/text/excerpt"
)

// These keep a statement within what both databases take, also when it is repeated for each branch.
const (
	maxConditions   = 200
	maxTexts        = 1000
	maxValues       = 10_000
	maxPatternBytes = 1000
	maxBranches     = 24
)

// Statement is SQL, or a part of it, with its arguments. Users' text is only ever an argument.
type Statement struct {
	SQL  string
	Args []any
}

func plain(format string, args ...any) Statement { return Statement{SQL: fmt.Sprintf(format, args...)} }

// compose fills each %s with a statement.
func compose(format string, parts ...Statement) Statement {
	var s Statement
	texts := make([]any, len(parts))
	for i, part := range parts {
		texts[i], s.Args = part.SQL, append(s.Args, part.Args...)
	}
	s.SQL = fmt.Sprintf(format, texts...)
	return s
}

func join(separator string, parts []Statement) Statement {
	return compose(strings.TrimSuffix(strings.Repeat("%s"+separator, len(parts)), separator), parts...)
}

var always, never = plain("1 = 1"), plain("1 = 0")

func (s Statement) isAlways() bool { return s.SQL == "" || s.SQL == always.SQL }

func and(parts ...Statement) Statement {
	parts = slices.DeleteFunc(slices.Clone(parts), Statement.isAlways)
	if len(parts) == 0 {
		return always
	}
	return join(" AND ", parts)
}

func argument(value any) Statement {
	if _, isText := value.(string); isText {
		return Statement{"?", []any{value}}
	}
	return Statement{"CAST(? AS BIGINT)", []any{value}}
}

// withinBlock and beyondBlock are the two conditions that together find the rows, called
// alias, whose column holds the owner. beyondBlock repeats that of the partial indexes.
func withinBlock(alias, column string, owner Statement) Statement {
	return compose(fmt.Sprintf("%[1]s.key BETWEEN %%s AND %%s + %[3]d AND %[1]s.%[2]s = %%s", alias, column, state.BlockSize-1), owner, owner, owner)
}

func beyondBlock(alias, column string, owner Statement) Statement {
	return compose(fmt.Sprintf("%[1]s.%[2]s = %%s AND %[1]s.key >= %[1]s.%[2]s + %[3]d", alias, column, state.BlockSize), owner)
}

// ownedKeys selects the keys of a table's rows whose column holds one of the
// owners, which a query gives as its column1.
func ownedKeys(table, column, owners string) string {
	part, owner := plain("SELECT o.key FROM (%s) w CROSS JOIN %s o WHERE", owners, table), plain("CAST(w.column1 AS BIGINT)")
	return compose("%s %s UNION ALL %s %s", part, withinBlock("o", column, owner), part, beyondBlock("o", column, owner)).SQL
}

// compiler turns filters into SQL.
type compiler struct {
	shape
	postgres bool
	// isPacked is set if t is the packed rows of the kind.
	isPacked bool
	// These count towards the limits.
	conditions, texts, values int
}

func (c *compiler) find(name, use string, fits func(field) bool) (field, error) {
	var names []string
	for _, f := range c.fields {
		if f.name == "" || !fits(f) {
			continue
		}
		if f.name == name {
			return f, nil
		}
		names = append(names, f.name)
	}
	slices.Sort(names)
	return field{}, refuse.Invalid("%s cannot be %s by %.60q; supported are %s", c.plural, use, name, excerpt.List(names))
}

// test is a condition that has been checked.
type test struct {
	field
	operator api.Operator
	variable string
	values   []any
}

func (c *compiler) check(condition api.Condition) (t test, err error) {
	if t.field, err = c.find(condition.Field(), "filtered", func(field) bool { return true }); err != nil {
		return t, err
	}
	t.operator, t.variable = condition.Operator(), condition.Variable()
	allowed := t.typ.operators()
	if t.isOnlyNarrow {
		allowed = []api.Operator{api.Eq}
	}
	switch {
	case t.operator == api.Unset && t.variable == "":
		return t, nil
	case t.typ == variablesType && t.variable == "":
		return t, refuse.Invalid(`%s must be a list such as [{"name": "total", "value": "42"}]`, t.name)
	case t.typ != variablesType && t.variable != "":
		return t, refuse.Invalid("%s takes no list of variables", t.name)
	case t.operator != api.Unset && !slices.Contains(allowed, t.operator):
		return t, refuse.Invalid("%s cannot be compared by %.60q; supported are %s", t.name, t.operator, excerpt.List(allowed))
	}
	if err := condition.Check(); err != nil {
		return t, err
	}
	for _, given := range condition.Values() {
		value, err := t.parse([]byte(given), t.operator)
		if err != nil {
			return t, err
		}
		if text, isText := value.(string); isText {
			c.texts++
			if t.operator == api.Like && len(text) > maxPatternBytes {
				return t, refuse.Invalid("the pattern for %s is longer than the limit of %d bytes", t.name, maxPatternBytes)
			}
		}
		t.values = append(t.values, value)
	}
	c.values += len(t.values)
	if c.values > maxValues || c.texts > maxTexts {
		return t, refuse.Invalid("a filter can hold at most %d values, of which at most %d are text", maxValues, maxTexts)
	}
	return t, nil
}

// split checks a filter, and gives its tests and the SQL of its $or conditions.
func (c *compiler) split(filter api.Filter) (tests []test, others []Statement, err error) {
	for _, condition := range filter {
		filters, isOr := condition.Alternatives()
		c.conditions += 1 + len(filters)
		if c.conditions > maxConditions {
			return nil, nil, refuse.Invalid("a filter can hold at most %d conditions", maxConditions)
		}
		if !isOr {
			t, err := c.check(condition)
			if err != nil {
				return nil, nil, err
			}
			tests = append(tests, t)
			continue
		}
		var alternatives []Statement
		for _, alternative := range filters {
			inner, innerOthers, err := c.split(alternative)
			if err != nil {
				return nil, nil, err
			}
			alternatives = append(alternatives, and(append(innerOthers, c.all(inner))...))
		}
		// With an empty alternative the condition tests nothing, which a batch must be able to tell.
		if len(alternatives) > 0 && !slices.ContainsFunc(alternatives, Statement.isAlways) {
			others = append(others, compose("(%s)", join(" OR ", alternatives)))
		}
	}
	return tests, others, nil
}

// all is the SQL for tests that must all hold. Those on one relation must hold for the same row.
func (c *compiler) all(tests []test) Statement {
	var parts []Statement
	var done []*relation
	for _, t := range tests {
		switch {
		case t.holdsAlways():
		case t.of == nil:
			parts = append(parts, c.one(t))
		case !slices.Contains(done, t.of):
			done = append(done, t.of)
			var inner []Statement
			for _, other := range tests {
				if other.of == t.of {
					inner = append(inner, c.compare(other))
				}
			}
			parts = append(parts, t.of.has("instance", "t.key", and(inner...)))
		}
	}
	return and(parts...)
}

func (r *relation) has(column, owner string, condition Statement) Statement {
	exists := func(link Statement) Statement {
		return compose("EXISTS (SELECT 1 FROM "+r.from+" WHERE %s)", and(link, condition))
	}
	if r.isRare {
		return compose(owner+" IN (SELECT r."+column+" FROM "+r.from+" WHERE %s)", condition)
	}
	if !r.isBusy {
		return exists(plain("r.%s = %s", column, owner))
	}
	ways := []Statement{exists(withinBlock("r", column, Statement{SQL: owner})), exists(beyondBlock("r", column, Statement{SQL: owner}))}
	if r.packed != "" {
		// With an equality, PostgreSQL might first hash all of them.
		link := plain("r.instance BETWEEN %[1]s AND %[1]s", owner)
		if column != "instance" {
			link = plain("r.instance BETWEEN %[1]s - %[2]d AND %[1]s AND r.%[3]s BETWEEN %[1]s AND %[1]s", owner, state.BlockSize-1, column)
		}
		ways = append(ways, compose("EXISTS (SELECT 1 FROM "+r.packed+" WHERE %s)", and(link, condition)))
	}
	return compose("(%s)", join(" OR ", ways))
}

func (c *compiler) one(t test) Statement {
	switch {
	case c.isPacked && slices.Contains(keysInBlock, t.sql):
		return and(instancesFor(t.operator, t.values), c.compare(t))
	case t.typ == variablesType:
		return c.hasVariable(t)
	case t.typ == listType:
		return c.hasItem(t)
	case t.isOnlyNarrow:
		return Statement{SQL: t.narrow(t.values[0])}
	case t.owner != "" && (t.operator == api.Eq || t.operator == api.OneOf) && len(t.values) > 0:
		return plain("t.key IN (%s)", ownedKeys(c.table, t.owner, "VALUES ("+numbers(t.values, "), (")+")"))
	case t.narrow != nil && t.operator == api.Eq:
		return and(Statement{SQL: t.narrow(t.values[0])}, c.compare(t))
	case t.typ == enumType && t.operator == api.OneOf && !slices.Contains(t.values, any(int64(completed))):
		return and(c.compare(t), plain("%s <> %d", t.sql, completed))
	}
	return c.compare(t)
}

// holdsAlways is for a field given as null, or said not to be in an empty list.
func (t test) holdsAlways() bool {
	return t.variable == "" && (t.operator == api.Unset || t.operator == api.NoneOf && len(t.values) == 0 && t.of == nil)
}

func (t test) isAbsence() bool { return t.operator == api.Exists && t.values[0] == int64(0) }

func (c *compiler) hasVariable(t test) Statement {
	stored := &relation{from: "belay_variable r", packed: packedVariables + " r", isBusy: true}
	named := compose("r.name = %s", argument(t.variable))
	if t.isAbsence() {
		return compose("NOT %s", stored.has(t.owner, t.sql, named))
	}
	value := t
	value.field = jsonValue("", "r", nil)
	return stored.has(t.owner, t.sql, and(named, c.compare(value)))
}

func (c *compiler) hasItem(t test) Statement {
	items := "json_each(" + t.sql + ") item"
	if c.postgres {
		items = "json_array_elements_text(CAST(" + t.sql + " AS json)) item(value)"
	}
	anyItem := func(operator api.Operator, values ...any) Statement {
		return compose("EXISTS (SELECT 1 FROM "+items+" WHERE %s)", c.compare(test{field: text("", "item.value", nil), operator: operator, values: values}))
	}
	switch t.operator {
	case api.Exists:
		return c.compare(t)
	case api.Neq, api.NoneOf:
		return compose("NOT %s", anyItem(api.OneOf, t.values...))
	case api.HasAll:
		wanted := map[any]bool{}
		for _, value := range t.values {
			wanted[value] = true
		}
		given := c.compare(test{field: text("", "item.value", nil), operator: api.OneOf, values: t.values})
		return compose(fmt.Sprintf("(SELECT count(DISTINCT item.value) FROM %s WHERE %%s) = %d", items, len(wanted)), given)
	}
	return anyItem(t.operator, t.values...)
}

var comparisons = map[api.Operator]string{api.Eq: "=", api.Gt: ">", api.Gte: ">=", api.Lt: "<", api.Lte: "<="}

func (c *compiler) compare(t test) Statement {
	column := Statement{SQL: t.sql}
	if t.equalBy != "" && t.operator != api.Like {
		column.SQL = t.equalBy
	}
	switch t.operator {
	case api.Unset:
		return always
	case api.Exists:
		if t.isAbsence() {
			return plain("%s IS NULL", t.sql)
		}
		return plain("%s IS NOT NULL", t.sql)
	case api.Like:
		if t.typ == enumType {
			column.SQL = t.named()
		}
		return c.like(column, t.values[0].(string))
	case api.OneOf:
		return oneOf(column, t.values)
	case api.Neq, api.NoneOf:
		return compose("(%s IS NULL OR NOT %s)", column, oneOf(column, t.values))
	}
	// SQLite uses a partial index only if the query repeats its condition.
	if t.typ == enumType && t.values[0] != int64(completed) {
		return plain("%[1]s = %[2]d AND %[1]s <> %[3]d", t.sql, t.values[0], completed)
	}
	return compose("%s "+comparisons[t.operator]+" %s", column, argument(t.values[0]))
}

func oneOf(column Statement, values []any) Statement {
	if len(values) == 0 {
		return never
	}
	if _, isText := values[0].(string); isText {
		return compose("%s IN (%s)", column, Statement{"?" + strings.Repeat(", ?", len(values)-1), values})
	}
	return compose("%s IN (%s)", column, Statement{SQL: numbers(values, ", ")})
}

func numbers(values []any, separator string) string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = strconv.FormatInt(value.(int64), 10)
	}
	return strings.Join(texts, separator)
}

// like translates a pattern. SQLite's LIKE ignores case, so it gets GLOB.
func (c *compiler) like(column Statement, pattern string) Statement {
	operator, wildcards, special, escaped := "GLOB", map[rune]rune{'*': '*', '?': '?'}, "*?[", "[%c]"
	if c.postgres {
		operator, wildcards, special, escaped = "LIKE", map[rune]rune{'*': '%', '?': '_'}, `%_\`, `\%c`
	}
	var translated strings.Builder
	isEscaped := false
	for i, r := range pattern {
		switch {
		case r == '\\' && !isEscaped && i < len(pattern)-1:
			isEscaped = true
			continue
		case wildcards[r] != 0 && !isEscaped:
			translated.WriteRune(wildcards[r])
		case strings.ContainsRune(special, r):
			fmt.Fprintf(&translated, escaped, r)
		default:
			translated.WriteRune(r)
		}
		isEscaped = false
	}
	return compose("%s "+operator+" %s", column, argument(translated.String()))
}
