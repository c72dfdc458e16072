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
	if len(report.Output) > reportBytes {
		report.Output, report.IsShortened = described(output), true // the result's variable has it whole
	}
	text, err := json.Marshal(report, jsonparts.Lenient)
	return output, text, errors.Join(failure, err)
}

func (d deployedDecision) evaluate(env expressions.Env) (expressions.Value, api.DecisionReport, error) {
	result, err := d.model.Decision(d.definition.ID).Evaluate(env)
	report := d.model.report(result.Decisions)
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
