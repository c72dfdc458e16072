package interpreter

import (
	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/state"
)

func (x *run) runScript(e *state.Element) *state.Failure {
	script := e.Node.Script
	value, failure := x.evaluate(e, script.Expression, "the script")
	if failure != nil {
		return failure
	}
	return finishWithValue(e, script.ResultVariable, value)
}

func (x *run) runDecision(e *state.Element) *state.Failure {
	called := e.Node.Decision
	id, binding, failure := x.reference(e, called.ID, called.Binding, "the decision id")
	if failure != nil {
		return failure
	}
	decision := find(x, func(c Catalog) (Decision, error) { return c.FindDecision(id, binding, x.definition(e)) })
	if decision == nil {
		return missing(api.CalledDecisionError, "decision", id, binding)
	}
	env := x.feel(e)
	output, report, err := decision.Evaluate(env)
	err = x.afford(env, err)
	evaluation := &state.Evaluation{Key: x.newKey(), DecisionKey: decision.Key(), DecisionID: id, Result: report, At: x.now}
	if err != nil {
		evaluation.Error = err.Error()
	}
	evaluation.Own(e)
	x.writer.Record(state.DecisionEvaluated, evaluation)
	if err != nil {
		return failed(bpmn.FailureConstraint, api.DecisionEvaluationError, "%v", err)
	}
	return finishWithValue(e, called.ResultVariable, output)
}

func finishWithValue(e *state.Element, name string, value expressions.Value) *state.Failure {
	json, failure := toJSON(value, name)
	if failure == nil {
		e.Payload, e.Phase = state.Variables{{Name: name, JSON: json}}, state.Completing
	}
	return failure
}
