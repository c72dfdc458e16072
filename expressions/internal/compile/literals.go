package compile

import (
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/belay-bpmn/belay/expressions/internal/builtins"
	"github.com/belay-bpmn/belay/expressions/internal/syntax"
	"github.com/belay-bpmn/belay/expressions/internal/value"
)

func (c *compiler) list(n *syntax.List) ast.Node {
	items := c.compileAll(n.Items)
	if values, ok := constantsOf(items...); ok {
		return constant(values)
	}
	return c.callN(func(s *Scope, items []Value) Value {
		s.Run().Allocate(len(items) * value.ItemBytes)
		return slices.Clone(items)
	}, items...)
}

// context fills a new context while it serves as the scope of its own entries.
func (c *compiler) context(n *syntax.Context) ast.Node {
	size := len(n.Keys)
	open := c.call0(func(s *Scope) Value {
		s.Run().Step(4)
		s.Run().Allocate((1 + size) * value.EntryBytes)
		return s.With(value.NewContext(size))
	})
	return c.within(open, func() ast.Node {
		sequence := &ast.SequenceNode{}
		for i, key := range n.Keys {
			sequence.Nodes = append(sequence.Nodes, c.call1(func(s *Scope, v Value) Value {
				s.entries.(*value.Context).Set(key, v)
				return nil
			}, c.compile(n.Values[i])))
		}
		sequence.Nodes = append(sequence.Nodes, c.call0(func(s *Scope) Value { return s.entries }))
		return sequence
	})
}

func (c *compiler) interval(n *syntax.Range) ast.Node {
	shape := value.Range{StartIncluded: n.StartIncluded, EndIncluded: n.EndIncluded, Operator: n.Operator}
	build := func(ends []Value) Value {
		g := shape
		g.Start, g.End = ends[0], ends[len(ends)-1]
		return &g
	}
	ends := []ast.Node{c.compile(n.Start)}
	if n.End != nil {
		ends = append(ends, c.compile(n.End))
	}
	if values, ok := constantsOf(ends...); ok {
		return constant(build(values))
	}
	return c.callN(func(s *Scope, ends []Value) Value {
		s.Run().Allocate(value.EntryBytes)
		return build(ends)
	}, ends...)
}

func (c *compiler) function(n *syntax.Function) ast.Node {
	parameters, body := n.Parameters, c.program(n.Body)
	return c.call0(func(s *Scope) Value { return s.Closure(parameters, body.Run) })
}

// Closure returns a function whose body sees its parameters within this scope.
func (s *Scope) Closure(parameters []value.Field, body func(*Scope) Value) *value.Function {
	s.Run().Allocate(4 * value.EntryBytes)
	s.machine.closures++
	return &value.Function{Parameters: parameters, Body: func(r *value.Run, arguments []Value) Value {
		// The caller pays, even if the function is the result of an earlier run.
		f := &frame{run: r, parameters: parameters, arguments: arguments}
		f.scope = Scope{machine: Root(r).machine, parent: s, entries: f}
		return body(&f.scope)
	}}
}

// frame holds the arguments of one call.
type frame struct {
	run        *value.Run
	parameters []value.Field
	arguments  []Value
	// scope is here so that a call allocates once.
	scope Scope
}

func (f *frame) Lookup(name string) (Value, bool) {
	const parametersPerStep = 16
	if steps := len(f.parameters) / parametersPerStep; steps > 0 {
		f.run.Step(steps)
	}
	for i := range f.parameters {
		if f.parameters[i].Name == name {
			return f.arguments[i], true
		}
	}
	return nil, false
}

func (c *compiler) invocation(n *syntax.Call) ast.Node {
	names, arguments := n.Names, c.compileAll(n.Arguments)
	if callee, ok := n.Function.(*syntax.Name); ok {
		return c.callN(callByName(callee.Name, names), arguments...)
	}
	return c.callN(func(s *Scope, values []Value) Value {
		if function, ok := values[0].(*value.Function); ok {
			return function.Call(s.Run(), names, values[1:])
		}
		return s.Run().Null("%s is not a function", value.About(values[0]))
	}, append([]ast.Node{c.compile(n.Function)}, arguments...)...)
}

// callByName prefers a function in scope to a built-in one. A variable that is
// no function hides nothing, so count(items) works beside a variable "count";
// and the caller's variables, which may be costly to read, are not even asked.
func callByName(name string, names []string) func(*Scope, []Value) Value {
	builtin := builtins.Lookup(name)
	return func(s *Scope, arguments []Value) Value {
		v, _ := s.lookup(name, builtin == nil)
		if function, ok := v.(*value.Function); ok {
			return function.Call(s.Run(), names, arguments)
		}
		if builtin == nil {
			return s.Run().Null("no function %s", value.Show(name))
		}
		return builtin.Call(s.Run(), names, arguments)
	}
}
