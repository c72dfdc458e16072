package api

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// maxOrDepth bounds the nesting of $or.
const maxOrDepth = 4

type object = map[string]jsontext.Value

// mending takes half a surrogate pair as U+FFFD, which is how such text was stored.
var mending = jsontext.AllowInvalidUTF8(true)

// members reads an object that has no other members than those allowed.
func members(what string, text []byte, allowed ...string) (object, error) {
	var all object
	if err := json.Unmarshal(text, &all, mending); err != nil {
		return nil, invalid("%s must be an object, but it is %.40s", what, text)
	}
	for name := range all {
		if len(allowed) > 0 && !slices.Contains(allowed, name) {
			return nil, unsupported(what+" has no member", name, allowed)
		}
	}
	return all, nil
}

// member reads a member that may be absent.
func member(all object, name, expected string, into any) error {
	if all[name] != nil && json.Unmarshal(all[name], into) != nil {
		return invalid("%s must be %s, but it is %.40s", name, expected, []byte(all[name]))
	}
	return nil
}

// UnmarshalJSON reads the body of a search. It refuses members that it does not
// know; fields and operators are checked when the query runs.
func (q *Query) UnmarshalJSON(text []byte) error {
	*q = Query{}
	all, err := members("a search", text, "filter", "sort", "page")
	if err != nil {
		return err
	}
	var orders []jsontext.Value
	err = member(all, "sort", "a list", &orders)
	for _, order := range orders {
		q.Sort = append(q.Sort, Order{})
		err = cmp.Or(err, q.Sort[len(q.Sort)-1].UnmarshalJSON(order))
	}
	if all["filter"] != nil {
		err = cmp.Or(err, q.Filter.UnmarshalJSON(all["filter"]))
	}
	if all["page"] != nil {
		err = cmp.Or(err, q.Page.read(all["page"]))
	}
	return err
}

func (p *Paging) read(text []byte) error {
	all, err := members("page", text, "limit", "from", "after", "before")
	return cmp.Or(err, member(all, "limit", "a whole number", &p.Limit), member(all, "from", "a whole number", &p.From),
		member(all, "after", "a cursor", &p.After), member(all, "before", "a cursor", &p.Before))
}

// UnmarshalJSON reads {"field": ..., "order": "ASC" or "DESC"}.
func (o *Order) UnmarshalJSON(text []byte) error {
	var order string
	all, err := members("an entry of sort", text, "field", "order")
	err = cmp.Or(err, member(all, "field", "text", &o.Field), member(all, "order", "ASC or DESC", &order))
	switch order {
	case "", "ASC", "asc":
		o.Descending = false
	case "DESC", "desc":
		o.Descending = true
	default:
		return invalid("order must be ASC or DESC, but it is %.40q", order)
	}
	return err
}

// MarshalJSON is the reverse of UnmarshalJSON.
func (o Order) MarshalJSON() ([]byte, error) {
	order := "ASC"
	if o.Descending {
		order = "DESC"
	}
	return fmt.Appendf(nil, `{"field":%s,"order":%q}`, []byte(scalar(o.Field)), order), nil
}

// UnmarshalJSON reads a filter in the shape of Camunda's API.
func (f *Filter) UnmarshalJSON(text []byte) (err error) {
	mended := jsontext.Value(text).Clone()
	_ = mended.Format(mending) // readFilter refuses what is not JSON
	*f, err = readFilter(mended, 0)
	return err
}

func readFilter(text []byte, depth int) (Filter, error) {
	if depth > maxOrDepth {
		return nil, invalid("$or is nested deeper than the limit of %d", maxOrDepth)
	}
	all, err := members("a filter", text)
	var filter Filter
	for _, name := range slices.Sorted(maps.Keys(all)) {
		var conditions Filter
		switch {
		case name == orField:
			conditions, err = readAlternatives(all, depth)
		case all[name].Kind() == '[':
			conditions, err = readList(all, name)
		default:
			conditions, err = readTests(Condition{field: name}, all[name])
		}
		if err != nil {
			return nil, err
		}
		filter = append(filter, conditions...)
	}
	return filter, err
}

func readAlternatives(all object, depth int) (Filter, error) {
	var items []jsontext.Value
	err := member(all, orField, "a list of filters", &items)
	alternatives := make([]Filter, len(items))
	for i := 0; i < len(items) && err == nil; i++ {
		alternatives[i], err = readFilter(items[i], depth+1)
	}
	return Filter{Or(alternatives...)}, err
}

