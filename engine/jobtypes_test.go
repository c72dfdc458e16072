package engine_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
	"github.com/belay-bpmn/belay/internal/testkit/pgtest"
)

// outage is an engine with a pinned clock, and a process whose one task has the job type "call".
type outage struct {
	*et.Rig
	jobType string
}

func newOutage(r *et.Rig, instances int, settings api.JobSettings, policy ...string) outage {
	o := outage{r, "call"}
	r.Check(r.PinClock(r.Context(), time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)))
	properties := ""
	for i := 0; i < len(policy); i += 2 {
		properties += fmt.Sprintf(`<zeebe:property name=%q value=%q/>`, policy[i], policy[i+1])
	}
	r.MustDeploy(et.Process("p", et.Task("call", "<zeebe:properties>"+properties+"</zeebe:properties>")))
	o.set("", settings)
	for range instances {
		r.MustStart("p", nil)
	}
	return o
}

func (o outage) set(host string, settings api.JobSettings) {
	o.Check(o.SetJobSettings(o.Context(), o.jobType, host, settings))
}

func (o outage) advance(by time.Duration) {
	o.Check(o.PinClock(o.Context(), et.Must(o.Now(o.Context()))(o.T).Add(by)))
}

// take locks all jobs that are handed out now, and expects so many.
func (o outage) take(want int) []*engine.ActivatedJob {
	o.T.Helper()
	jobs := o.Ready(o.jobType)
	et.Equal(o.T, "jobs handed out", len(jobs), want)
	return jobs
}

func (o outage) fail(jobs ...*engine.ActivatedJob) {
	for _, job := range jobs {
		o.Check(o.Do(o.Context(), engine.FailJob{Job: job.Key, Retries: job.Retries - 1}))
	}
}

func (o outage) expectEvents(kind api.EntryType, want int) {
	o.T.Helper()
	et.Equal(o.T, string(kind), len(eventsOf(o.Rig, kind)), want)
}

func (o outage) state(host string) api.JobType {
	return et.Must(o.JobType(o.Context(), o.jobType, host))(o.T)
}

var breaker = api.JobSettings{BreakAfter: 3, BreakForMillis: 60_000}

func TestABreakerRidesOutAnOutage(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		o := newOutage(r, 45, breaker)
		o.fail(o.take(45)...)
		o.take(0)
		o.expectEvents(api.BreakerOpened, 1)
		state := o.state("")
		et.Equal(t, "the type", fmt.Sprintln(state.Breaker, state.Backlog, state.Workers, state.FailureRate()), "open 45 1 100\n")

		r.Reopen()
		o.take(0)
		tried := map[engine.Key]bool{}
		for range 5 {
			o.advance(time.Minute)
			trial := o.take(1)[0]
			et.Equal(t, "the retries of a job that failed while it was open", trial.Retries, 3)
			tried[trial.Key] = true
			o.fail(trial)
			o.take(0)
		}
		et.Equal(t, "different jobs tried", len(tried), 5)

		o.advance(time.Minute)
		r.Complete(o.take(1)...)
		o.expectEvents(api.BreakerClosed, 1)
		for _, want := range []int{10, 20, 14} {
			et.Equal(t, "the breaker", o.state("").Breaker, api.BreakerIsRecovering)
			r.Complete(o.take(want)...)
			o.advance(time.Second)
		}
		o.expectEvents(api.IncidentCreated, 0)
	})
}

func TestOneBadJobEndsInItsIncident(t *testing.T) {
	o := newOutage(et.Open(t, engine.Config{}), 1, breaker)
	for range 3 {
		o.fail(o.take(1)...)
	}
	o.take(0) // it may be the first to meet an outage
	o.advance(time.Minute)
	o.fail(o.take(1)...)
	o.expectEvents(api.IncidentCreated, 1)

	o.MustStart("p", nil)
	for range 3 {
		bad := o.take(1)
		o.MustStart("p", nil)
		o.Complete(o.take(1)...)
		o.fail(bad...)
	}
	o.expectEvents(api.IncidentCreated, 2)
	o.expectEvents(api.BreakerOpened, 0)
}

func TestWhatABreakerTakesForAFailure(t *testing.T) {
	o := newOutage(et.Open(t, engine.Config{}), 8, breaker, "belay.timeout", "PT1M")
	jobs := o.take(8)
	o.fail(jobs[:2]...)
	o.Check(o.Do(o.Context(), engine.ThrowError{Job: jobs[2].Key, Code: "declined"}))
	o.fail(jobs[3:5]...)
	o.expectEvents(api.BreakerOpened, 0)
	o.advance(time.Minute)
	o.expectEvents(api.BreakerOpened, 1)

	o.advance(time.Minute)
	o.Check(o.Do(o.Context(), engine.FailJob{Job: o.take(1)[0].Key, Retries: 0}))
	o.expectEvents(api.IncidentCreated, 2) // the error that nothing catches, and the worker that gave up
	o.set("", api.JobSettings{})
	o.expectEvents(api.BreakerClosed, 1)
	o.take(6)
}

func TestLimitsHoldAcrossNodes(t *testing.T) {
	t.Parallel()
	config := engine.Config{Database: pgtest.Database(t)}
	a, b := newOutage(et.Open(t, config), 20, api.JobSettings{Paused: true}), outage{et.Open(t, config), "call"}
	b.take(0)
	a.set("", api.JobSettings{})
	held := []*engine.ActivatedJob{b.Take("call"), b.Take("call")}
	a.set("", api.JobSettings{MaxActive: 3})
	held = append(held, a.take(1)...)
	b.take(0)
	a.Complete(held[0])
	b.Check(b.Do(b.Context(), engine.Cancel{Instance: held[1].Root}))
	b.take(2)
	a.take(0)
	a.advance(time.Hour) // their locks run out
	a.take(3)

	b.set("", api.JobSettings{PerSecond: 4})
	a.Take("call")
	a.advance(600 * time.Millisecond)
	b.take(3)
	a.advance(399 * time.Millisecond)
	a.take(0)
	a.advance(time.Millisecond)
	a.take(1)
}

