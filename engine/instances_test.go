package engine_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/engine"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

func TestAnIdempotencyKeyStartsOneInstanceForADay(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		r.MustDeploy(et.Process("p", et.Task("a")))
		start := time.Unix(1000, 0)
		r.Check(r.PinClock(t.Context(), start))
		n := engine.NewInstance{ProcessID: "p", IdempotencyKey: "order 7", Variables: r.Variables(`{"big":9007199254740993}`)}
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		defer cancel()
		_, err := r.Run(ctx, n)
		et.Equal(t, "code for a caller who gave up", engine.CodeOf(err), engine.DeadlineExceeded)
		first := et.Must(r.Start(t.Context(), n))(t)
		jobs := r.Ready("a")
		et.Equal(t, "instances", len(jobs), 1)
		r.Complete(jobs...)
		r.Reopen()
		result := et.Must(r.Run(r.Context(), n))(t)
		et.Equal(t, "instance", result.Instance, first)
		et.Equal(t, "result", string(result.Variables.JSON()), `{"big":9007199254740993}`)
		r.Check(r.PinClock(t.Context(), start.Add(25*time.Hour)))
		if et.Must(r.Start(t.Context(), n))(t) == first {
			t.Fatal("the key is still in force after a day")
		}
	})
}

func TestAwaitSaysThatAnInstanceWasTerminatedOrIsUnknown(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		r.MustDeploy(et.Process("p", et.Task("a", `<zeebe:properties><zeebe:property name="belay.onFailure" value="terminate"/></zeebe:properties>`)))
		instance := r.MustStart("p", nil)
		r.Check(r.Do(t.Context(), engine.FailJob{Job: r.Take("a").Key, Message: "card declined"}))
		if _, err := r.Await(r.Context(), instance); engine.CodeOf(err) != engine.InvalidState || !strings.Contains(err.Error(), "card declined") {
			t.Fatalf("got %v", err)
		}
		for _, key := range []engine.Key{0, -5, instance + 1, 999_999_000} {
			_, err := r.Await(r.Context(), key)
			et.Equal(t, "code of Await", engine.CodeOf(err), engine.NotFound)
			et.Equal(t, "code of Cancel", engine.CodeOf(r.Do(t.Context(), engine.Cancel{Instance: key})), engine.NotFound)
		}
	})
}

func TestTimersFireByTheRealClockAfterARestart(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		r.MustDeploy(et.Process("p", et.Timer("wait", "PT0.2S")), et.Process("q", et.Timer("start", "R2/PT0.1S"), et.Task("a")))
		before := time.Now().Truncate(time.Millisecond)
		instance := r.MustStart("p", nil)
		r.Reopen()
		if r.Result(instance); time.Since(before) < 199*time.Millisecond {
			t.Fatal("the timer fired early")
		}
		r.Complete(r.Take("a"), r.Take("a"))
		et.Equal(t, "anything still due", !et.Must(r.NextDue(t.Context()))(t).IsZero(), false)
	})
}

func TestOnlyAControlledClockCanBePinned(t *testing.T) {
	e := et.Must(engine.Open(t.Context(), engine.Config{}))(t)
	defer e.Close()
	et.Equal(t, "code", engine.CodeOf(e.PinClock(t.Context(), time.Now())), engine.InvalidState)
}

func TestARunawayLoopGetsAnIncidentWhileOthersMove(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		loop := et.Step{ID: "again", XML: `<exclusiveGateway id="again" default="again-end"/>`,
			Beside: `<sequenceFlow id="back" sourceRef="again" targetRef="spin"><conditionExpression>=true</conditionExpression></sequenceFlow>`}
		r.Config.Limits.MaxHops = 10_000
		r.Reopen()
		r.MustDeploy(et.Process("runaway", et.Step{ID: "spin", XML: `<task id="spin"/>`}, loop), et.Process("p"))
		runaway := r.MustStart("runaway", nil)
		et.Must(r.Run(r.Context(), engine.NewInstance{ProcessID: "p"}))(t)
		r.Reopen()
		r.Check(r.Settle(r.Context()))
		if incident := et.Must(r.Position(t.Context(), runaway, 9))(t).Tokens[1].Incident; incident == nil || !strings.Contains(incident.Message, "MaxHops") {
			t.Fatalf("incident: %+v", incident)
		}
	})
}

func TestInstancesSurviveACacheThatHoldsAlmostNone(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		r.Config.Limits.CacheBytes = 1
		r.Reopen()
		r.MustDeploy(et.Process("p", et.Task("a"), et.Message("wait", "m"), et.Task("b")))
		var instances []engine.Key
		for n := range 20 {
			instances = append(instances, r.MustStart("p", r.Variables(`{"key":%d}`, n%2)))
		}
		r.Complete(r.Ready("a")...)
		for n := range instances {
			et.Must(r.Correlate(t.Context(), engine.Message{Name: "m", CorrelationKey: []string{"0", "1"}[n%2]}))(t)
		}
		r.Complete(r.Ready("b")...)
		for _, instance := range instances {
			r.Result(instance)
		}
	})
}

func TestSettingATasksVariablesWaitsForItsListener(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		r.MustDeploy(et.Process("p", et.Step{ID: "u", XML: `<userTask id="u"><extensionElements><zeebe:userTask/>` +
			`<zeebe:taskListeners><zeebe:taskListener eventType="updating" type="listen"/></zeebe:taskListeners></extensionElements></userTask>`}))
		element := et.Must(r.Position(t.Context(), r.MustStart("p", nil), 9))(t).Tokens[1].Key
		variables := engine.Variables{{Name: "n", JSON: []byte("1")}}
		ctx, outcome := r.Context(), make(chan error)
		for _, denied := range []bool{true, false} {
			go func() { outcome <- r.Do(ctx, engine.SetVariables{Element: element, Variables: variables}) }()
			r.Check(r.Do(ctx, engine.CompleteJob{Job: r.Take("listen").Key, Denied: denied, DeniedReason: "too low"}))
			if err := <-outcome; (err != nil) != denied || denied && !strings.Contains(err.Error(), "too low") {
				t.Fatalf("denied is %v, and the outcome: %v", denied, err)
			}
		}
	})
}

func TestAChangeToAUserTaskWaitsForItsListener(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		r.MustDeploy(et.Process("p", et.Step{ID: "u", XML: `<userTask id="u"><extensionElements><zeebe:userTask/>` +
			`<zeebe:taskListeners><zeebe:taskListener eventType="completing" type="listen"/></zeebe:taskListeners></extensionElements></userTask>`}))
		instance := r.MustStart("p", nil)
		task := et.Must(r.Position(t.Context(), instance, 9))(t).Tokens[1].Task.Key
		ctx, outcome := r.Context(), make(chan error)
		for _, denied := range []bool{true, false} {
			go func() { outcome <- r.Do(ctx, engine.CompleteTask{Task: task}) }()
			r.Check(r.Do(ctx, engine.CompleteJob{Job: r.Take("listen").Key, Denied: denied, DeniedReason: "not yet"}))
			if err := <-outcome; (err != nil) != denied || denied && !strings.Contains(err.Error(), "not yet") {
				t.Fatalf("denied is %v, and the outcome: %v", denied, err)
			}
		}
		r.Result(instance)
	})
}
