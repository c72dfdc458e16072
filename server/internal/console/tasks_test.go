package console_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/server/internal/servertest"
)

func TestATaskIsClaimedStartedAndCompletedByItsForm(t *testing.T) {
	s := open(t)
	s.deployExample("loan-approval")
	start := s.get("/processes/loan-approval/start")
	s.post(start, "do", "start", "variables", "[1]").status(http.StatusBadRequest).shows("[1]")
	s.post(start, "do", "start", "businessId", "L-1", "variables", `{"applicant":"Kim","amount":25000,"creditScore":640}`).shows("has started", "Rule 5 matched", "640")
	s.get("/find?q=L-1").shows("which nobody has claimed")

	task := s.get(s.get("/tasks?show=unclaimed").link("Review loan"))
	servertest.Equal(t, "the applicant", task.field("field-2"), "Kim")
	s.post(task, "do", "claim", "assignee", "lee").shows("Claimed", "lee")
	s.post(task, "do", "claim", "assignee", "sam").status(http.StatusConflict)
	s.get("/repair?assignee=lee").shows("Reallocate", "1 element")
	s.post(task, "do", "release").shows("Unclaimed")
	s.post(task, "do", "claim", "assignee", "sam")
	s.post(task, "do", "begin").shows("Started")

	complete := func(amount string) response {
		return s.post(task, "do", "complete", "field-2", "Kim L", "field-3", amount, "field-4", "60", "field-5", "2030-01-31", "field-6", "true")
	}
	servertest.Equal(t, "what was typed", complete("5").status(http.StatusBadRequest).shows("Amount must be at least 100").field("field-2"), "Kim L")
	complete("20000.10").shows("The task is completed")
	servertest.Contains(t, string(s.take("pay-out-loan", 1)[0].Variables.JSON()), `"amount":20000.10`, `"term":"60"`, `"approved":true`, `"firstRepayment":"2030-01-31"`)
	s.get("/tasks?show=completed").shows("Review loan")
}

func TestEmbeddedFormsAreDrawn(t *testing.T) {
	s := open(t)
	const form = `<zeebe:formDefinition formKey="camunda-forms:bpmn:f"/>`
	s.upload(engine.Resource{Name: "p.bpmn", Content: []byte(`<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:zeebe="http://camunda.org/schema/zeebe/1.0">
		<process id="p" isExecutable="true">
		<extensionElements><zeebe:userTaskForm id="f">{"components":[{"type":"textfield","key":"city","label":"Destination"}]}</zeebe:userTaskForm></extensionElements>
		<startEvent id="start"><extensionElements>` + form + `</extensionElements></startEvent>
		<userTask id="ask"><extensionElements><zeebe:userTask/>` + form + `</extensionElements></userTask>
		<userTask id="confirm"><extensionElements><zeebe:userTask/><zeebe:formDefinition formKey="app:confirm"/></extensionElements></userTask>
		<sequenceFlow id="a" sourceRef="start" targetRef="ask"/><sequenceFlow id="b" sourceRef="ask" targetRef="confirm"/>
		</process></definitions>`)}).status(http.StatusOK)
	s.post(s.get("/processes/p/start").shows("Destination"), "do", "start", "field-0", "Oslo").status(http.StatusOK)
	task := s.get(s.get("/tasks").link("ask")).shows("Destination")
	servertest.Equal(t, "the city", task.field("field-0"), "Oslo")
	s.post(task, "do", "complete", "field-0", "Bergen").status(http.StatusOK)
	s.get(s.get("/tasks").link("confirm")).shows("holds no form with the key app:confirm", `"Bergen"`)
}

func TestAFieldThatCannotBeDrawnSaysSo(t *testing.T) {
	s := open(t)
	s.upload(
		engine.Resource{Name: "f.form", Content: []byte(`{"id":"f","components":[{"type":"filepicker","key":"scan","label":"Scan"},{"type":"checkbox","key":"ok"}]}`)},
		engine.Resource{Name: "p.bpmn", Content: servertest.Diagram("p", `<userTask id="ask"><extensionElements><zeebe:userTask/><zeebe:formDefinition formId="f"/></extensionElements></userTask>`)},
	).status(http.StatusOK)
	key := s.start("p", "")
	task := s.get(s.get("/tasks").link("ask")).shows("Scan cannot be drawn here", "Give scan in the JSON")
	s.post(task, "do", "complete", "variables", `{"scan":"a.pdf"}`).status(http.StatusOK)
	s.get(fmt.Sprint("/instances/", key)).shows("Completed", `scan "a.pdf"`, "ok false")
}
