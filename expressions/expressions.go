// Package expressions compiles and evaluates FEEL in Camunda's dialect.
//
// A missing variable or a mismatched type gives null, not an error; Explain
// says afterwards where a null came from. Evaluation never changes its
// variables, and a result may share parts with them and with the expression, so
// clone a value before changing it.
package expressions

import (
	"slices"
	"strings"

	"github.com/belay-bpmn/belay/expressions/internal/advice"
	"github.com/belay-bpmn/belay/expressions/internal/compile"
	"github.com/belay-bpmn/belay/expressions/internal/syntax"
	"github.com/belay-bpmn/belay/expressions/internal/value"
)

type (
	// Env is what one evaluation may see and spend: its Variables, which may
	// be nil, the time Now, and its Limits. If it has a Usage, what the
	// evaluation spends is added to that.
	Env = value.Env

	// Chance, in an Env, stands in for uuid() and random number(). Its methods are UUID() string and Number() float64.
	Chance = value.Chance

	// Variables has one method, Lookup(name string) (Value, bool).
	Variables = value.Variables

	// Limits bounds the Steps and the Bytes of one evaluation. A zero field
	// means the default.
	Limits = value.Limits

	// Usage has the Steps and the Bytes that evaluations have spent. A step takes
	// about 50 ns at most. Only a heavy pattern makes the count depend on the clock.
	Usage = value.Usage

	// SyntaxError has the Line, the Column and a Message.
	SyntaxError = syntax.Error
)

// The default limits: about a second's worth of steps, and 64 MiB.
const (
	DefaultSteps = value.DefaultSteps
	DefaultBytes = value.DefaultBytes
)

// ErrSteps and ErrBytes are wrapped by the error of an expression or a decision
// that exceeds one of its Limits. An evaluation changes nothing, so a caller may
// try with a small budget, and again elsewhere with the whole.
var (
	ErrSteps = value.ErrSteps
	ErrBytes = value.ErrBytes
)

// Expression is a compiled expression. Any number of goroutines may use it.
type Expression struct {
	source  string
	program *compile.Program // nil for a literal
	names   []string
	isPath  bool
}

// Compile compiles an expression, given without a leading "=". An error is a
// *SyntaxError.
func Compile(source string) (*Expression, error) {
	tree, err := syntax.Parse(source, nil)
	if err != nil {
		return nil, err
	}
	return &Expression{source, compile.Expression(tree), syntax.FreeNames(tree), syntax.PathOf(tree) != nil}, nil
}

// Literal returns an expression whose value is the text itself.
func Literal(text string) *Expression { return &Expression{source: text} }

// Evaluate returns the expression's value. It fails only if an assert() does,
// or if the evaluation exceeds a limit.
func (e *Expression) Evaluate(env Env) (Value, error) {
	if e.program == nil {
		return e.source, nil
	}
	return compile.Evaluate(&env, e.program.Run)
}

// Explain evaluates the expression again, slowly, and says why it is null. It
// returns "" if the expression is not null, or is null on purpose.
func (e *Expression) Explain(env Env) string {
	if e.program == nil {
		return ""
	}
	reason, _ := compile.Evaluate(&env, func(scope *compile.Scope) Value {
		scope.Run().Explaining = true
		compile.Explaining(e.tree()).Run(scope)
		return scope.Run().Reason
	})
	text, _ := reason.(string)
	return text
}

// Warnings names what the expression asks for that Belay does not know: a
// function, a name under "camunda", a pattern or a temporal literal. Each is a
// clause whose subject is the expression.
func (e *Expression) Warnings() []string {
	if e.program == nil || !strings.ContainsAny(e.source, "(@") && !slices.Contains(e.names, "camunda") {
		return nil
	}
	return advice.Warnings(nil, e.tree())
}

// CamundaNames returns the paths under "camunda" that Warnings expects an instance to provide.
func CamundaNames() []string { return slices.Clone(advice.CamundaNames) }

// tree parses the source again, which spares keeping a tree that is seldom needed.
func (e *Expression) tree() syntax.Node {
	tree, _ := syntax.Parse(e.source, nil) // it has parsed before
	return tree
}

// Source returns the text that the expression was made from.
func (e *Expression) Source() string { return e.source }

// Literal returns the text of an expression that the function Literal made.
// A nil expression is not one.
func (e *Expression) Literal() (string, bool) {
	if e == nil || e.program != nil {
		return "", false
	}
	return e.source, true
}

// Names returns the variables that the expression may read, in order of first use.
func (e *Expression) Names() []string { return slices.Clone(e.names) }

// RootName returns the first name of an expression that is only a variable or a path.
func (e *Expression) RootName() (string, bool) {
	if !e.isPath {
		return "", false
	}
	return e.names[0], true
}

// UnaryTests is a compiled list of tests, such as `< 10, [20..30]`.
type UnaryTests struct{ tests *compile.Tests }

// CompileUnaryTests compiles unary tests. An error is a *SyntaxError.
func CompileUnaryTests(source string) (*UnaryTests, error) {
	tree, err := syntax.ParseTests(source, nil)
	if err != nil {
		return nil, err
	}
	return &UnaryTests{compile.UnaryTests(tree)}, nil
}

// Evaluate returns whether the input passes: true, false or, if unknown, null.
func (t *UnaryTests) Evaluate(input Value, env Env) (Value, error) {
	return compile.Evaluate(&env, func(scope *compile.Scope) Value { return t.tests.Apply(scope, input) })
}
