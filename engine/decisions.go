package engine

import (
	"context"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine/internal/catalog"
	"github.com/belay-bpmn/belay/engine/internal/execution"
	"github.com/belay-bpmn/belay/engine/internal/loop"
	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/persistence"
)

// DecisionRequest asks for the latest decision with an ID, or for the one with the key Definition.
type DecisionRequest struct {
	ID         string
	Definition Key
	Variables  Variables
}

// DecisionResult is the outcome of EvaluateDecision.
type DecisionResult struct {
	// Key identifies the evaluation, which is not stored.
	Key Key
	// Decision is the one that was asked for, and Requirements its file.
	Decision, Requirements api.Definition
	api.DecisionReport
}

// EvaluateDecision evaluates a deployed decision outside of any instance. A
// decision that fails is no error: the result's Failure says why.
func (e *Engine) EvaluateDecision(ctx context.Context, r DecisionRequest) (DecisionResult, error) {
	if (r.ID == "") == (r.Definition == 0) {
		return DecisionResult{}, refuse.Invalid("give either a decision id or a decision definition key")
	}
	var key Key
	var decision *persistence.Definition
	env, err := e.standaloneEnv(ctx, r.Variables, func(t *execution.Tx) (err error) {
		if decision, err = t.Catalog().Decision(r.Definition, r.ID); err == nil {
			key, err = t.Store.NextKey()
		}
		return err
	})
	if err != nil {
		return DecisionResult{}, err
	}
	requirements, evaluate, err := e.compiled.Evaluator(decision, func(read func(persistence.Reader) error) error { return e.loop.Read(ctx, read) })
	if err != nil {
		return DecisionResult{}, err
	}
	var report api.DecisionReport
	err = e.turns.evaluate(ctx, env, func(env expressions.Env) error { report = evaluate(env); return nil })
	return DecisionResult{key, catalog.Describe(*decision), catalog.Describe(requirements), report}, err
}

// ExpressionResult is the outcome of EvaluateExpression.
type ExpressionResult struct {
	Value jsontext.Value
	// Warnings says why the value is null, if that seems unintended.
	Warnings []string
}

// EvaluateExpression evaluates FEEL, with or without a leading "=", by the engine's clock and limits.
func (e *Engine) EvaluateExpression(ctx context.Context, source string, variables Variables) (ExpressionResult, error) {
	var expression *expressions.Expression
	err := e.turns.read(ctx, len(source), func() (err error) {
		if expression, err = expressions.Compile(strings.TrimPrefix(strings.TrimSpace(source), "=")); err != nil {
			return refuse.Invalid("the expression is not valid FEEL: %v", err)
		}
		return nil
	})
	if err != nil {
		return ExpressionResult{}, err
	}
	env, err := e.standaloneEnv(ctx, variables, func(*execution.Tx) error { return nil })
	if err != nil {
		return ExpressionResult{}, err
	}
	var result ExpressionResult
	err = e.turns.evaluate(ctx, env, func(env expressions.Env) (err error) {
		result, err = resultOf(expression, env)
		return err
	})
	return result, err
}

func resultOf(expression *expressions.Expression, env expressions.Env) (result ExpressionResult, _ error) {
	value, err := expression.Evaluate(env)
	if err == nil {
		result.Value, err = expressions.ToJSON(value)
	}
	if err != nil {
		return ExpressionResult{}, refuse.Invalid("the expression failed: %v", err)
	}
	if value == nil {
		if why := expression.Explain(env); why != "" {
			result.Warnings = []string{why}
		}
	}
	return result, nil
}

// standaloneEnv is for an evaluation that runs outside the loop, where a slow
// one holds up nobody. prepare does what needs the loop.
func (e *Engine) standaloneEnv(ctx context.Context, variables Variables, prepare func(*execution.Tx) error) (expressions.Env, error) {
	var visible *expressions.Context
	err := e.turns.compute(ctx, variables.Size(), func() (err error) {
		_, visible, err = e.takeForExpressions(variables)
		return err
	})
	if err != nil {
		return expressions.Env{}, err
	}
	return loop.Ask(ctx, e.loop, loop.Request{StartsWork: true}, func(t *execution.Tx) (expressions.Env, error) { return t.Env(visible), prepare(t) })
}