func TestAWaitingWorkerGetsWhatAHoldLetsGo(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		o := newOutage(r, 6, api.JobSettings{MaxActive: 1, BreakAfter: 2, BreakForMillis: 20})
		r.Check(r.ResetClock(r.Context()))
		calls, done := 0, make(chan struct{}, 6)
		et.Must(engine.Handle(r.Engine, engine.HandlerConfig{Type: "call"}, func(context.Context, struct{}) (none struct{}, _ error) {
			if calls++; calls <= 8 {
				return none, errors.New("the service is down")
			}
			done <- none
			return none, nil
		}))(t)
		for range 6 {
			select {
			case <-done:
			case <-r.Context().Done():
				t.Fatalf("jobs are left: %+v", o.state(""))
			}
		}
		o.expectEvents(api.IncidentCreated, 0)
	})
}

func TestPickupDoesNotCountAHold(t *testing.T) {
	o := newOutage(et.Open(t, engine.Config{}), 0, api.JobSettings{Paused: true}, "belay.pickup", "PT10M")
	instance := o.MustStart("p", nil)
	o.advance(19 * time.Minute)
	o.advance(9 * time.Minute)
	et.Equal(t, "why it waits", et.Must(o.Position(o.Context(), instance, 0))(t).Tokens[1].Job.Held, `the job type "call" is paused`)
	o.set("", api.JobSettings{})
	o.advance(9 * time.Minute)
	o.expectEvents(api.IncidentCreated, 0)
	o.advance(time.Minute)
	o.expectEvents(api.IncidentCreated, 1)
}

func TestADeadlineGoesOnDuringAHold(t *testing.T) {
	o := newOutage(et.Open(t, engine.Config{}), 1, api.JobSettings{Paused: true}, "belay.deadline", "PT10M")
	o.advance(10 * time.Minute)
	o.expectEvents(api.IncidentCreated, 1)
}

func TestAConnectorsJobThatIsPutOffHasNotFailed(t *testing.T) {
	for _, jobType := range []string{bpmn.RESTConnector, bpmn.MessageConnector} {
		r := et.Open(t, engine.Config{})
		o := newOutage(r, 0, api.JobSettings{})
		o.jobType = jobType
		call := et.Task("call", `<zeebe:properties><zeebe:property name="belay.retry.delay" value="PT1S"/><zeebe:property name="belay.retry.factor" value="10"/></zeebe:properties>`)
		call.XML = strings.Replace(call.XML, `type="call"`, `type="`+jobType+`"`, 1)
		r.MustDeploy(et.Process("connector", call))
		o.set("", breaker)
		for range 4 {
			r.MustStart("connector", nil)
		}
		for _, job := range o.take(4) {
			r.Check(r.Do(r.Context(), engine.FailJob{Job: job.Key, Retries: job.Retries, Backoff: time.Second}))
		}
		o.expectEvents(api.BreakerOpened, 0)
		o.advance(time.Second)
		o.fail(o.take(4)[0])
		o.advance(2 * time.Second) // the first delay, and not the second
		o.take(1)
	}
}

func TestTheRESTConnectorHasSettingsByHost(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		o := newOutage(r, 0, api.JobSettings{})
		o.jobType = bpmn.RESTConnector
		call := et.Task("call", `<zeebe:ioMapping><zeebe:input source="=address" target="url"/><zeebe:input source="GET" target="method"/></zeebe:ioMapping>`)
		call.XML = strings.Replace(call.XML, `type="call"`, `type="`+bpmn.RESTConnector+`"`, 1)
		r.MustDeploy(et.Process("rest", call))
		start := func(n int, address string) {
			for range n {
				r.MustStart("rest", r.Variables(`{"address":%q}`, address))
			}
		}
		o.set("", breaker)
		o.set("https://Slow.example/", api.JobSettings{MaxActive: 1})
		start(40, "https://me:secret@down.example:443/a?b")
		for _, putOff := range o.take(40) {
			r.Check(r.Do(r.Context(), engine.FailJob{Job: putOff.Key, Retries: putOff.Retries}))
		}
		o.fail(o.take(40)...)
		et.Equal(t, "the host that is down", eventsOf(r, api.BreakerOpened)[0].Target, "down.example")
		start(3, "https://slow.example/a")
		start(5, "http://up.example")
		r.Complete(o.take(6)...)
		et.Equal(t, "its backlog", o.state("down.example").Backlog, 40)
		et.Equal(t, "findings", fmt.Sprint(et.Must(engine.Verify(r.Context(), r.Config))(t).Findings), "[]")

		r.Reopen()
		o.set("down.example", api.JobSettings{Paused: true})
		o.advance(time.Minute)
		moved := o.take(1)[0] // whose place at its old host must be freed
		r.Check(r.Do(r.Context(), engine.FailJob{Job: moved.Key, Retries: 1, Variables: r.Variables(`{"url":"http://up.example"}`)}))
		r.Complete(o.take(2)...)
		o.set("down.example", api.JobSettings{})
		o.fail(o.take(1)...)
		o.advance(time.Minute)
		r.Complete(o.take(1)...)
		r.Complete(o.take(10)...)
		o.set("", api.JobSettings{})
		r.Complete(o.take(29)...)
		et.Equal(t, "the backlog", o.state("").Backlog, 0)
	})
}
