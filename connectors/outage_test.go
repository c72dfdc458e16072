package connectors

import (
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

func TestABreakerHoldsOnlyTheCallsToAHostThatIsDown(t *testing.T) {
	r := newRig(t)
	var isBack atomic.Bool
	up := serve(t, func(http.ResponseWriter, *http.Request) {})
	down := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		if !isBack.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	r.Check(r.SetJobSettings(r.Context(), bpmn.RESTConnector, "", api.JobSettings{BreakAfter: 2, BreakForMillis: 100}))
	r.MustDeploy(et.Process("p", connectorTask(bpmn.RESTConnector, 3, settings{"method GET", "url =address"})))
	var held []engine.Key
	for range 5 {
		held = append(held, r.MustStart("p", r.Variables(`{"address":%q}`, down)))
	}
	r.until(func() bool {
		return et.Must(r.JobType(r.Context(), bpmn.RESTConnector, down))(t).Breaker == api.BreakerIsOpen
	})
	r.Result(r.MustStart("p", r.Variables(`{"address":%q}`, up)))
	isBack.Store(true)
	for _, instance := range held {
		r.Result(instance)
	}
	et.Equal(t, "incidents", len(r.Stats(r.Context()).Incidents), 0)
}
