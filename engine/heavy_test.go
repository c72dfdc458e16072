package engine_test

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/seam"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

// withSeams closes the rig's engine, and opens one with seams on the same store.
func withSeams(r *et.Rig, seams seam.Set) {
	r.Check(r.Close())
	r.Engine = et.Must(engine.Open(seam.With(r.T.Context(), seams), r.Config))(r.T)
}

// errandGate holds each errand of one kind when it first calls on the loop or the store.
type errandGate struct {
	name    string
	reached chan struct{}
	opened  chan struct{}
	once    sync.Once
}

func holdErrands(r *et.Rig, name string) *errandGate {
	g := &errandGate{name: name, reached: make(chan struct{}), opened: make(chan struct{})}
	withSeams(r, seam.Set{Pause: func(ctx context.Context, _ seam.Point) {
		if seam.NameOf(ctx) == name {
			g.once.Do(func() { close(g.reached) })
			select {
			case <-g.opened:
			case <-ctx.Done():
			}
		}
	}})
	return g
}

// heavyInput takes a few million steps, and adds one to n.
const heavyInput = `<zeebe:ioMapping><zeebe:input source="=n + count(for a in 1..300000 return a * 2) / 300000" target="n"/></zeebe:ioMapping>`

func othersGoOn(r *et.Rig) {
	instance := r.MustStart("light", nil)
	r.Complete(r.Take("quick"))
	et.Equal(r.T, "the light instance's result", r.Result(instance), "{}")
}

func TestAHeavyStepHoldsUpOnlyItsOwnInstance(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		gate := holdErrands(r, "step")
		r.MustDeploy(et.Process("heavy", et.Task("slow", heavyInput)), et.Process("light", et.Task("quick")))
		heavy := r.MustStart("heavy", r.Variables(`{"n":1}`))
		<-gate.reached
		own := make(chan error, 1)
		go func() {
			own <- r.Do(r.Context(), engine.SetVariables{Element: heavy, Variables: r.Variables(`{"late":true}`)})
		}()
		othersGoOn(r)
		et.Equal(t, "the heavy instance's search state", et.Must(r.ProcessInstance(r.Context(), heavy))(t).State, "ACTIVE")
		et.Equal(t, "answers to its own command meanwhile", len(own), 0)
		close(gate.opened)
		r.Check(<-own)
		job := r.Take("slow")
		et.Equal(t, "the mapped value", string(job.Variables.Get("n")), "2")
		r.Complete(job)
		et.Equal(t, "the result", r.Result(heavy), `{"n":1,"late":true}`)
	})
}

func TestAHeavyStepIsTakenAgainAfterEachCleanStop(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		r.MustDeploy(et.Process("heavy", et.Task("slow", heavyInput)))
		gate := holdErrands(r, "step")
		r.MustStart("heavy", r.Variables(`{"n":1}`))
		for range 4 {
			<-gate.reached
			gate = holdErrands(r, "step")
		}
		close(gate.opened)
		et.Equal(t, "the mapped value", string(r.Take("slow").Variables.Get("n")), "2")
	})
}

func TestAnInstanceAtWhichNodesKeepDyingIsSuspended(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		r.MustDeploy(et.Process("heavy", et.Task("slow", heavyInput)))
		r.Config.Logger = slog.New(slog.DiscardHandler)
		var heavy engine.Key
		for range 3 {
			// As after a crash, nothing more is written once the step has begun.
			var dead atomic.Bool
			died := make(chan struct{})
			withSeams(r, seam.Set{
				Pause: func(ctx context.Context, _ seam.Point) {
					if seam.NameOf(ctx) == "step" && !dead.Swap(true) {
						close(died)
					}
				},
				Statement: func(s seam.Statement) error {
					if dead.Load() && s.SQL != "ROLLBACK" {
						return context.Canceled
					}
					return nil
				},
			})
			if heavy == 0 {
				heavy = r.MustStart("heavy", r.Variables(`{"n":1}`))
			}
			<-died
		}
		r.Reopen()
		r.Check(r.Settle(r.Context()))
		position := et.Must(r.Position(r.Context(), heavy, 0))(t)
		incident := position.Tokens[len(position.Tokens)-1].Incident
		if !position.Suspended || incident == nil || !strings.Contains(incident.Message, "Belay ended 3 times") {
			t.Fatalf("position %+v, incident %+v", position, incident)
		}
		r.Check(r.Do(r.Context(), engine.ResolveIncident{Incident: incident.Key}))
		et.Equal(t, "the mapped value", string(r.Take("slow").Variables.Get("n")), "2")
	})
}

