package demand

import (
	"slices"
	"strings"

	"github.com/belay-bpmn/belay/expressions/internal/compile"
	"github.com/belay-bpmn/belay/expressions/internal/decimal"
	"github.com/belay-bpmn/belay/expressions/internal/syntax"
	"github.com/belay-bpmn/belay/expressions/internal/value"
)

// Variables gives what a tree asks of its variables, as fields, if this is asked of its result.
func Variables(tree syntax.Node, result *Shape) *Shape {
	variables := &Shape{}
	variables.ask(tree, result)
	return variables
}

func booleans() *Shape { return Of(true, false) }

// ask adds to the variables what a tree needs in order to give such a result.
func (s *Shape) ask(tree syntax.Node, result *Shape) {
	switch n := tree.(type) {
	case *syntax.Name:
		s.field(n.Name).Add(result)
	case *syntax.Path:
		outer := &Shape{}
		outer.field(n.Name).Add(result)
		s.ask(n.Target, outer)
	case *syntax.Logic:
		s.askEach(n.Operands, booleans())
	case *syntax.If:
		s.ask(n.Condition, booleans())
		s.askEach([]syntax.Node{n.Then, n.Else}, result)
	case *syntax.Comparison:
		s.compare(n.Left, n.Right, n.Operator != "=" && n.Operator != "!=")
	case *syntax.In:
		for _, test := range n.Tests.Items {
			s.askTest(n.Value, test)
		}
	case *syntax.Arithmetic:
		s.askEach(n.Operands, operands(n, result))
	case *syntax.Negation:
		s.ask(n.Operand, Of(decimal.Int(1), decimal.Int(-1)))
	case *syntax.InstanceOf:
		s.ask(n.Value, Of(AnyText, decimal.Int(1), true))
	case *syntax.Call:
		s.askCall(n, result)
	case *syntax.List:
		s.askEach(n.Items, orAny(result.item))
	case *syntax.Context:
		s.askContext(n, result)
	case *syntax.Filter:
		s.askFilter(n, result)
	case *syntax.Loop:
		s.askLoop(n, result)
	}
}

func orAny(s *Shape) *Shape {
	if s == nil {
		return &Shape{}
	}
	return s
}

func (s *Shape) askEach(trees []syntax.Node, result *Shape) {
	for _, tree := range trees {
		s.ask(tree, result)
	}
}

// Take removes a field, for a name that is no variable, and gives its shape or nil.
func (s *Shape) Take(name string) *Shape {
	field := s.fields[name]
	delete(s.fields, name)
	s.names = slices.DeleteFunc(s.names, func(other string) bool { return other == name })
	return field
}

// constant gives the value of a tree that reads no variable.
func constant(tree syntax.Node) (value.Value, bool) {
	if len(syntax.FreeNames(tree)) > 0 {
		return nil, false
	}
	v, err := compile.Evaluate(&value.Env{Limits: value.Limits{Steps: 10_000}}, compile.Expression(tree).Run)
	return v, err == nil
}

func (s *Shape) compare(left, right syntax.Node, bySize bool) {
	if c, ok := constant(right); ok {
		s.ask(left, around(c, bySize))
	} else if c, ok := constant(left); ok {
		s.ask(right, around(c, bySize))
	} else {
		// The right side is mostly a limit, and a low one keeps a counting loop short.
		s.ask(left, &Shape{values: []value.Value{decimal.Int(1), decimal.Int(0), decimal.Int(1000)}, isOrdered: true})
		s.ask(right, &Shape{values: []value.Value{decimal.Int(1), decimal.Int(2)}, isOrdered: true})
	}
}

// around asks for a constant, and for values on its sides.
func around(c value.Value, bySize bool) *Shape {
	s := &Shape{isOrdered: bySize}
	switch c := c.(type) {
	case nil:
		return Of(nil)
	case bool:
		return Of(c, !c)
	case string:
		if s.values = []value.Value{c, OtherText}; c == "" {
			slices.Reverse(s.values) // an empty text is not ordinary
		}
	case decimal.Number:
		_, places, _ := strings.Cut(c.String(), ".")
		step := decimal.Scaled(1, int32(len(places)))
		above, _ := c.Add(step)
		below, _ := c.Sub(step)
		if s.values = []value.Value{c, above}; bySize {
			s.values = []value.Value{above, c, below}
		}
	case []value.Value:
		s.item = &Shape{}
		for _, item := range c {
			s.item.Add(around(item, false))
		}
	}
	if !bySize && len(s.values) > 0 {
		s.named = []value.Value{c}
	}
	return s
}

func (s *Shape) askTest(input syntax.Node, test syntax.Test) {
	if test.UsesInput {
		inner := Variables(test.Node, booleans())
		s.ask(input, orAny(inner.Take(syntax.Input)))
		s.Add(inner)
		return
	}
	switch n := test.Node.(type) {
	case *syntax.Range:
		for _, end := range []syntax.Node{n.Start, n.End} {
			if end != nil {
				s.compare(input, end, n.Operator != "=" && n.Operator != "!=")
			}
		}
	case *syntax.List:
		for _, item := range n.Items {
			s.askTest(input, syntax.Test{Node: item})
		}
	default:
		if c, _ := constant(n); c != nil {
			if items, isList := c.([]value.Value); isList {
				s.ask(input, around(items, false).item)
				return
			}
		}
		s.compare(input, n, false)
	}
}

// operands guesses what a sum or a product is made of.
func operands(n *syntax.Arithmetic, result *Shape) *Shape {
	for _, operand := range n.Operands {
		c, _ := constant(operand)
		if _, isText := c.(string); isText {
			return Of()
		}
	}
	numbers := slices.DeleteFunc(slices.Clone(result.values), func(v value.Value) bool { _, is := v.(decimal.Number); return !is })
	if len(numbers) == 0 {
		return Of(decimal.Int(1))
	}
	return &Shape{values: union(numbers, []value.Value{decimal.Int(0)}), isOrdered: true}
}

// askContext goes backward, since an entry sees those before it.
func (s *Shape) askContext(n *syntax.Context, result *Shape) {
	inner := &Shape{}
	for i, key := range slices.Backward(n.Keys) {
		for _, asked := range []*Shape{inner.Take(key), result.fields[key]} {
			if asked != nil {
				inner.ask(n.Values[i], asked)
			}
		}
	}
	s.Add(inner)
}

// askFilter takes each name in the condition for a field of the items.
func (s *Shape) askFilter(n *syntax.Filter, result *Shape) {
	if !n.IsPredicate() {
		s.ask(n.Condition, Of(decimal.Int(1)))
		s.ask(n.Target, ListOf(result))
		return
	}
	item := Variables(n.Condition, booleans())
	item.Add(orAny(item.Take(syntax.Item)))
	item.Add(orAny(result.item))
	s.ask(n.Target, ListOf(item))
}

func (s *Shape) askLoop(n *syntax.Loop, result *Shape) {
	body := booleans()
	if n.Keyword == "for" {
		body = orAny(result.item)
	}
	inner := Variables(n.Body, body)
	inner.Take(syntax.Partial)
	for _, iterator := range slices.Backward(n.Iterators) {
		if item := orAny(inner.Take(iterator.Name)); iterator.End == nil {
			inner.ask(iterator.Source, ListOf(item))
		} else {
			inner.askEach([]syntax.Node{iterator.Source, iterator.End}, Of(decimal.Int(1), decimal.Int(2)))
		}
	}
	s.Add(inner)
}