// readList reads a list of tags, or of tests on variables.
func readList(all object, name string) (Filter, error) {
	var items []jsontext.Value
	if err := member(all, name, "a list", &items); err != nil || len(items) == 0 {
		return Filter{{field: name}}, err
	}
	if items[0].Kind() != '{' {
		c := Condition{field: name, operator: HasAll, values: items}
		return Filter{c}, c.Check()
	}
	var filter Filter
	for _, item := range items {
		c := Condition{field: name}
		test, err := members("an entry of "+name, item, "name", "value")
		if err = cmp.Or(err, member(test, "name", "text", &c.variable)); err != nil {
			return nil, err
		}
		if c.variable == "" || test["value"] == nil {
			return nil, invalid("each entry of %.40s needs a name and a value", name)
		}
		conditions, err := readTests(c, test["value"])
		if err != nil {
			return nil, err
		}
		filter = append(filter, conditions...)
	}
	return filter, nil
}

// readTests reads a value, or an object of operators.
func readTests(c Condition, text jsontext.Value) (Filter, error) {
	tests := object{string(Eq): text}
	if kind := text.Kind(); kind == '{' || kind == 'n' {
		tests, _ = members("", text) // it has been read as JSON, and is of the right kind
	}
	if len(tests) == 0 {
		return Filter{c}, nil
	}
	var filter Filter
	for _, name := range slices.Sorted(maps.Keys(tests)) {
		c.operator, c.values = Operator(name), []jsontext.Value{tests[name]}
		if !slices.Contains(allOperators, c.operator) {
			return nil, unsupported(fmt.Sprintf("the filter on %.40q cannot use the operator", c.field), name, allOperators)
		}
		var err error
		if tests[name].Kind() == 'n' {
			c.operator, c.values = Unset, nil
		} else if c.operator.takesList() {
			c.values = nil
			err = member(tests, name, "a list", &c.values)
		}
		if err = cmp.Or(err, c.Check()); err != nil {
			return nil, err
		}
		filter = append(filter, c)
	}
	// The Java client writes the operators that it does not use as empty lists. If there
	// is nothing else, they stay: a caller's empty list of keys must not match everything.
	if slices.ContainsFunc(filter, func(c Condition) bool { return len(c.values) > 0 }) {
		filter = slices.DeleteFunc(filter, func(c Condition) bool { return len(c.values) == 0 })
	}
	return filter, nil
}

// Check refuses values whose number or kind does not fit the operator.
func (c Condition) Check() error {
	if !c.operator.takesList() && c.operator != Unset && len(c.values) != 1 {
		return invalid("%s on %.40q takes one value, but it has %d", c.operator, c.field, len(c.values))
	}
	for _, value := range c.values {
		if kind := value.Kind(); kind == '{' || kind == '[' || kind == 'n' {
			return invalid("%.40q must be compared with text, a number or a boolean, but not with %.40s", c.field, []byte(value))
		}
	}
	return nil
}

// MarshalJSON is the reverse of UnmarshalJSON. That shape has no place for a
// second $or, or for a second use of one operator on one field.
func (f Filter) MarshalJSON() ([]byte, error) {
	byField := map[string]Filter{}
	for _, c := range f {
		if err := c.Check(); err != nil {
			return nil, err
		}
		byField[c.field] = append(byField[c.field], c)
	}
	all := object{}
	for name, conditions := range byField {
		var err error
		if all[name], err = writeField(conditions); err != nil {
			return nil, err
		}
	}
	return json.Marshal(all, json.Deterministic(true))
}

func writeField(conditions Filter) ([]byte, error) {
	switch first := conditions[0]; {
	case first.variable != "":
		var entries []jsontext.Value
		for _, c := range conditions {
			test, err := writeTests(Filter{c})
			if err != nil {
				return nil, err
			}
			entries = append(entries, fmt.Appendf(nil, `{"name":%s,"value":%s}`, []byte(scalar(c.variable)), test))
		}
		return json.Marshal(entries)
	case first.field != orField && first.operator != HasAll:
		return writeTests(conditions)
	case len(conditions) > 1:
		return nil, invalid("a filter can give %s only once", first.field)
	case first.field == orField:
		return json.Marshal(first.alternatives)
	default:
		return json.Marshal(first.values)
	}
}

func writeTests(conditions Filter) ([]byte, error) {
	tests := object{}
	for _, c := range conditions {
		switch name := string(c.operator); {
		case c.operator == Unset:
		case tests[name] != nil:
			return nil, invalid("a filter can give %s on %s only once", name, c.field)
		case c.operator.takesList():
			tests[name], _ = json.Marshal(c.values) // each is valid JSON
		default:
			tests[name] = c.values[0]
		}
	}
	// Some of Camunda's fields take only a bare value.
	if value := tests[string(Eq)]; value != nil && len(tests) == 1 {
		return bytes.Clone(value), nil
	}
	return json.Marshal(tests, json.Deterministic(true))
}
