package connectors

import (
	"testing"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

func messageTask(s ...string) et.Step { return connectorTask(bpmn.MessageConnector, 1, s) }

func TestSendingMessages(t *testing.T) {
	r := newRig(t)
	r.MustDeploy(et.Process("receiver", et.Message("wait", "paid")))
	send := settings{"messageName paid", "correlationKey =7", `variables ={note: "{{secrets.KEY}}"}`, "#resultExpression ={to: processInstanceKey}"}
	contains(t, r.run(messageTask(append(send, "correlationType.type correlate")...), "{}"), "incident: nothing waits")
	et.Equal(t, "publishing", r.run(messageTask(append(send, "correlationType.type publish", "correlationType.timeToLive PT1M")...), "{}"), `{"to":null}`)
	contains(t, r.Result(r.MustStart("receiver", r.Variables(`{"key":"7"}`))), `"note":"{{secrets.KEY}}"`)
	waiting := r.MustStart("receiver", r.Variables(`{"key":"7"}`))
	et.Equal(t, "correlating", r.run(messageTask(append(send, "correlationType.type correlate")...), "{}"), string(r.Variables(`{"to":%d}`, waiting).JSON()))
}

func TestAJobThatRunsTwiceSendsOnce(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, e *et.Rig) {
		r := on(e, Config{})
		r.MustDeploy(et.Process("receiver", et.Message("start", "go")))
		// The first attempt fails after it has sent the message.
		r.MustDeploy(et.Process("p", connectorTask(bpmn.MessageConnector, 2, settings{
			"messageName go", "correlationType.timeToLive PT0S", `#errorExpression =if job.retries = 2 then jobError("lost", {}, 1, @"PT1H") else null`,
		})))
		instance := r.MustStart("p", nil)
		r.until(func() bool { return r.task(instance).Job.Retries == 1 })
		r.Reopen()
		r.startConnectors()
		r.Check(r.PinClock(r.Context(), time.Now().Add(2*time.Hour)))
		r.Result(instance)
		et.Equal(t, "instances started", r.count("receiver"), 1)
	})
}

func (r *rig) count(process string) int {
	return len(et.Must(r.SearchProcessInstances(r.Context(), engine.Query{Filter: engine.Filter{api.Equal("processDefinitionId", process)}}))(r.T).Items)
}
