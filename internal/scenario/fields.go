package scenario

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/sandbox"
	"github.com/belay-bpmn/belay/internal/text/suggest"
)

// reader turns one document into a scenario. It keeps the first error and goes
// on with zero values, so that its callers need not check each value.
type reader struct {
	*Scenario
	err error
	// lenient is set within a step that is to be refused, which may name what does not exist.
	lenient bool
}

// mention is a name that has to be checked against the diagrams.
type mention struct {
	*node
	sort sandbox.Sort
}

func (r *reader) check(n *node, err error) {
	if err != nil && r.err == nil {
		r.err = lineError{n.line, err}
	}
}

func (r *reader) fail(n *node, format string, args ...any) {
	r.check(n, fmt.Errorf(format, args...))
}

// is reports whether a value is there, and fails if it is of another kind.
func (r *reader) is(n *node, kind nodeKind) bool {
	if n != nil && n.kind != kind {
		r.fail(n, "expected %s, found %s", kind, n.kind)
	}
	return n != nil && n.kind == kind
}

func (r *reader) text(n *node) string {
	if !r.is(n, scalarNode) {
		return ""
	}
	return n.text
}

func (r *reader) name(n *node, sort sandbox.Sort) string {
	if r.is(n, scalarNode) && !r.lenient {
		r.mentions = append(r.mentions, mention{n, sort})
	}
	return r.text(n)
}

func (r *reader) oneOf(n *node, what string, known ...string) string {
	if r.is(n, scalarNode) {
		r.check(n, suggest.Check(n.text, what, known))
	}
	return r.text(n)
}

func (r *reader) flag(n *node) bool { return r.oneOf(n, "a boolean", "true", "false") == "true" }

// number is nil for a value that is not there.
func (r *reader) number(n *node) *int {
	if !r.is(n, scalarNode) {
		return nil
	}
	value, err := strconv.Atoi(n.text)
	if err != nil {
		r.fail(n, "expected a whole number, found %q", n.text)
	}
	return &value
}

// count reads a number from 1, and is 0 for a value that is not there.
func (r *reader) count(n *node) int {
	value := r.number(n)
	if value != nil && *value < 1 {
		r.fail(n, "expected a number from 1, found %d", *value)
	}
	return orElse(value, 0)
}

func orElse[T any](value *T, otherwise T) T {
	if value == nil {
		return otherwise
	}
	return *value
}

// list takes a single value for a list of one.
func list(n *node) []*node {
	switch {
	case n == nil || n.kind == nullNode:
		return nil
	case n.kind == listNode:
		return n.items
	}
	return []*node{n}
}

func each[T any](n *node, read func(*node) T) []T {
	var values []T
	for _, item := range list(n) {
		values = append(values, read(item))
	}
	return values
}

func (r *reader) texts(n *node) []string { return each(n, r.text) }

func (r *reader) names(n *node, sort sandbox.Sort) []string {
	return each(n, func(item *node) string { return r.name(item, sort) })
}

// pairs visits the members of a mapping whose keys are data.
func (r *reader) pairs(n *node, visit func(key, value *node)) {
	if r.is(n, mappingNode) {
		for i, key := range n.keys {
			visit(key, n.items[i])
		}
	}
}

func (r *reader) variables(n *node) engine.Variables {
	if !r.is(n, mappingNode) {
		return nil
	}
	variables, err := engine.ParseVariables(n.appendJSON(nil))
	r.check(n, err)
	return variables
}

// fields reads a mapping whose keys are fixed. The keys that are asked for are the known ones.
type fields struct {
	*reader
	node  *node
	asked []string
}

// fields takes a single value for a mapping of only the key short, unless that is empty.
func (r *reader) fields(n *node, short string) *fields {
	if n != nil && n.kind != mappingNode && short != "" {
		n = &node{line: n.line, kind: mappingNode, keys: []*node{{line: n.line, kind: scalarNode, text: short}}, items: []*node{n}}
	}
	if !r.is(n, mappingNode) {
		n = &node{}
	}
	return &fields{reader: r, node: n}
}

// get is nil if the key is not there.
func (f *fields) get(key string) *node {
	f.asked = append(f.asked, key)
	if i := slices.IndexFunc(f.node.keys, func(k *node) bool { return k.text == key }); i >= 0 {
		return f.node.items[i]
	}
	return nil
}

func (f *fields) need(key string) *node {
	value := f.get(key)
	if value == nil {
		f.fail(f.node, "%q is missing here", key)
	}
	return value
}

// done fails if there is a key that nothing has asked for.
func (f *fields) done(what string) {
	for _, key := range f.node.keys {
		f.check(key, suggest.Check(key.text, "a key of "+what, f.asked))
	}
}
