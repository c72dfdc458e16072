package compile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/belay-bpmn/belay/expressions/internal/syntax"
	"github.com/belay-bpmn/belay/expressions/internal/value"
)

// nameBytesPerStep makes a very long name pay for being hashed and compared.
const nameBytesPerStep = 64

func (c *compiler) compile(node syntax.Node) ast.Node {
	c.steps++
	compiled := c.compileNode(node)
	if _, isConstant := constantOf(compiled); c.explaining && !isConstant {
		return c.traced(compiled)
	}
	return compiled
}

func (c *compiler) compileAll(nodes []syntax.Node) []ast.Node {
	compiled := make([]ast.Node, len(nodes))
	for i, node := range nodes {
		compiled[i] = c.compile(node)
	}
	return compiled
}

func (c *compiler) compileNode(node syntax.Node) ast.Node {
	switch n := node.(type) {
	case *syntax.Constant:
		return constant(n.Value)
	case *syntax.Name:
		return c.name(n)
	case *syntax.Path:
		return c.path(n)
	case *syntax.Filter:
		return c.filter(n)
	case *syntax.Call:
		return c.invocation(n)
	case *syntax.Negation:
		return c.call1(func(s *Scope, v Value) Value { return value.Negate(s.Run(), v) }, c.compile(n.Operand))
	case *syntax.Arithmetic:
		return c.arithmetic(n)
	case *syntax.Comparison:
		return c.binary(n.Operator.Func(), c.compile(n.Left), c.compile(n.Right))
	case *syntax.Logic:
		return c.logic(n)
	case *syntax.In:
		return c.in(n)
	case *syntax.InstanceOf:
		return c.call1(func(s *Scope, v Value) Value { return n.Type.HasInstance(s.Run(), v) }, c.compile(n.Value))
	case *syntax.If:
		return c.conditional(n)
	case *syntax.Loop:
		return c.loop(n)
	case *syntax.List:
		return c.list(n)
	case *syntax.Context:
		return c.context(n)
	case *syntax.Range:
		return c.interval(n)
	case *syntax.Function:
		return c.function(n)
	case *syntax.Native:
		return c.call0(func(s *Scope) Value { return n.Evaluate(s) })
	}
	panic(fmt.Sprintf("unknown FEEL node %T", node))
}

func (c *compiler) name(n *syntax.Name) ast.Node {
	if n.Otherwise == nil {
		return c.variable(n.Name)
	}
	return c.let(c.variable(n.Name), func(v *ast.IdentifierNode) ast.Node {
		return branch(call(func(v any) any { return v != nil }, v), true, v, c.compile(n.Otherwise))
	})
}

func (c *compiler) variable(name string) ast.Node {
	c.steps += len(name) / nameBytesPerStep
	return c.call0(func(s *Scope) Value {
		v, found := s.Lookup(name)
		switch {
		case v != nil || !s.Run().Explaining:
			return v
		case found:
			return s.Run().Null("the variable %s is null", value.Show(name))
		}
		return s.Run().Null("no variable %s", value.Show(name))
	})
}

func (c *compiler) path(n *syntax.Path) ast.Node {
	name, targetText := n.Name, n.TargetText
	c.steps += len(name) / nameBytesPerStep
	return c.call1(func(s *Scope, target Value) Value {
		r := s.Run()
		v, found := value.Property(r, target, name)
		switch {
		case v != nil || !r.Explaining:
			return v
		case found:
			return r.Null("%s.%s is null", excerpt(targetText), excerpt(name))
		case value.KindOf(target) == value.ContextKind:
			return r.Null("%s has no entry %s", excerpt(targetText), value.Show(name))
		}
		return r.Null("%s is %s, which has no property %s", excerpt(targetText), value.About(target), value.Show(name))
	}, c.compile(n.Target))
}

// excerpt is a part of the source that prints as one short line of a message.
type excerpt string

func (e excerpt) String() string { return strings.Join(strings.Fields(value.Shorten(string(e))), " ") }

var arithmeticOperators = map[string]value.Operator{
	"+": value.Add, "-": value.Subtract, "*": value.Multiply, "/": value.Divide, "**": value.Power,
}

func (c *compiler) arithmetic(n *syntax.Arithmetic) ast.Node {
	operands := c.compileAll(n.Operands)
	operators := make([]value.Operator, len(n.Operators))
	for i, symbol := range n.Operators {
		operators[i] = arithmeticOperators[symbol]
	}
	if len(operators) == 1 {
		return c.binary(operators[0], operands[0], operands[1])
	}
	onlyAdds := !slices.ContainsFunc(n.Operators, func(symbol string) bool { return symbol != "+" })
	return c.callN(func(s *Scope, values []Value) Value {
		if onlyAdds && !slices.ContainsFunc(values, func(v Value) bool { return value.KindOf(v) != value.StringKind }) {
			return concatenate(s.Run(), values)
		}
		result := values[0]
		for i, operator := range operators {
			result = operator(s.Run(), result, values[i+1])
		}
		return result
	}, operands...)
}

// concatenate joins strings without copying the first ones again for each "+".
func concatenate(r *value.Run, texts []Value) string {
	length := 0
	for _, text := range texts {
		length += len(text.(string))
	}
	r.Allocate(length)
	var joined strings.Builder
	joined.Grow(length)
	for _, text := range texts {
		joined.WriteString(text.(string))
	}
	return joined.String()
}

func (c *compiler) logic(n *syntax.Logic) ast.Node {
	operands := c.compileAll(n.Operands)
	if c.explaining {
		for i, operand := range operands {
			operands[i] = c.call1(truth, operand)
		}
	}
	return c.shortCircuit(operands, n.And)
}

// truth explains why a value counts as unknown in logic.
func truth(s *Scope, v Value) Value {
	if _, ok := v.(bool); ok {
		return v
	}
	return s.Run().Null("%s is not a boolean", value.About(v))
}

// shortCircuit joins operands with "and" or "or", as a balanced tree so that a
// long run of them is not a deep one.
func (c *compiler) shortCircuit(operands []ast.Node, and bool) ast.Node {
	if len(operands) == 1 {
		return operands[0]
	}
	combine := value.Or
	if and {
		combine = value.And
	}
	half := len(operands) / 2
	left, right := c.shortCircuit(operands[:half], and), c.shortCircuit(operands[half:], and)
	if second := c.direct(right); second != nil {
		return c.call1(func(s *Scope, first Value) Value {
			if b, ok := first.(bool); ok && b != and {
				return first
			}
			return combine(first, second(s))
		}, left)
	}
	return c.let(left, func(first *ast.IdentifierNode) ast.Node {
		return branch(first, !and, first, call(combine, first, right))
	})
}

func (c *compiler) conditional(n *syntax.If) ast.Node {
	condition := c.compile(n.Condition)
	if c.explaining {
		// A null condition picks "else"; it is not why that branch is null.
		condition = c.traced(call(func(v any) any { return v == true }, condition))
	}
	return branch(condition, true, c.compile(n.Then), c.compile(n.Else))
}
