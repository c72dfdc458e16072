package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/expressions/dmn"
	"github.com/belay-bpmn/belay/persistence"
)

// DecisionReport says how a decision was evaluated. Its JSON is the Value of a
// DecisionMade entry, and is stored: keep the names.
type DecisionReport struct {
	// Output is null after a failure.
	Output jsontext.Value `json:"output"`
	// Decisions lists each decision after those that it required. After a
	// failure, the last is the one that failed, as far as it got.
	Decisions        []EvaluatedDecision `json:"evaluatedDecisions"`
	FailedDecisionID string              `json:"failedDecisionId,omitzero"`
	Failure          string              `json:"failure,omitzero"`
}

// NoRuleMatched reports whether the decision that was called is a table in which no rule matched.
func (r DecisionReport) NoRuleMatched() bool {
	return len(r.Decisions) > 0 && r.Decisions[len(r.Decisions)-1].NoRuleMatched()
}

// NoRuleMatched reports whether the decision is a table in which no rule matched.
func (d EvaluatedDecision) NoRuleMatched() bool { return len(d.Inputs) > 0 && len(d.Rules) == 0 }

// EvaluatedDecision is one decision of a report. Only a table has inputs and rules.
type EvaluatedDecision struct {
	Definition Key    `json:"decisionDefinitionKey,string"`
	ID         string `json:"id"`
	Name       string `json:"name"`
	Version    int    `json:"version"`
	// Type is Camunda's name for the form of the logic, such as DECISION_TABLE.
	Type   string         `json:"type"`
	Output jsontext.Value `json:"output"`
	Inputs []DecisionCell `json:"inputs,omitzero"`
	Rules  []MatchedRule  `json:"matchedRules,omitzero"`
}

// MatchedRule is a rule that contributed to a table's output. Index counts from 1.
type MatchedRule struct {
	ID      string         `json:"id"`
	Index   int            `json:"index"`
	Outputs []DecisionCell `json:"outputs"`
}

// DecisionCell is the value of one input or output column.
type DecisionCell struct {
	ID    string         `json:"id"`
	Name  string         `json:"name"`
	Value jsontext.Value `json:"value"`
}

// ParseDecisionReport reads the JSON of a report.
func ParseDecisionReport(text string) (report DecisionReport, err error) {
	err = json.Unmarshal([]byte(text), &report, lenientText)
	return report, err
}

// lenientText keeps a user's broken text from failing a shared commit.
var lenientText = jsontext.AllowInvalidUTF8(true)

// deployedDecision is one version of a decision, ready to evaluate.
type deployedDecision struct {
	definition *Definition
	model      *decisionModel
}

func (d deployedDecision) Key() Key { return d.definition.Key }

func (d deployedDecision) Evaluate(env expressions.Env) (expressions.Value, []byte, error) {
	output, report, failure := d.evaluate(env)
	text, err := json.Marshal(report, lenientText)
	return output, text, errors.Join(failure, err)
}

func (d deployedDecision) evaluate(env expressions.Env) (expressions.Value, DecisionReport, error) {
	result, err := d.model.Decision(d.definition.ID).Evaluate(env)
	var report DecisionReport
	for _, step := range result.Decisions {
		report.Decisions = append(report.Decisions, d.model.describe(step))
	}
	if err == nil {
		if report.Output, err = expressions.ToJSON(result.Output); err != nil {
			err = fmt.Errorf("the output of the decision %q cannot be stored: %w", d.definition.ID, err)
		}
	}
	if err != nil {
		report.Output, report.FailedDecisionID, report.Failure = jsontext.Value("null"), d.definition.ID, err.Error()
		if failure, ok := errors.AsType[*dmn.Error](err); ok && failure.Decision != nil {
			report.FailedDecisionID = failure.Decision.ID
		}
	}
	return result.Output, report, err
}

func (m *decisionModel) describe(step dmn.Evaluated) EvaluatedDecision {
	d, definition := step.Decision, m.decisions[step.Decision.ID]
	evaluated := EvaluatedDecision{
		Definition: definition.Key, ID: d.ID, Name: d.Name, Version: definition.Version, Type: string(d.Type),
		Output: reported(step.Output), Inputs: cellsOf(step.Inputs),
	}
	for _, rule := range step.Rules {
		evaluated.Rules = append(evaluated.Rules, MatchedRule{rule.ID, rule.Index, cellsOf(rule.Outputs)})
	}
	return evaluated
}

