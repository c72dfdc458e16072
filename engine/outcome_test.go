package engine_test

import (
	"testing"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

// endings has a branch that ends at once, a reminder that interrupts nothing, and a handler for an error.
func endings() engine.Resource {
	return et.Process("endings", et.Step{ID: "fork", XML: `<parallelGateway id="fork"/><endEvent id="early"/>` + et.Flow("fork", "early") +
		`<subProcess id="reminder" triggeredByEvent="true"><startEvent id="late" isInterrupting="false"><timerEventDefinition><timeDuration>PT0S</timeDuration>` +
		`</timerEventDefinition></startEvent><endEvent id="reminded"/>` + et.Flow("late", "reminded") + `</subProcess>` +
		`<subProcess id="handler" triggeredByEvent="true"><startEvent id="caught"><errorEventDefinition/></startEvent>` +
		`<endEvent id="refused" name="Order refused"/>` + et.Flow("caught", "refused") + `</subProcess>`}, et.Task("work"))
}

func TestAnInstanceHasTheEndEventThatEndedItAsItsOutcome(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		r.MustDeploy(endings())
		outcome := func(key engine.Key) string {
			found := et.Must(r.ProcessInstance(t.Context(), key))(t)
			return found.State + "/" + found.Outcome + "/" + found.OutcomeName
		}
		done := r.MustStart("endings", nil)
		et.Equal(t, "while it runs", outcome(done), "ACTIVE//")
		r.Complete(r.Ready("work")...)
		et.Equal(t, "after the last branch", outcome(done), "COMPLETED/end/")

		refused := r.MustStart("endings", nil)
		r.Check(r.Do(t.Context(), api.ThrowError{Job: r.Take("work").Key, Code: "no"}))
		et.Equal(t, "after the handler", outcome(refused), "COMPLETED/refused/Order refused")

		canceled := r.MustStart("endings", nil)
		r.Check(r.Do(t.Context(), api.Cancel{Instance: canceled}))
		et.Equal(t, "after a cancellation", outcome(canceled), "TERMINATED//")

		found := searched(t, r.SearchProcessInstances, `{"filter": {"outcome": "refused"}}`)
		et.Equal(t, "the instances with an outcome", found.Total, 1)
		et.Equal(t, "the first of them", found.Items[0].Key, refused)
	})
}
