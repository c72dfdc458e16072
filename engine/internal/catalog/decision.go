package catalog

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/expressions/dmn"
	"github.com/belay-bpmn/belay/internal/jsonparts"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/persistence"
)

// deployedDecision is one version of a decision, ready to evaluate.
type deployedDecision struct {
	definition *persistence.Definition
	model      *decisionModel
}

func (d deployedDecision) Key() api.Key { return d.definition.Key }

func (d deployedDecision) Evaluate(env expressions.Env) (expressions.Value, []byte, error) {
	output, report, failure := d.evaluate(env)
	text, err := json.Marshal(report, jsonparts.Lenient)
	return output, text, errors.Join(failure, err)
}

func (d deployedDecision) evaluate(env expressions.Env) (expressions.Value, api.DecisionReport, error) {
	result, err := d.model.Decision(d.definition.ID).Evaluate(env)
	var report api.DecisionReport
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

func (m *decisionModel) describe(step dmn.Evaluated) api.EvaluatedDecision {
	d, definition := step.Decision, m.decisions[step.Decision.ID]
	evaluated := api.EvaluatedDecision{
		Definition: definition.Key, ID: d.ID, Name: d.Name, Version: definition.Version, Type: string(d.Type),
		Output: reported(step.Output), Inputs: cellsOf(step.Inputs),
	}
	for _, rule := range step.Rules {
		evaluated.Rules = append(evaluated.Rules, api.MatchedRule{ID: rule.ID, Index: rule.Index, Outputs: cellsOf(rule.Outputs)})
	}
	return evaluated
}

func cellsOf(cells []dmn.Cell) (described []api.DecisionCell) {
	for _, cell := range cells {
		described = append(described, api.DecisionCell{ID: cell.ID, Name: cell.Name, Value: reported(cell.Value)})
	}
	return described
}

// reported is a value's JSON or, if it has none, a description of it.
func reported(value expressions.Value) jsontext.Value {
	text, err := expressions.ToJSON(value)
	if err != nil {
		text, _ = json.Marshal(expressions.Describe(value), jsonparts.Lenient) // a string always has a JSON form
	}
	return text
}

// Decision is the decision with a key or, if that is 0, the latest with an id. It refuses one that is not deployed.
func (c *Catalog) Decision(key api.Key, id string) (_ *persistence.Definition, err error) {
	if key == 0 {
		if key, err = c.choose(persistence.Choice{Kind: api.DecisionKind, ID: id}); err != nil {
			return nil, err
		}
		if key == 0 {
			return nil, refuse.NotFound("no decision with the id %q is deployed", id)
		}
	}
	row, err := c.undeleted(key)
	switch {
	case err != nil:
		return nil, err
	case row == nil || row.Kind != api.DecisionKind:
		return nil, refuse.NotFound("no decision definition has the key %d", key)
	}
	return row, nil
}

// Evaluator gives a function that evaluates a decision outside any instance, on any goroutine.
// It calls read if the decision is not compiled yet.
func (c *Compiled) Evaluator(decision *persistence.Definition, read func(func(persistence.Reader) error) error) (requirements persistence.Definition, _ func(expressions.Env) api.DecisionReport, _ error) {
	model := c.models.get(decision.File)
	if model == nil {
		err := read(func(r persistence.Reader) (err error) {
			model, err = c.model(r, decision, nil)
			return err
		})
		if err != nil {
			return requirements, nil, err
		}
	}
	return model.requirements, func(env expressions.Env) api.DecisionReport {
		_, report, _ := deployedDecision{decision, model}.evaluate(env) // the report holds the failure
		return report
	}, nil
}
