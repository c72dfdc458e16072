package rest

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/refuse"
)

// Values in this file's shapes are JSON inside strings.

type decisionReference struct {
	Key     key    `json:"decisionDefinitionKey"`
	ID      string `json:"decisionDefinitionId"`
	Name    string `json:"decisionDefinitionName"`
	Version int    `json:"decisionDefinitionVersion"`
	Tenant  tenant `json:"tenantId"`
}

type decisionResult struct {
	decisionReference
	Evaluation key `json:"decisionEvaluationKey"`
	// Instance is the older name of Evaluation.
	Instance        key                 `json:"decisionInstanceKey"`
	RequirementsKey key                 `json:"decisionRequirementsKey"`
	RequirementsID  string              `json:"decisionRequirementsId"`
	Output          string              `json:"output"`
	Decisions       []evaluatedDecision `json:"evaluatedDecisions"`
	FailedID        optional            `json:"failedDecisionDefinitionId"`
	Failure         optional            `json:"failureMessage"`
}

type evaluatedDecision struct {
	decisionReference
	Step   string `json:"decisionEvaluationInstanceKey"`
	Type   string `json:"decisionDefinitionType"`
	Output string `json:"output"`
	tableTrace
}

type tableTrace struct {
	Inputs []evaluatedInput `json:"evaluatedInputs"`
	Rules  []matchedRule    `json:"matchedRules"`
}

type evaluatedInput struct {
	ID    string `json:"inputId"`
	Name  string `json:"inputName"`
	Value string `json:"inputValue"`
}

type matchedRule struct {
	ID      string            `json:"ruleId"`
	Index   int               `json:"ruleIndex"`
	Outputs []evaluatedOutput `json:"evaluatedOutputs"`
}

type evaluatedOutput struct {
	ID        string `json:"outputId"`
	Name      string `json:"outputName"`
	Value     string `json:"outputValue"`
	RuleID    string `json:"ruleId"`
	RuleIndex int    `json:"ruleIndex"`
}

func tableTraceOf(d api.EvaluatedDecision) tableTrace {
	return tableTrace{
		Inputs: convert(d.Inputs, func(c api.DecisionCell) evaluatedInput { return evaluatedInput{c.ID, c.Name, string(c.Value)} }),
		Rules: convert(d.Rules, func(rule api.MatchedRule) matchedRule {
			return matchedRule{rule.ID, rule.Index, convert(rule.Outputs, func(c api.DecisionCell) evaluatedOutput {
				return evaluatedOutput{c.ID, c.Name, string(c.Value), rule.ID, rule.Index}
			})}
		}),
	}
}

func (a *service) evaluateDecision(c echo.Context) error {
	var r struct {
		ID         string           `json:"decisionDefinitionId"`
		Definition key              `json:"decisionDefinitionKey"`
		Variables  engine.Variables `json:"variables"`
		Tenant     tenant           `json:"tenantId"`
	}
	if err := a.read(c, &r); err != nil {
		return err
	}
	result, err := a.engine.EvaluateDecision(c.Request().Context(), engine.DecisionRequest{ID: r.ID, Definition: r.Definition.Given(), Variables: r.Variables})
	if err != nil {
		return err
	}
	return reply(c, decisionResultOf(result))
}

func decisionResultOf(r engine.DecisionResult) decisionResult {
	result := decisionResult{
		decisionReference: decisionReference{Key: key(r.Decision.Key), ID: r.Decision.ID, Name: r.Decision.Name, Version: r.Decision.Version},
		Evaluation:        key(r.Key), Instance: key(r.Key), RequirementsKey: key(r.Requirements.Key), RequirementsID: r.Requirements.ID,
		Output: string(r.Output), FailedID: optional(r.FailedDecisionID), Failure: optional(r.Failure),
	}
	for i, d := range r.Decisions {
		result.Decisions = append(result.Decisions, evaluatedDecision{
			decisionReference: decisionReference{Key: key(d.Definition), ID: d.ID, Name: d.Name, Version: d.Version},
			Step:              fmt.Sprintf("%d-%d", r.Key, i+1), Type: decisionType(d.Type), Output: string(d.Output), tableTrace: tableTraceOf(d),
		})
	}
	return result
}

// decisionInstance stands for a whole evaluation, by the decision that was called.
type decisionInstance struct {
	decisionReference
	Evaluation   key      `json:"decisionEvaluationKey"`
	Step         string   `json:"decisionEvaluationInstanceKey"`
	RootDecision key      `json:"rootDecisionDefinitionKey"`
	Type         string   `json:"decisionDefinitionType"`
	State        string   `json:"state"`
	Result       string   `json:"result"`
	Failure      optional `json:"evaluationFailure"`
	Evaluated    date     `json:"evaluationDate"`
	Root         key      `json:"rootProcessInstanceKey"`
	Instance     key      `json:"processInstanceKey"`
	Element      key      `json:"elementInstanceKey"`
	Process      key      `json:"processDefinitionKey"`
	BusinessID   optional `json:"businessId"`
}

type tracedDecisionInstance struct {
	decisionInstance
	tableTrace
}

// onlyStep ends the key of a decision instance. Camunda numbers the decisions of one evaluation: KEY-1, KEY-2.
const onlyStep = "-1"

func tracedDecisionInstanceOf(d api.DecisionInstance) tracedDecisionInstance {
	report, _ := api.ParseDecisionReport(d.Report) // without one, the rest is still worth showing
	var called api.EvaluatedDecision
	for _, step := range report.Decisions {
		if step.Definition == d.DecisionKey {
			called = step
		}
	}
	return tracedDecisionInstance{decisionInstance{
		decisionReference: decisionReference{Key: key(d.DecisionKey), ID: d.DecisionID, Name: d.DecisionName, Version: d.DecisionVersion},
		Evaluation:        key(d.Key), Step: fmt.Sprint(d.Key, onlyStep), RootDecision: key(d.DecisionKey), Type: decisionType(called.Type),
		State: d.State, Result: cmp.Or(string(report.Output), "null"), Failure: optional(d.Failure), Evaluated: dateOf(d.EvaluatedAt),
		Root: key(d.RootKey), Instance: key(d.InstanceKey), Element: key(d.ElementKey), Process: key(d.DefinitionKey), BusinessID: optional(d.BusinessID),
	}, tableTraceOf(called)}
}

func decisionInstanceOf(d api.DecisionInstance) decisionInstance {
	return tracedDecisionInstanceOf(d).decisionInstance
}

// decisionType keeps to the closed set that clients know.
func decisionType(name string) string {
	if name == "DECISION_TABLE" || name == "LITERAL_EXPRESSION" {
		return name
	}
	return "UNKNOWN"
}

func (a *service) showDecisionInstance(c echo.Context) error {
	evaluation, ok := strings.CutSuffix(c.Param("key"), onlyStep)
	if !ok || evaluation == "" {
		return refuse.NotFound("no decision instance has the key %.40q", c.Param("key"))
	}
	c.SetParamValues(evaluation)
	return show((*engine.Engine).DecisionInstance, tracedDecisionInstanceOf)(a, c)
}
