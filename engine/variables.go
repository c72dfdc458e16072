package engine

import (
	"cmp"
	"context"

	"github.com/go-json-experiment/json"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine/internal/copies"
	"github.com/belay-bpmn/belay/engine/internal/execution"
	"github.com/belay-bpmn/belay/engine/internal/handlers"
	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/jsonparts"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/room"
	"github.com/belay-bpmn/belay/internal/tracecontext"
	"github.com/belay-bpmn/belay/interpreter"
)

// ParseVariables checks and splits a JSON object. Nothing and null count as an empty one.
func ParseVariables(json []byte) (Variables, error) {
	var variables Variables
	if err := room.Decoding(len(json), func() (err error) { variables, err = api.ParseVariables(json); return err }); err != nil {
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
	return variables, cmp.Or(err, execution.CheckSize(variables, e.config.Limits.MaxVariableBytes, e.config.Limits.MaxVariables))
}

func weightOf(variables Variables) int { return execution.Weight(copies.LoadOf(variables)) }

// manyVariables take about a megabyte of memory, however small they are.
const manyVariables = 2500

// makeRoom comes before a command that writes its variables beside the loop, and bounds the memory of all such.
// That is taken until the variables are indexed, so it also waits for those of earlier commands.
func (e *Engine) makeRoom(ctx context.Context, load copies.Load) (leave func(), _ error) {
	if err := execution.CheckCount(load.Variables, e.config.Limits.MaxVariables); err != nil || load.Variables <= manyVariables {
		return func() {}, err
	}
	if err := e.variableRoom.Acquire(ctx, int64(load.Variables)); err != nil {
		return func() {}, refuse.Late(ctx, "the caller stopped waiting behind other commands with very many variables: %v", err)
	}
	return func() { e.variableRoom.Release(int64(load.Variables)) }, e.loop.CatchUp(ctx)
}

// takeForExpressions is take that also decodes the variables.
func (e *Engine) takeForExpressions(variables Variables) (Variables, *expressions.Context, error) {
	variables, err := e.take(variables)
	if err != nil {
		return nil, nil, err
	}
	text := variables.JSON()
	if limit := interpreter.DecodedLimit(e.config.Limits.forExpressions()); jsonparts.DecodedBytes(text) > limit {
		return nil, nil, refuse.Invalid("the variables would take more than %d bytes of memory, which is the limit (four times MaxExpressionBytes)", limit)
	}
	value, err := expressions.FromJSON(text)
	if err != nil {
		return nil, nil, refuse.Invalid("the variables cannot be read: %v", err)
	}
	return variables, value.(*expressions.Context), nil
}