func cellsOf(cells []dmn.Cell) (described []DecisionCell) {
	for _, cell := range cells {
		described = append(described, DecisionCell{cell.ID, cell.Name, reported(cell.Value)})
	}
	return described
}

// reported is a value's JSON or, if it has none, a description of it.
func reported(value expressions.Value) jsontext.Value {
	text, err := expressions.ToJSON(value)
	if err != nil {
		text, _ = json.Marshal(expressions.Describe(value), lenientText) // a string always has a JSON form
	}
	return text
}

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
	Decision, Requirements Definition
	DecisionReport
}

// EvaluateDecision evaluates a deployed decision outside of any instance. A
// decision that fails is no error: the result's Failure says why.
func (e *Engine) EvaluateDecision(ctx context.Context, r DecisionRequest) (DecisionResult, error) {
	if (r.ID == "") == (r.Definition == 0) {
		return DecisionResult{}, refuse(InvalidArgument, "give either a decision id or a decision definition key")
	}
	var result DecisionResult
	env, err := e.standaloneEnv(ctx, r.Variables, func(t *transaction) (err error) {
		if result.Decision, err = t.findDecision(r); err == nil {
			result.Key, err = t.tx.NextKey()
		}
		return err
	})
	if err != nil {
		return DecisionResult{}, err
	}
	model := e.definitions.models.get(result.Decision.File)
	if model == nil {
		err := e.read(ctx, func(reader persistence.Reader) (err error) {
			model, err = e.definitions.model(reader, &result.Decision)
			return err
		})
		if err != nil {
			return DecisionResult{}, err
		}
	}
	result.Requirements = model.requirements
	_, result.DecisionReport, _ = deployedDecision{&result.Decision, model}.evaluate(env) // the report holds the failure
	return result, nil
}

func (t *transaction) findDecision(r DecisionRequest) (_ Definition, err error) {
	key := r.Definition
	if key == 0 {
		if key, err = t.catalog.choose(persistence.Choice{Kind: DecisionKind, ID: r.ID}); err != nil {
			return Definition{}, err
		}
		if key == 0 {
			return Definition{}, refuse(NotFound, "no decision with the id %q is deployed", r.ID)
		}
	}
	row, err := t.catalog.undeleted(key)
	switch {
	case err != nil:
		return Definition{}, err
	case row == nil || row.Kind != DecisionKind:
		return Definition{}, refuse(NotFound, "no decision definition has the key %d", key)
	}
	return *row, nil
}

// ExpressionResult is the outcome of EvaluateExpression.
type ExpressionResult struct {
	Value jsontext.Value
	// Warnings says why the value is null, if that seems unintended.
	Warnings []string
}

// EvaluateExpression evaluates FEEL, with or without a leading "=", by the engine's clock and limits.
func (e *Engine) EvaluateExpression(ctx context.Context, source string, variables Variables) (ExpressionResult, error) {
	var result ExpressionResult
	expression, err := expressions.Compile(strings.TrimPrefix(strings.TrimSpace(source), "="))
	if err != nil {
		return result, refuse(InvalidArgument, "the expression is not valid FEEL: %v", err)
	}
	env, err := e.standaloneEnv(ctx, variables, func(*transaction) error { return nil })
	if err != nil {
		return result, err
	}
	value, err := expression.Evaluate(env)
	if err == nil {
		result.Value, err = expressions.ToJSON(value)
	}
	if err != nil {
		return ExpressionResult{}, refuse(InvalidArgument, "the expression failed: %v", err)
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
func (e *Engine) standaloneEnv(ctx context.Context, variables Variables, prepare func(*transaction) error) (expressions.Env, error) {
	if err := e.checkSize(variables); err != nil {
		return expressions.Env{}, err
	}
	value, err := expressions.FromJSON(variables.JSON())
	if err != nil {
		return expressions.Env{}, refuse(InvalidArgument, "the variables cannot be read: %v", err)
	}
	now, err := ask(ctx, e, request{startsWork: true}, func(t *transaction) (int64, error) { return t.now, prepare(t) })
	visible, _ := value.(*expressions.Context)
	return feelEnv(visible, now, e.config.Limits), err
}
