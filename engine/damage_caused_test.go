package engine_test

import (
	"context"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/seam"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

// These tests are about damage that healthy work runs into.

const damageFile = `UPDATE belay_file SET content = $1 WHERE key = (SELECT file FROM belay_definition WHERE id = 'damaged')`

// onEachQuietStore gives a test a context that ends, since a loop that is stuck answers nobody.
func onEachQuietStore(t *testing.T, test func(ctx context.Context, t *testing.T, r *et.Rig)) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		r.Config.Logger = slog.New(slog.DiscardHandler)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		test(ctx, t, r)
	})
}

func panicAt(r *et.Rig, statement string) {
	withSeams(r, seam.Set{Statement: func(s seam.Statement) error {
		if strings.Contains(s.SQL, statement) {
			panic("planted")
		}
		return nil
	}})
}

func throwSignal(name string) et.Step {
	step := et.Signal("throw", name)
	step.XML = strings.ReplaceAll(step.XML, "Catch", "Throw")
	return step
}

func wantSetAside(ctx context.Context, r *et.Rig, cause string) {
	r.T.Helper()
	r.Check(r.Settle(ctx))
	var texts []string
	for _, event := range et.Must(r.Events(ctx, 0, 0))(r.T) {
		if event.Type == api.WorkSetAside {
			texts = append(texts, event.Text)
		}
	}
	if len(texts) != 1 || !strings.Contains(texts[0], cause) {
		r.T.Errorf("what is set aside: %q", texts)
	}
}

func TestASignalPassesAStartEventThatCannotBeRead(t *testing.T) {
	onEachQuietStore(t, func(ctx context.Context, t *testing.T, r *et.Rig) {
		r.MustDeploy(et.Process("damaged", et.Signal("start", "go")), et.Process("healthy", et.Signal("start", "go"), et.Task("work")),
			et.Process("thrower", et.Timer("wait", "PT1H"), throwSignal("go")), et.Process("catcher", et.Signal("wait", "go")))
		damage(r, damageFile)
		thrower, catcher := r.MustStart("thrower", nil), r.MustStart("catcher", nil)
		r.Check(r.PinClock(ctx, time.Now().Add(2*time.Hour)))
		wantSetAside(ctx, r, `cannot start the process "damaged"`)
		et.Equal(t, "the results", r.Result(thrower)+r.Result(catcher), "{}{}")
		et.Equal(t, "the jobs of the healthy process", len(r.Ready("work")), 1)

		r.MustDeploy(et.Process("damaged", et.Signal("start", "go"), et.Task("late")))
		r.Reopen()
		r.Check(r.Settle(ctx))
		et.Equal(t, "the jobs after the repair", len(r.Ready("late")), 1)
		et.Equal(t, "further jobs of the healthy process", len(r.Ready("work")), 0)
	})
}

func TestDeployingADamagedFileAgainRepairsIt(t *testing.T) {
	for name, statement := range map[string]string{"garbled": damageFile, "lost": `DELETE FROM belay_file WHERE content <> $1`} {
		t.Run(name, func(t *testing.T) {
			onEachQuietStore(t, func(ctx context.Context, t *testing.T, r *et.Rig) {
				files := []engine.Resource{et.Process("healthy"), et.Process("damaged", et.Task("work"))}
				before := et.Must(r.Deploy(ctx, files...))(t).Definitions[1]
				r.MustStart("damaged", nil)
				damage(r, statement)
				_, err := r.Start(ctx, engine.NewInstance{ProcessID: "damaged"})
				wantFailure(t, err, "no longer holds")

				et.Equal(t, "the definition", et.Must(r.Deploy(ctx, files...))(t).Definitions[1].Key, before.Key)
				r.MustStart("damaged", nil)
				r.Reopen()
				et.Equal(t, "the jobs of the old instance and the new", len(r.Ready("work")), 2)
			})
		})
	}
}

func TestAPanicInWhatATimerCausesStopsNoTimer(t *testing.T) {
	onEachQuietStore(t, func(ctx context.Context, t *testing.T, r *et.Rig) {
		r.MustDeploy(et.Process("thrower", et.Timer("wait", "PT1H"), throwSignal("go")))
		panicAt(r, "coalesce(since, 0) FROM belay_subscription")
		thrower := r.MustStart("thrower", nil)
		r.Check(r.PinClock(ctx, time.Now().Add(2*time.Hour)))
		wantSetAside(ctx, r, "planted")
		et.Equal(t, "the result behind the timer", r.Result(thrower), "{}")
	})
}

