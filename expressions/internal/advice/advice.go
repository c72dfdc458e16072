// Package advice finds what an expression asks for that Belay does not know, and
// that would therefore be null whatever the variables are.
package advice

import (
	"fmt"
	"slices"
	"strings"

	"github.com/belay-bpmn/belay/expressions/internal/builtins"
	"github.com/belay-bpmn/belay/expressions/internal/syntax"
	"github.com/belay-bpmn/belay/expressions/internal/value"
)

// CamundaNames are the paths under "camunda" that an instance provides.
var CamundaNames = []string{"camunda.processInstance.key", "camunda.processInstance.businessId"}

// maxWarnings keeps a generated expression from drowning a report.
const maxWarnings = 10

// Warnings returns clauses whose subject is the expression, each with what to do.
// Declared has the names that its surroundings bind, which may be functions.
func Warnings(declared map[string]bool, tree syntax.Node) []string {
	if _, isConstant := tree.(*syntax.Constant); isConstant {
		return nil // as most cells of a table are
	}
	a := adviser{declared: declared, own: map[string]bool{}, within: map[syntax.Node]bool{}}
	syntax.Visit(a.declare, tree)
	syntax.Visit(a.inspect, tree)
	return a.warnings
}

type adviser struct {
	// own has the names that are bound anywhere in the expression. Scopes are
	// ignored, since a function may call itself, or one that is defined later.
	declared, own map[string]bool
	within        map[syntax.Node]bool // the beginnings of longer paths
	warnings      []string
}

func (a *adviser) warn(format string, arguments ...any) {
	if text := fmt.Sprintf(format, arguments...); len(a.warnings) < maxWarnings && !slices.Contains(a.warnings, text) {
		a.warnings = append(a.warnings, text)
	}
}

func (a *adviser) isBound(name string) bool { return a.own[name] || a.declared[name] }

func (a *adviser) declare(node syntax.Node) {
	switch n := node.(type) {
	case *syntax.Context:
		for _, key := range n.Keys {
			a.own[key] = true
		}
	case *syntax.Function:
		for _, parameter := range n.Parameters {
			a.own[parameter.Name] = true
		}
	case *syntax.Loop:
		for _, iterator := range n.Iterators {
			a.own[iterator.Name] = true
		}
	case *syntax.Filter:
		a.own[syntax.Item] = true
	}
}

func (a *adviser) inspect(node syntax.Node) {
	switch n := node.(type) {
	case *syntax.Path:
		if a.within[n.Target] = true; !a.within[n] {
			a.inspectPath(syntax.PathOf(n))
		}
	case *syntax.Call:
		if callee, ok := n.Function.(*syntax.Name); ok && !a.isBound(callee.Name) && callee.Name != syntax.Input {
			a.inspectCall(callee.Name, n)
		}
	}
}

func (a *adviser) inspectPath(names []string) {
	if len(names) == 0 || names[0] != "camunda" || a.isBound(names[0]) {
		return
	}
	path := strings.Join(names, ".")
	if !slices.ContainsFunc(CamundaNames, func(known string) bool { return strings.HasPrefix(known+".", path+".") }) {
		a.warn("reads %s, which Belay does not provide, so it is null; use a variable, or one of %s",
			value.Shorten(path), strings.Join(CamundaNames, ", "))
	}
}

func (a *adviser) inspectCall(name string, call *syntax.Call) {
	builtin := builtins.Lookup(name)
	switch {
	case name == "@" && len(call.Arguments) == 1: // the parser's stand-in for an invalid literal
		literal, _ := text(call.Arguments[0])
		a.warn("has @%s, which is not a date, a time or a duration, so it is null; write it as in ISO 8601", value.Brief(literal))
	case builtin == nil:
		a.warn("calls the unknown function %s, which gives null; %s", value.Brief(name), instead(name))
	case !builtin.Takes(call.Names, len(call.Arguments)):
		a.warn("calls %s with arguments that it does not take, which gives null; write %s", value.Brief(name), builtin.Headers())
	default:
		a.inspectPattern(name, call)
	}
}

func instead(name string) string {
	if nearest := builtins.Nearest(name); nearest != "" {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return "use one of FEEL's, or define it"
}

// patternParameters has the parameters of the functions whose second one is a pattern.
var patternParameters = map[string][]string{
	"matches": {"input", "pattern", "flags"}, "replace": {"input", "pattern", "replacement", "flags"},
	"split": {"string", "delimiter"}, "extract": {"string", "pattern"},
}

func (a *adviser) inspectPattern(function string, call *syntax.Call) {
	parameters := patternParameters[function]
	if parameters == nil {
		return
	}
	pattern, isLiteral := text(call.Argument(parameters, parameters[1]))
	givenFlags := call.Argument(parameters, "flags")
	flags, flagsAreLiteral := text(givenFlags)
	if !isLiteral || givenFlags != nil && !flagsAreLiteral {
		return
	}
	if err := builtins.CheckPattern(pattern, flags); err != nil {
		a.warn("has the pattern %s, which Belay cannot read (%v), so %s() has no result; rewrite it", value.Brief(pattern), err, function)
	}
}

func text(node syntax.Node) (string, bool) {
	constant, ok := node.(*syntax.Constant)
	if !ok {
		return "", false
	}
	s, ok := constant.Value.(string)
	return s, ok
}