func TestWhatWaitsForALargeInstanceToLoadReachesIt(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		r.MustDeploy(et.Process("light", et.Task("quick")), et.Process("job", et.Task("work")),
			et.Process("message", et.Message("wait", "news")), et.Process("signal", et.Signal("wait", "go")), et.Process("batch", et.Task("never")))
		large := r.Variables(`{"key":"k","text":%q}`, strings.Repeat("x", 400_000))
		var instances []engine.Key
		for _, process := range []string{"job", "message", "signal", "signal"} {
			instances = append(instances, r.MustStart(process, large))
		}
		small, canceled := r.MustStart("signal", nil), r.MustStart("batch", large)
		et.Must(r.ProcessInstance(r.Context(), canceled))(t) // so that no later search has to load them
		gate := holdErrands(r, "load")

		et.Must(r.Broadcast(r.Context(), "go", nil))(t)
		et.Equal(t, "the small subscriber's result", r.Result(small), "{}")
		filter := engine.BatchFilter{Instances: []engine.Key{canceled}}
		et.Must(r.StartBatch(r.Context(), engine.NewBatch{Filter: filter, Command: engine.Cancel{}}))(t)
		var callers sync.WaitGroup
		callers.Go(func() {
			_, err := r.Correlate(r.Context(), engine.Message{Name: "news", CorrelationKey: "k"})
			r.Check(err)
		})
		callers.Go(func() { r.Complete(r.Take("work")) })
		<-gate.reached
		othersGoOn(r)
		close(gate.opened)
		callers.Wait()
		for _, instance := range instances {
			et.Equal(t, fmt.Sprint("the size of the result of ", instance), len(r.Result(instance)), len(large.JSON()))
		}
		_, err := r.Await(r.Context(), canceled)
		et.Equal(t, "the code for the canceled instance", engine.CodeOf(err), api.InvalidState)
	})
}

func TestTwoNodesThatTakeTheSameHeavyStepDoNotSpoilEachOthersForEver(t *testing.T) {
	a, b := twoNodes(t)
	// A step is received from its node's channel when it is ready to come back, and then again to let it.
	hold := func(r *et.Rig) <-chan struct{} {
		steps := make(chan struct{})
		withSeams(r, seam.Set{Pause: func(ctx context.Context, _ seam.Point) {
			for i := 0; i < 2 && seam.NameOf(ctx) == "step"; i++ {
				select {
				case steps <- struct{}{}:
				case <-ctx.Done():
				}
			}
		}})
		return steps
	}
	onA, onB := hold(a), hold(b)
	a.MustDeploy(et.Process("heavy", et.Task("slow", heavyInput)))
	a.MustStart("heavy", a.Variables(`{"n":1}`))
	// The first step loses to the second node, which has found the instance due. Its next try must leave that node's step alone.
	for _, next := range []<-chan struct{}{onA, onB, onA, onA, onB} {
		<-next
	}
	et.Equal(t, "the mapped value", string(b.Take("slow").Variables.Get("n")), "2")
}

func TestACycleThatMustDecodeMuchHoldsUpOnlyItsOwnInstance(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		work := et.Task("work")
		work.Beside = `<boundaryEvent id="b" attachedToRef="work" cancelActivity="false"><timerEventDefinition>` +
			`<timeCycle>=if count(x) > 0 then "R3/PT1H" else null</timeCycle></timerEventDefinition></boundaryEvent>` +
			et.Task("remind").XML + et.Flow("b", "remind")
		r.MustDeploy(et.Process("p", work), et.Process("light", et.Task("quick")))
		began := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
		r.Check(r.PinClock(r.Context(), began))
		r.MustStart("p", r.Variables(`{"x":[%s1]}`, strings.Repeat("1,", 1_000_000)))
		r.Take("work")
		gate := holdErrands(r, "step") // which also forgets what was decoded
		advanced := make(chan error, 1)
		go func() { advanced <- r.PinClock(r.Context(), began.Add(time.Hour)) }()
		<-gate.reached
		othersGoOn(r)
		close(gate.opened)
		r.Check(<-advanced)
		r.Complete(r.Take("remind"))
		r.Check(r.PinClock(r.Context(), began.Add(2*time.Hour)))
		r.Complete(r.Take("remind"))
		et.Equal(t, "further reminders", len(r.Ready("remind")), 0)
	})
}
