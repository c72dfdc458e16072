package compile

import (
	"reflect"
	"strconv"

	"github.com/expr-lang/expr/ast"

	"github.com/belay-bpmn/belay/expressions/internal/value"
)

func constant(v Value) ast.Node { return &ast.ConstantNode{Value: v} }

func constantOf(node ast.Node) (Value, bool) {
	if c, ok := node.(*ast.ConstantNode); ok {
		return c.Value, true
	}
	return nil, false
}

// constantsOf returns the values of the nodes, if all are constant.
func constantsOf(nodes ...ast.Node) ([]Value, bool) {
	values := make([]Value, len(nodes))
	for i, node := range nodes {
		var ok bool
		if values[i], ok = constantOf(node); !ok {
			return nil, false
		}
	}
	return values, true
}

// call calls a Go function. The VM calls func(any) any, func(any, any) any and
// func(any) bool directly, and func(...any) any at the cost of one allocation
// for each run of the program.
func call(function any, arguments ...ast.Node) ast.Node {
	callee := constant(function)
	callee.SetType(reflect.TypeOf(function))
	node := &ast.CallNode{Callee: callee, Arguments: arguments}
	node.SetType(callee.Type().Out(0))
	return node
}

func (c *compiler) scope() ast.Node { return &ast.IdentifierNode{Value: c.scopeName} }

// operand computes a value from nothing but the scope.
type operand func(*Scope) Value

// direct returns the node as a Go function, if it is a constant or one instruction.
//
// An operator whose operands are all direct is fused with them into one
// instruction. Dispatching each separately was half the cost of a condition.
func (c *compiler) direct(node ast.Node) operand {
	if v, ok := constantOf(node); ok {
		return func(*Scope) Value { return v }
	}
	return c.fused[node]
}

// allDirect returns the nodes as Go functions, or nil unless all of them are direct.
func (c *compiler) allDirect(nodes []ast.Node) []operand {
	operands := make([]operand, len(nodes))
	for i, node := range nodes {
		if operands[i] = c.direct(node); operands[i] == nil {
			return nil
		}
	}
	return operands
}

// call0, call1 and callN call a function with the current scope and so many operands.
func (c *compiler) call0(f operand) ast.Node {
	node := call(func(s any) any { return f(s.(*Scope)) }, c.scope())
	c.fused[node] = f
	return node
}

func (c *compiler) call1(f func(*Scope, Value) Value, argument ast.Node) ast.Node {
	if a := c.direct(argument); a != nil {
		return c.call0(func(s *Scope) Value { return f(s, a(s)) })
	}
	return call(func(s, v any) any { return f(s.(*Scope), v) }, c.scope(), argument)
}

func (c *compiler) callN(f func(*Scope, []Value) Value, arguments ...ast.Node) ast.Node {
	if len(arguments) == 1 {
		return c.call1(func(s *Scope, v Value) Value { return f(s, []Value{v}) }, arguments[0])
	}
	if operands := c.allDirect(arguments); operands != nil {
		return c.call0(func(s *Scope) Value {
			values := make([]Value, len(operands))
			for i, operand := range operands {
				values[i] = operand(s)
			}
			return f(s, values)
		})
	}
	return call(func(all ...any) any { return f(all[0].(*Scope), all[1:]) }, append([]ast.Node{c.scope()}, arguments...)...)
}

func (c *compiler) binary(operator value.Operator, left, right ast.Node) ast.Node {
	switch a, b := c.direct(left), c.direct(right); {
	case b == nil:
		return c.callN(func(s *Scope, v []Value) Value { return operator(s.Run(), v[0], v[1]) }, left, right)
	case a == nil:
		return c.call1(func(s *Scope, a Value) Value { return operator(s.Run(), a, b(s)) }, left)
	default:
		return c.call0(func(s *Scope) Value { return operator(s.Run(), a(s), b(s)) })
	}
}

// let evaluates a node once, for a body that may use it any number of times.
func (c *compiler) let(node ast.Node, body func(variable *ast.IdentifierNode) ast.Node) ast.Node {
	c.variables++
	name := strconv.Itoa(c.variables)
	return &ast.VariableDeclaratorNode{Name: name, Value: node, Expr: body(&ast.IdentifierNode{Value: name})}
}

// within compiles a body that runs in the scope which a node evaluates to.
func (c *compiler) within(scope ast.Node, body func() ast.Node) ast.Node {
	return c.let(scope, func(variable *ast.IdentifierNode) ast.Node {
		defer func(outer string) { c.scopeName = outer }(c.scopeName)
		c.scopeName = variable.Value
		return body()
	})
}

// branch takes the first way if the condition is exactly the given boolean.
func branch(condition ast.Node, is bool, then, otherwise ast.Node) ast.Node {
	test := call(func(v any) bool {
		b, ok := v.(bool)
		return ok && b == is
	}, condition)
	return &ast.ConditionalNode{Cond: test, Exp1: then, Exp2: otherwise}
}

// traced drops a reason that arose within a node, unless the node is null.
func (c *compiler) traced(node ast.Node) ast.Node {
	type mark struct {
		run    *value.Run
		reason string
	}
	before := c.call0(func(s *Scope) Value { return mark{s.Run(), s.Run().Reason} })
	return call(func(m, v any) any {
		if v != nil {
			m.(mark).run.Reason = m.(mark).reason
		}
		return v
	}, before, node)
}
