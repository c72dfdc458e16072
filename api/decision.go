package api

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/belay-bpmn/belay/internal/jsonparts"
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
	// IsShortened says that the whole would have taken megabytes. Values are then
	// described in words, and the first decisions and the last rules may be left out.
	IsShortened bool `json:"isShortened,omitzero"`
}

// NoRuleMatched reports whether the decision that was called is a table in which no rule matched.
func (r DecisionReport) NoRuleMatched() bool {
	return len(r.Decisions) > 0 && r.Decisions[len(r.Decisions)-1].NoRuleMatched()
}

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

// NoRuleMatched reports whether the decision is a table in which no rule matched.
func (d EvaluatedDecision) NoRuleMatched() bool { return len(d.Inputs) > 0 && len(d.Rules) == 0 }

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
	err = json.Unmarshal([]byte(text), &report, jsonparts.Lenient)
	return report, err
}
