// Package compile turns a FEEL tree into programs for expr's virtual machine.
//
// The VM supplies the stack, the jumps and the local variables. Every operator
// is a call to a Go function, because expr's own know neither decimals nor
// null. expr has no closures, so the body of a loop, a filter or a function is
// a program of its own, which runs in a Scope.
package compile

import (
	"fmt"
	"reflect"
	"strconv"

	"github.com/expr-lang/expr/ast"
	exprcompiler "github.com/expr-lang/expr/compiler"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"

	"github.com/belay-bpmn/belay/expressions/internal/syntax"
	"github.com/belay-bpmn/belay/expressions/internal/value"
)

// Program is a compiled expression. Any number of goroutines may run it.
type Program struct {
	code     *vm.Program // nil for a constant
	constant Value
	steps    int
}

// Expression compiles a tree.
func Expression(node syntax.Node) *Program { return new(compiler).program(node) }

// Explaining compiles a tree so that, in a run that is explaining, the reason
// for a null is forgotten as soon as something has made a value of it.
func Explaining(node syntax.Node) *Program { return (&compiler{explaining: true}).program(node) }

// Run evaluates the program. It must be called within Evaluate.
func (p *Program) Run(scope *Scope) Value {
	scope.Run().Step(p.steps)
	if p.code == nil {
		return p.constant
	}
	return scope.machine.execute(p.code, scope)
}

// compiler builds the expr tree of one program.
type compiler struct {
	explaining bool
	scopeName  string // the VM's variable that holds the current *Scope
	variables  int
	steps      int
}

// program compiles a tree as a program of its own.
func (c *compiler) program(node syntax.Node) *Program {
	inner := &compiler{explaining: c.explaining, scopeName: "$env"}
	tree := inner.compile(node)
	if v, ok := constantOf(tree); ok {
		return &Program{constant: v, steps: 1}
	}
	code, err := exprcompiler.Compile(&parser.Tree{Node: tree}, &conf.Config{})
	if err != nil {
		panic(fmt.Sprintf("expr refuses a tree that FEEL built: %v", err))
	}
	// Without the tree, which the VM does not need and which is most of the memory.
	code = vm.NewProgram(code.Source(), nil, nil, inner.variables, code.Constants, code.Bytecode, code.Arguments, nil, nil, nil)
	return &Program{code: code, steps: inner.steps}
}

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

// call0, call1 and callN call a function with the current scope and so many operands.
func (c *compiler) call0(f func(*Scope) Value) ast.Node {
	return call(func(s any) any { return f(s.(*Scope)) }, c.scope())
}

func (c *compiler) call1(f func(*Scope, Value) Value, operand ast.Node) ast.Node {
	return call(func(s, v any) any { return f(s.(*Scope), v) }, c.scope(), operand)
}

func (c *compiler) callN(f func(*Scope, []Value) Value, operands ...ast.Node) ast.Node {
	return call(func(all ...any) any { return f(all[0].(*Scope), all[1:]) }, append([]ast.Node{c.scope()}, operands...)...)
}

// binary applies an operator. A constant operand, the usual case, is built in.
func (c *compiler) binary(operator value.Operator, left, right ast.Node) ast.Node {
	if b, ok := constantOf(right); ok {
		return call(func(s, a any) any { return operator(s.(*Scope).Run(), a, b) }, c.scope(), left)
	}
	return c.callN(func(s *Scope, v []Value) Value { return operator(s.Run(), v[0], v[1]) }, left, right)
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
	test := call(func(v any) bool { return v == is }, condition)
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
