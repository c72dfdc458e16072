package engine_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

func dmnFile(id, body string) engine.Resource {
	return engine.Resource{Name: id + ".DMN", Content: fmt.Appendf(nil,
		`<definitions xmlns="https://www.omg.org/spec/DMN/20191111/MODEL/" id=%q name=%[1]q namespace="urn:%[1]s">%s</definitions>`, id, body)}
}

func ratesFile(high int) engine.Resource {
	return dmnFile("rates", fmt.Sprintf(`<decision id="rate" name="rate"><variable name="rate"/><decisionTable>
		<input id="in" label="Amount"><inputExpression><text>amount</text></inputExpression></input><output id="out" name="rate"/>
		<rule id="low"><inputEntry><text>&lt;= 100</text></inputEntry><outputEntry><text>1</text></outputEntry></rule>
		<rule id="high"><inputEntry><text>&gt;= 100</text></inputEntry><outputEntry><text>%d</text></outputEntry></rule>
		</decisionTable></decision>`, high))
}

var feesFile = dmnFile("fees", `<import name="rates" namespace="urn:rates" importType="https://www.omg.org/spec/DMN/20191111/MODEL/"/>
	<decision id="fee" name="fee"><informationRequirement><requiredDecision href="urn:rates#rate"/></informationRequirement>
	<literalExpression><text>amount * rates.rate</text></literalExpression></decision>`)

func evaluateFee(r *et.Rig, amount int) engine.DecisionResult {
	r.T.Helper()
	return et.Must(r.EvaluateDecision(r.Context(), engine.DecisionRequest{ID: "fee", Variables: r.Variables(`{"amount": %d}`, amount)}))(r.T)
}

func TestADecisionKeepsTheImportsThatItWasDeployedWith(t *testing.T) {
	et.Equal(t, "an import is missing", engine.Check(feesFile).HasErrors(), true)
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		first := r.MustDeploy(feesFile, ratesFile(2))
		r.MustDeploy(ratesFile(3))
		r.Reopen()
		result := evaluateFee(r, 200)
		et.Equal(t, "output", string(result.Output), "400")
		et.Equal(t, "requirements", result.Requirements.ID, "fees")
		rate := result.Decisions[0]
		et.Equal(t, "imported decision", rate.Definition, first.Definitions[3].Key)
		et.Equal(t, "input and rule", fmt.Sprint(string(rate.Inputs[0].Value), rate.Rules[0].ID), "200high")

		r.MustDeploy(feesFile, ratesFile(3))
		et.Equal(t, "output with the newer import", string(evaluateFee(r, 200).Output), "600")
		latest := r.MustDeploy(feesFile, ratesFile(3)).Definitions
		et.Equal(t, "version after an unchanged deployment", latest[1].Version, 2)
		et.Equal(t, "failed decision", evaluateFee(r, 100).FailedDecisionID, "rate")

		et.Equal(t, "deleting a decision alone", engine.CodeOf(r.DeleteResource(r.Context(), latest[1].Key)), engine.NotFound)
		r.Check(r.DeleteResource(r.Context(), latest[0].Key))
		et.Equal(t, "output of the version before", string(evaluateFee(r, 200).Output), "400")
		_, err := r.EvaluateDecision(r.Context(), engine.DecisionRequest{Definition: latest[1].Key})
		et.Equal(t, "evaluating a deleted decision", engine.CodeOf(err), engine.NotFound)
	})
}

func TestABusinessRuleTaskReportsItsDecision(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		r.MustDeploy(feesFile, ratesFile(2), et.Process("p", et.Step{ID: "decide", XML: `<businessRuleTask id="decide"><extensionElements>` +
			`<zeebe:calledDecision decisionId="fee" resultVariable="fee" bindingType="deployment"/></extensionElements></businessRuleTask>`}))
		r.Reopen()
		key := r.MustStart("p", r.Variables(`{"amount": 100}`))
		incident := et.Must(r.SearchIncidents(r.Context(), engine.Query{}))(t).Items[0]
		r.Check(r.Do(r.Context(), engine.RetryIncident{Incident: incident.Key, Variables: r.Variables(`{"amount": 7}`)}))
		et.Equal(t, "result", r.Result(key), `{"amount":7,"fee":7}`)
		entries := et.Must(r.History(r.Context(), key, engine.HistoryQuery{Keep: func(e *engine.Entry) bool { return e.Type == api.DecisionMade }}))(t)
		et.Equal(t, "failure", et.Must(api.ParseDecisionReport(entries[0].Value))(t).Failure, incident.Message)
		et.Equal(t, "rule", et.Must(api.ParseDecisionReport(entries[1].Value))(t).Decisions[0].Rules[0].ID, "low")
	})
}

func TestEvaluateExpression(t *testing.T) {
	r := et.Open(t, engine.Config{Limits: engine.Limits{MaxExpressionSteps: 1000}})
	r.Check(r.PinClock(r.Context(), time.Date(2031, 1, 1, 0, 0, 0, 0, time.UTC)))
	result := et.Must(r.EvaluateExpression(r.Context(), "=now().year + x", r.Variables(`{"x": 0.1}`)))(t)
	et.Equal(t, "value", string(result.Value), "2031.1")
	result = et.Must(r.EvaluateExpression(r.Context(), "absent + 1", nil))(t)
	et.Equal(t, "the warning names the variable", strings.Contains(fmt.Sprint(result.Warnings), "absent"), true)
	for _, source := range []string{"1 +", "for i in 1..100000 return i * i"} {
		_, err := r.EvaluateExpression(r.Context(), source, nil)
		et.Equal(t, source, engine.CodeOf(err), engine.InvalidArgument)
	}
}
