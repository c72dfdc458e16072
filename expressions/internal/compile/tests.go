package compile

import (
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/belay-bpmn/belay/expressions/internal/syntax"
	"github.com/belay-bpmn/belay/expressions/internal/value"
)

// Tests is a compiled list of unary tests.
type Tests struct {
	negated bool
	items   []test
}

type test struct {
	program   *Program
	usesInput bool
}

// UnaryTests compiles a list of unary tests.
func UnaryTests(tests *syntax.Tests) *Tests { return new(compiler).tests(tests) }

func (c *compiler) tests(tests *syntax.Tests) *Tests {
	compiled := &Tests{negated: tests.Negated, items: make([]test, len(tests.Items))}
	for i, item := range tests.Items {
		compiled.items[i] = test{c.program(item.Node), item.UsesInput}
	}
	return compiled
}

func (c *compiler) in(n *syntax.In) ast.Node {
	return c.call1(c.tests(n.Tests).Apply, c.compile(n.Value))
}

// Apply returns whether the input passes: true, false or, if unknown, null.
// Constant tests, as nearly all in a decision table are, never start the VM.
func (t *Tests) Apply(s *Scope, input Value) Value {
	result := Value(false)
	for i := 0; i < len(t.items) && result != true; i++ {
		result = value.Or(result, t.items[i].apply(s, input))
	}
	if t.negated {
		return value.Not(result)
	}
	return result
}

// Rank returns the position of the first test that the input passes, or the
// number of tests.
func (t *Tests) Rank(s *Scope, input Value) int {
	if i := slices.IndexFunc(t.items, func(item test) bool { return item.apply(s, input) == true }); i >= 0 {
		return i
	}
	return len(t.items)
}

func (t test) apply(s *Scope, input Value) Value {
	if t.usesInput {
		return truth(s, t.program.Run(s.Bind(syntax.Input, input)))
	}
	r, expected := s.Run(), t.program.Run(s)
	switch v := expected.(type) {
	case *value.Range:
		if value.KindOf(input) != value.RangeKind {
			return v.Contains(r, input)
		}
	case []Value:
		return value.Same(r, input, expected) || slices.ContainsFunc(v, func(item Value) bool { return admits(r, item, input) })
	case bool:
		// As in Camunda, a computed condition is its own answer, unless there
		// is a boolean to compare it with.
		if !t.program.isConstant() && value.KindOf(input) != value.BooleanKind {
			return v
		}
	}
	return value.Comparison("=").Func()(r, input, expected)
}

// admits reports whether the input is a list's item, or lies within it.
func admits(r *value.Run, item, input Value) bool {
	if value.Same(r, item, input) {
		return true
	}
	g, ok := item.(*value.Range)
	return ok && g.Contains(r, input) == true
}
