package expressions

import (
	"strings"

	"github.com/belay-bpmn/belay/expressions/internal/compile"
	"github.com/belay-bpmn/belay/expressions/internal/syntax"
)

var fromAiParameters = []string{"value", "description", "type", "schema", "options"}

// AIParameters describes the expression's calls of fromAi() to an AI agent. Each
// call whose first argument is a path gives a *Context with that path as "name",
// and with those of "description", "type", "schema" and "options" that are constant.
func (e *Expression) AIParameters() []Value {
	if e.program == nil || !strings.Contains(e.source, "fromAi") {
		return nil
	}
	var parameters []Value
	for _, call := range syntax.Calls(e.tree(), "fromAi") {
		if parameter := aiParameter(call); parameter != nil {
			parameters = append(parameters, parameter)
		}
	}
	return parameters
}

func aiParameter(call *syntax.Call) *Context {
	path := syntax.PathOf(call.Argument(fromAiParameters, "value"))
	if path == nil {
		return nil
	}
	parameter := NewContext()
	parameter.Set("name", strings.Join(path, "."))
	for _, name := range fromAiParameters[1:] {
		if node := call.Argument(fromAiParameters, name); node != nil && len(syntax.FreeNames(node)) == 0 {
			// A constant needs few steps. If this one fails, it is left out.
			if v, _ := compile.Evaluate(&Env{Limits: Limits{Steps: 100_000}}, compile.Expression(node).Run); v != nil {
				parameter.Set(name, v)
			}
		}
	}
	return parameter
}