func TestAFailureGetsItsIncidentAlthoughItsHandlerCannotBeRead(t *testing.T) {
	onEachQuietStore(t, func(ctx context.Context, t *testing.T, r *et.Rig) {
		r.Config.DefaultHandler = "damaged"
		r.MustDeploy(et.Process("damaged"), et.Process("failing", et.Timer("wait", "PT1H"), et.Timer("fail", "=missing")))
		damage(r, damageFile)
		instance := r.MustStart("failing", nil)
		r.Check(r.PinClock(ctx, time.Now().Add(2*time.Hour)))
		r.Check(r.Settle(ctx))
		et.Equal(t, "whether it has an incident", et.Must(r.ProcessInstance(ctx, instance))(t).HasIncident, true)
		et.Equal(t, "what is set aside", r.Stats(ctx).SetAside, 0)
	})
}

// On PostgreSQL what a transaction creates has another key each time that it is redone.
func TestWorkThatFailsWhereItIsCreatedIsNotRedoneForEver(t *testing.T) {
	t.Run("batch", func(t *testing.T) {
		onEachQuietStore(t, func(ctx context.Context, t *testing.T, r *et.Rig) {
			r.MustDeploy(et.Process("job", et.Task("work")))
			r.MustStart("job", nil)
			panicAt(r, "UPDATE belay_batch_item")
			et.Must(r.StartBatch(ctx, engine.NewBatch{Filter: engine.BatchFilter{ProcessID: "job"}, Command: engine.Cancel{}}))(t)
			wantSetAside(ctx, r, "planted")
		})
	})
	t.Run("instance", func(t *testing.T) {
		call := et.Step{ID: "call", XML: `<callActivity id="call"><extensionElements><zeebe:calledElement processId="damaged"/></extensionElements></callActivity>`}
		onEachQuietStore(t, func(ctx context.Context, t *testing.T, r *et.Rig) {
			r.MustDeploy(et.Process("damaged"), et.Process("caller", et.Message("wait", "news"), call))
			damage(r, damageFile)
			et.Must(r.Publish(ctx, engine.Message{Name: "news", CorrelationKey: "k", TimeToLive: time.Hour}))(t)
			instance := et.Must(r.Start(ctx, engine.NewInstance{ProcessID: "caller", Variables: r.Variables(`{"key":"k"}`)}))(t)
			r.Check(r.Settle(ctx))
			et.Equal(t, "whether it has an incident", et.Must(r.ProcessInstance(ctx, instance.Key))(t).HasIncident, true)
		})
	})
}

func TestTheJobsOfADamagedInstanceHideNoOthers(t *testing.T) {
	onEachQuietStore(t, func(ctx context.Context, t *testing.T, r *et.Rig) {
		r.MustDeploy(et.Process("damaged", et.EachTask("work")), et.Process("healthy", et.Task("work")))
		r.MustStart("damaged", r.Variables(`{"items":[0%s]}`, strings.Repeat(",0", 2100)))
		r.Check(r.Settle(ctx))
		healthy := r.MustStart("healthy", nil)
		damage(r, damageFile)
		jobs := et.Must(r.ActivateJobs(ctx, et.Request("work", 5), 20*time.Second))(t)
		if len(jobs) != 1 || jobs[0].Instance != healthy {
			t.Errorf("jobs: %+v", jobs)
		}
	})
}

func TestWorkThatFailsNowAndThenIsNotSetAside(t *testing.T) {
	onEachQuietStore(t, func(ctx context.Context, t *testing.T, r *et.Rig) {
		var steps, reads atomic.Int64
		withSeams(r, seam.Set{
			// Each step has a transaction of its own, and every third fails.
			Sizes: seam.Sizes{ItemsPerStep: 1},
			Clock: func() time.Time { return time.Now().Add(time.Duration(reads.Add(1)) * 10 * time.Millisecond) },
			Statement: func(s seam.Statement) error {
				if strings.HasPrefix(s.SQL, "DELETE FROM belay_follow_up_item") && steps.Add(1)%3 == 0 {
					panic("planted")
				}
				return nil
			},
		})
		r.MustDeploy(et.Process("p", et.Signal("wait", "go"), et.Task("work")))
		for range 10 {
			r.MustStart("p", nil)
		}
		et.Must(r.Broadcast(ctx, "go", nil))(t)
		r.Check(r.Settle(ctx))
		et.Equal(t, "those that got the signal", len(r.Ready("work")), 10)
	})
}
