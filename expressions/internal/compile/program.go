// Package compile turns a FEEL tree into programs for expr's virtual machine.
//
// The VM supplies the stack, the jumps and the local variables. Every operator
// is a call to a Go function, because expr's own know neither decimals nor
// null. expr has no closures, so the body of a loop, a filter or a function is
// a program of its own, which runs in a Scope.
package compile

import (
	"fmt"

	"github.com/expr-lang/expr/ast"
	exprcompiler "github.com/expr-lang/expr/compiler"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"

	"github.com/belay-bpmn/belay/expressions/internal/syntax"
)

// Program is a compiled expression. Any number of goroutines may run it.
type Program struct {
	// A program has code, or is one instruction, or else is a constant.
	code     *vm.Program
	direct   operand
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
	m := scope.machine
	m.Step(p.steps)
	switch {
	case p.direct != nil:
		m.Descend()
		result := p.direct(scope)
		m.Ascend()
		return result
	case p.code != nil:
		return m.execute(p.code, scope)
	}
	return p.constant
}

func (p *Program) isConstant() bool { return p.code == nil && p.direct == nil }

// compiler builds the expr tree of one program.
type compiler struct {
	explaining bool
	scopeName  string // the VM's variable that holds the current *Scope
	variables  int
	steps      int
	// fused has the Go function behind each node that is one instruction.
	fused map[ast.Node]operand
}

// program compiles a tree as a program of its own.
func (c *compiler) program(node syntax.Node) *Program {
	inner := &compiler{explaining: c.explaining, scopeName: "$env", fused: map[ast.Node]operand{}}
	tree := inner.compile(node)
	if v, ok := constantOf(tree); ok {
		return &Program{constant: v, steps: 1}
	}
	if direct := inner.direct(tree); direct != nil {
		return &Program{direct: direct, steps: inner.steps}
	}
	code, err := exprcompiler.Compile(&parser.Tree{Node: tree}, &conf.Config{})
	if err != nil {
		panic(fmt.Sprintf("expr refuses a tree that FEEL built: %v", err))
	}
	// Without the tree, which the VM does not need and which is most of the memory.
	code = vm.NewProgram(code.Source(), nil, nil, inner.variables, code.Constants, code.Bytecode, code.Arguments, nil, nil, nil)
	return &Program{code: code, steps: inner.steps}
}
