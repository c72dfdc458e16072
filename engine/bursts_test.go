package engine_test

import (
	"context"
	"fmt"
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

// inOneRound has so many calls wait together, and another behind them. That one
// must be answered by the first round; it gives how many requests that round has served.
func inOneRound(r *et.Rig, calls int, call func(i int) error, other func()) (served int64) {
	var isHeld atomic.Bool
	oneRound, atRound := make(chan struct{}), make(chan struct{}, 1)
	withSeams(r, seam.Set{Pause: func(_ context.Context, at seam.Point) {
		if at == seam.BeforeRound && isHeld.Load() {
			select {
			case atRound <- struct{}{}:
			default:
			}
			<-oneRound
		}
	}})
	r.Check(r.Settle(r.Context()))
	isHeld.Store(true)
	var callers sync.WaitGroup
	defer callers.Wait()
	defer close(oneRound)
	awaitQueued := func(n int) {
		for r.Stats(r.Context()).Queued < n {
			time.Sleep(time.Millisecond)
		}
	}
	r.ReleaseJobs(&engine.ActivatedJob{Key: 1}) // it only brings the loop to its next round, and is queued when it returns
	<-atRound
	before := r.Stats(r.Context())
	for i := range calls {
		callers.Go(func() {
			if err := call(i); err != nil {
				r.T.Error(err)
			}
		})
	}
	awaitQueued(before.Queued + calls)
	callers.Go(func() {
		awaitQueued(before.Queued + calls + 1)
		oneRound <- struct{}{}
	})
	other()
	return r.Stats(r.Context()).Commands - before.Commands
}

func wideItems(r *et.Rig) engine.Variables {
	return r.Variables(`{"items":[%s0]}`, strings.Repeat("0,", 199))
}

func TestABurstOfCostlyRequestsLetsOthersPass(t *testing.T) {
	const calls = 20
	for name, call := range map[string]func(r *et.Rig) error{
		"starts": func(r *et.Rig) error {
			_, err := r.Start(r.Context(), engine.NewInstance{ProcessID: "wide", Variables: wideItems(r)})
			return err
		},
		"messages": func(r *et.Rig) error {
			_, err := r.Publish(r.Context(), engine.Message{Name: "m", Variables: wideItems(r)})
			return err
		},
		"signals": func(r *et.Rig) error {
			_, err := r.Broadcast(r.Context(), "s", wideItems(r))
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
				work := et.EachTask("work")
				r.MustDeploy(et.Process("light"), et.Process("wide", work), et.Process("m", et.Message("start", "m"), work), et.Process("s", et.Signal("start", "s"), work))
				served := inOneRound(r, calls, func(int) error { return call(r) }, func() { r.MustStart("light", nil) })
				et.Equal(t, "some were held over", served < calls, true)
				r.Check(r.Settle(r.Context()))
				et.Equal(t, "jobs", len(r.Ready("work")), 200*calls)
			})
		})
	}
}

func TestARoundLoadsOnlyItsShareOfInstances(t *testing.T) {
	const calls = 60
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		r.MustDeploy(et.Process("light"), et.Process("p", et.Task("work")))
		instances := make([]engine.Key, calls)
		for i := range instances {
			instances[i] = r.MustStart("p", r.Variables(`{"x":%q}`, strings.Repeat("x", 12_000)))
		}
		et.Equal(t, "instances", len(found(r, r.SearchProcessInstances)), calls) // after a search, opening the store loads none
		cancel := func(i int) error { return r.Do(r.Context(), engine.Cancel{Instance: instances[i]}) }
		served := inOneRound(r, calls, cancel, func() { r.MustStart("light", nil) })
		et.Equal(t, "some were held over", served < calls, true)
		et.Equal(t, "instances canceled", r.Stats(r.Context()).InstancesTerminated, calls)
	})
}

func TestAllCopiesOfAMessageForSeveralProcessesShareALimit(t *testing.T) {
	r := et.Open(t, engine.Config{Limits: engine.Limits{MaxVariableBytes: 10_000}})
	r.MustDeploy(et.Process("a", et.Message("start", "one"), et.Message("wait", "one")), et.Process("b", et.Message("start", "two")), et.Process("c", et.Message("start", "two")))
	var codes []string
	for _, m := range []struct {
		name  string
		bytes int
		kept  time.Duration
	}{{"one", 3000, time.Hour}, {"one", 3000, 0}, {"two", 1000, 0}, {"two", 1000, time.Hour}, {"two", 1500, 0}} {
		variables := r.Variables(`{"key":"k","x":%q}`, strings.Repeat("x", m.bytes))
		_, err := r.Publish(t.Context(), engine.Message{Name: m.name, CorrelationKey: "k", TimeToLive: m.kept, Variables: variables})
		codes = append(codes, fmt.Sprint(api.CodeOf(err) == api.InvalidArgument))
	}
	et.Equal(t, "refused", strings.Join(codes, " "), "false false false true true")
}
