package console_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/server/internal/servertest"
)

func TestEditAndRetryChangesOnlyWhatWasEdited(t *testing.T) {
	s := open(t)
	s.Deploy(t, "pay", "charge")
	key := s.start("pay", `{"card":"old","n":1}`)
	s.fail("charge", "declined")
	page := s.get("/instances/", key)
	retry := func(card string) response {
		return s.post(page, "do", "retry", "subject", page.field("subject"), "reason", "new card",
			"name", "card", "value", card, "was", api.Digest([]byte(`"old"`)), "name", "n", "value", "1", "was", api.Digest([]byte("1")), "name", "", "value", "", "was", "")
	}
	refused := retry("no quotes").status(http.StatusBadRequest).shows("the value of card is not JSON", "no quotes")
	servertest.Equal(t, "the reason", refused.field("reason"), "new card")

	s.post(page, "do", "save", "subject", key, "name", "n", "value", "2", "was", api.Digest([]byte("1"))).shows("The variables are saved")
	retry(`"new"`).shows("was retried", "worker applied retry", "new card").lacks("Incident at")
	servertest.Contains(t, string(s.take("charge", 1)[0].Variables.JSON()), `"card":"new"`, `"n":2`)
	retry(`"new"`).status(http.StatusConflict).shows("resolved meanwhile")
}

func TestADecisionFailsAgainUntilItIsCorrected(t *testing.T) {
	s := open(t)
	decision := func(logic string) engine.Resource {
		return engine.Resource{Name: "fee.dmn", Content: fmt.Appendf(nil, `<definitions xmlns="https://www.omg.org/spec/DMN/20191111/MODEL/" id="fees" name="Fees" namespace="urn:test">`+
			`<decision id="fee" name="Fee"><literalExpression><text>%s</text></literalExpression></decision></definitions>`, logic)}
	}
	s.upload(decision("assert(1, false)")).shows("The files are deployed")
	s.Deploy(t, "pay", `<businessRuleTask id="rate"><extensionElements><zeebe:calledDecision decisionId="fee" resultVariable="fee"/></extensionElements></businessRuleTask>`)
	page := s.get("/instances/", s.start("pay", "")).shows("deploy a corrected one")
	page = s.post(page, "do", "retry", "subject", page.field("subject")).shows("has failed again", "Incident at")
	page = s.post(s.get(page.link("Other actions")), "do", "apply", "action", "retry").shows("has failed again")

	s.upload(decision("5")).shows("The files are deployed")
	s.post(page, "do", "retry", "subject", page.field("subject")).shows("Fee gave 5").lacks("has failed again", "Incident at")
}

func TestEachOfferedInterventionIsAccepted(t *testing.T) {
	s := open(t)
	s.deployExample("claim-handling")
	for _, action := range []string{"retry", "restart", "reoffer", "reallocate", "complete", "throw", "fail", "suspend", "compensate", "terminate"} {
		key := s.start("claim-handling", "")
		element := s.fail("verify-policy", "down").Element
		page := s.get("/elements/", element, "/repair?action=", action).lacks("Continue", "Raise an incident")
		servertest.Equal(t, "the chosen action", page.field("action"), action)
		fields := []any{"do", "apply", "action", action, "assignee", "other", "reason", "because"}
		if action == "throw" {
			fields = append(fields, "errorCode", page.match(`<option value="([^"]+)"`))
		}
		s.post(page, fields...).shows("worker applied "+action, "because")
		_ = s.Engine.Do(t.Context(), engine.Cancel{Instance: key}) // some actions have ended it already
	}
}

func TestOnlyWhatAppliesIsOffered(t *testing.T) {
	s := open(t)
	s.Deploy(t, "pay", "charge")
	key := s.start("pay", "")
	element := s.get(s.get("/instances/", key).link("Actions")).shows("Offer again", "Report a failure").lacks("Retry", "Restart", "Throw")
	s.post(element, "do", "apply", "action", "restart").status(http.StatusConflict).shows("nobody has taken the work")
	s.post(element, "do", "apply", "action", "retry").status(http.StatusConflict).shows("Retry does not apply now").lacks("It applies to")
	s.post(element, "do", "apply", "action", "report", "reason", "bank is down").shows("Incident at charge", "bank is down")
	s.post(s.get(element.Request.URL.Path).shows("Continue"), "do", "apply", "action", "continue").lacks("Incident at")

	whole := s.get("/instances/", key, "/repair").shows("Suspend", "Terminate").lacks("Resume", "Complete")
	s.post(whole, "do", "apply", "action", "suspend").shows("Suspended")
	s.post(s.get("/instances/", key, "/repair").shows("Resume"), "do", "apply", "action", "resume").shows("Running")
}

func TestAGroupIsCountedConfirmedAndFollowed(t *testing.T) {
	s := open(t)
	s.Deploy(t, "pay", "charge")
	for _, message := range []string{"down", "down", "down", "other"} {
		s.start("pay", "")
		s.fail("charge", message)
	}
	apply := func(page response, fields ...any) response {
		done := s.post(page, append(fields, "do", "apply", "action", page.field("action"), "counted", page.field("counted"))...)
		s.check(s.Engine.Settle(t.Context()))
		return done
	}
	page := s.get(s.get("/").link("Repair all")).shows("3 incidents", "Retry all 3")
	apply(page, "variables", "{broken").status(http.StatusBadRequest).shows("{broken", "3 incidents")
	batch := s.get(apply(page, "variables", `{"fixed":true}`).Request.URL.Path).shows("3 of 3 done", "Applied 3")
	s.post(batch, "do", "cancel").status(http.StatusConflict)
	s.get("/").shows("other").lacks("down")
	s.get(page.Request.URL.RequestURI()).shows("Nothing is left")

	s.get(apply(s.get("/repair?process=pay&element=charge&action=restart").shows("4 elements")).Request.URL.Path).shows("4 of 4 done")
	apply(s.get("/repair?process=pay&action=terminate").shows("4 instances", "cannot be taken back"))
	s.get("/").shows("Terminated 4")
	s.get("/batches").shows("Retry", "Terminate")
}
