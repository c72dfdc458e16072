package engine

import (
	"cmp"
	"github.com/go-json-experiment/json"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine/internal/copies"
	"github.com/belay-bpmn/belay/engine/internal/execution"
	"github.com/belay-bpmn/belay/engine/internal/handlers"
	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/tracecontext"
)

// ParseVariables checks and splits a JSON object. Nothing and null count as an empty one.
func ParseVariables(json []byte) (Variables, error) {
	variables, err := api.ParseVariables(json)
	if err != nil {
		return nil, refuse.Invalid("%v", err)
	}
	return variables, nil
}

// VariablesOf makes variables from a struct or a map, by its JSON form. Nil gives none.
func VariablesOf(value any) (Variables, error) {
	text, err := json.Marshal(value, handlers.ValueOptions)
	if err != nil {
		return nil, refuse.Invalid("%s: %v", tracecontext.Unencodable, err)
	}
	return ParseVariables(text)
}

// DecodeVariables fills the struct or map that into points to. Names match
// exactly. A number that goes into an interface is a json.Number, with all its digits.
func DecodeVariables(variables Variables, into any) error {
	if err := json.Unmarshal(variables.JSON(), into, handlers.ValueOptions); err != nil {
		return refuse.Invalid("%s: %v", tracecontext.Undecodable, err)
	}
	return nil
}

// take copies and checks variables that are for any number of instances.
func (e *Engine) take(variables Variables) (Variables, error) {
	variables, _, err := copies.In(variables)
	return variables, cmp.Or(err, execution.CheckSize(variables, e.config.Limits.MaxVariableBytes))
}

// takeForExpressions is take that also decodes the variables.
func (e *Engine) takeForExpressions(variables Variables) (Variables, *expressions.Context, error) {
	variables, err := e.take(variables)
	if err != nil {
		return nil, nil, err
	}
	value, err := expressions.FromJSON(variables.JSON())
	if err != nil {
		return nil, nil, refuse.Invalid("the variables cannot be read: %v", err)
	}
	return variables, value.(*expressions.Context), nil
}
