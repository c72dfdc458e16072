package catalog

import (
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/expressions/dmn"
	"github.com/belay-bpmn/belay/internal/jsonparts"
)

const (
	// reportBytes bounds the values in a report, and also the rest of it. One value or label may be shown for each of thousands of rules.
	reportBytes = 1 << 20
	// bytesPerEntry is about what a decision, a rule or a cell takes beside its texts.
	bytesPerEntry = 64
)

// reporter writes a report, and counts what it has put into it.
type reporter struct {
	values, rest int
	isShortened  bool
}

// report has the last decisions if not all fit, since those give the output or the failure.
func (m *decisionModel) report(steps []dmn.Evaluated) (report api.DecisionReport) {
	var r reporter
	for _, step := range slices.Backward(steps) {
		d, definition := step.Decision, m.decisions[step.Decision.ID]
		if !r.fits(len(d.ID)+len(d.Name)) && len(report.Decisions) > 0 {
			break
		}
		evaluated := api.EvaluatedDecision{Definition: definition.Key, ID: d.ID, Name: d.Name, Version: definition.Version, Type: string(d.Type), Output: r.value(step.Output)}
		evaluated.Inputs = r.cells(step.Inputs)
		for i, rule := range step.Rules {
			if !r.fits(len(rule.ID)) && i > 0 {
				break
			}
			evaluated.Rules = append(evaluated.Rules, api.MatchedRule{ID: rule.ID, Index: rule.Index, Outputs: r.cells(rule.Outputs)})
		}
		report.Decisions = append(report.Decisions, evaluated)
	}
	slices.Reverse(report.Decisions)
	report.IsShortened = r.isShortened
	return report
}

func (r *reporter) fits(bytes int) bool {
	r.rest += bytesPerEntry + bytes
	r.isShortened = r.isShortened || r.rest > reportBytes
	return r.rest <= reportBytes
}

func (r *reporter) cells(cells []dmn.Cell) (shown []api.DecisionCell) {
	for i, cell := range cells {
		if !r.fits(len(cell.ID)+len(cell.Name)) && i > 0 {
			break
		}
		shown = append(shown, api.DecisionCell{ID: cell.ID, Name: cell.Name, Value: r.value(cell.Value)})
	}
	return shown
}

// value is a value's JSON or, if it has none or there is no room for that, a description of it.
func (r *reporter) value(v expressions.Value) jsontext.Value {
	if r.values <= reportBytes {
		text, err := expressions.ToJSON(v)
		if r.values += len(text); err == nil && r.values <= reportBytes {
			return text
		}
	}
	r.isShortened = r.isShortened || r.values > reportBytes
	return described(v)
}

func described(v expressions.Value) jsontext.Value {
	text, _ := json.Marshal(expressions.Describe(v), jsonparts.Lenient) // a string always has a JSON form
	return text
}
