package engine_test

import (
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/engine"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
	"github.com/belay-bpmn/belay/internal/testkit/pgtest"
	"github.com/belay-bpmn/belay/persistence"
)

func TestADeletedInstanceStaysDeleted(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		r.MustDeploy(et.Process("p", callTo("child")), et.Process("child", et.Task("work")))
		n := engine.NewInstance{ProcessID: "p", IdempotencyKey: "order 1"}
		key := et.Must(r.Start(r.Context(), n))(t).Key
		kept := r.MustStart("p", nil)
		et.Equal(t, "deleting a running instance", engine.CodeOf(r.DeleteInstance(r.Context(), key)), engine.InvalidState)
		job := r.Take("work")
		r.Complete(job)
		et.Equal(t, "deleting a called instance", engine.CodeOf(r.DeleteInstance(r.Context(), job.Instance)), engine.InvalidState)
		r.Check(r.DeleteInstance(r.Context(), key))
		r.Reopen()
		_, err := r.History(r.Context(), key, engine.HistoryQuery{})
		et.Equal(t, "its history", engine.CodeOf(err), engine.NotFound)
		et.Equal(t, "deleting again", engine.CodeOf(r.DeleteInstance(r.Context(), key)), engine.NotFound)
		et.Equal(t, "instances left", et.Must(r.SearchProcessInstances(r.Context(), engine.Query{}))(t).Total, 2)
		r.Complete(r.Take("work"))
		et.Equal(t, "the other's result", r.Result(kept), "{}")
		et.Equal(t, "its idempotency key is free", et.Must(r.Start(r.Context(), n))(t).Key != key, true)
	})
}

func TestDeletingAProcessHandsOverToTheVersionBefore(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		now := time.Date(2031, 1, 1, 0, 0, 0, 0, time.UTC)
		r.Check(r.PinClock(r.Context(), now))
		start := et.Signal("start", "go")
		start.Beside = `<startEvent id="once"><timerEventDefinition><timeDate>2031-01-01T01:00:00Z</timeDate></timerEventDefinition></startEvent>` + et.Flow("once", "old")
		first := r.MustDeploy(et.Process("p", start, et.Task("old"))).Definitions[0].Key
		r.Check(r.PinClock(r.Context(), now.Add(2*time.Hour)))
		r.Complete(r.Take("old"))
		second := r.MustDeploy(et.Process("p", et.Task("new"))).Definitions[0].Key
		key := r.MustStart("p", nil)
		et.Equal(t, "deleting while it runs", engine.CodeOf(r.DeleteResource(r.Context(), second)), engine.InvalidState)
		r.Complete(r.Take("new"))
		r.Check(r.DeleteResource(r.Context(), second))
		et.Equal(t, "jobs by the past timer", len(r.Ready("old")), 0)
		et.Must(r.Broadcast(r.Context(), "go", nil))(t)
		r.Complete(r.Take("old"))
		r.Check(r.DeleteResource(r.Context(), first))
		r.Reopen()
		et.Must(r.Broadcast(r.Context(), "go", nil))(t)
		et.Equal(t, "jobs with no version left", len(r.Ready("old")), 0)
		et.Equal(t, "process in the history", et.Must(r.History(r.Context(), key, engine.HistoryQuery{}))(t)[0].ProcessID, "p")
	})
}

func TestRetainDeletesOnlyWhatEndedLongAgo(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		now := time.Date(2031, 1, 1, 0, 0, 0, 0, time.UTC)
		r.Check(r.PinClock(r.Context(), now))
		r.MustDeploy(et.Process("old", et.Task("a")), et.Process("p", et.Task("b")))
		startTogether(r, "p", 2)
		startTogether(r, "old", 270)
		mustRunBatch(r, engine.NewBatch{Filter: engine.BatchFilter{ProcessID: "old"}, Command: engine.Cancel{}}, 270)
		r.Check(r.PinClock(r.Context(), now.Add(time.Hour)))
		r.Check(r.Do(r.Context(), engine.Cancel{Instance: r.Take("b").Instance}))
		r.Config.Retain = time.Minute
		r.Reopen()
		waitUntil(r, "two instances and one event are left", func() bool {
			ctx := t.Context()
			return fmt.Sprint(et.Must(r.SearchProcessInstances(ctx, engine.Query{}))(t).Total, len(et.Must(r.Events(ctx, 0, 0))(t)),
				et.Must(r.SearchBatches(ctx, engine.Query{}))(t).Total) == "2 1 0"
		})
	})
}

func TestDeletingAProcessRacesWithAStartOnAnotherNode(t *testing.T) {
	a, b := twoNodes(t)
	for round := range 40 {
		definition := a.MustDeploy(et.Process("p", et.Task("work"))).Definitions[0].Key
		var started, deleted error
		var race sync.WaitGroup
		race.Go(func() { deleted = a.DeleteResource(t.Context(), definition) })
		race.Go(func() {
			time.Sleep(time.Duration(round) * 50 * time.Microsecond)
			_, started = b.Start(t.Context(), engine.NewInstance{Definition: definition})
		})
		race.Wait()
		if started == nil {
			et.Equal(t, "deleting after the start", engine.CodeOf(deleted), engine.InvalidState)
			b.Complete(b.Take("work"))
		} else {
			a.Check(deleted)
			et.Equal(t, "starting after the deletion", engine.CodeOf(started), engine.NotFound)
		}
	}
}

func TestNodesDeleteAtOnceWhileBothWork(t *testing.T) {
	a, b := twoNodes(t)
	a.MustDeploy(et.Process("busy", et.Step{ID: "nothing", XML: `<task id="nothing"/>`}))
	ctx := a.Context()
	var nodes sync.WaitGroup
	for _, node := range []*et.Rig{a, b} {
		var doomed []engine.Key
		for n := range 10 {
			doomed = append(doomed, node.MustDeploy(et.Process("p", et.Task(fmt.Sprint("work", n)))).Definitions[0].Key)
		}
		for _, key := range doomed {
			nodes.Go(func() {
				_, err := node.Run(ctx, engine.NewInstance{ProcessID: "busy"})
				if err = errors.Join(err, node.DeleteResource(ctx, key)); err != nil {
					t.Error(err)
				}
			})
		}
	}
	nodes.Wait()
}

func TestANodeOpensWhileAnotherHoldsAllOff(t *testing.T) {
	database := pgtest.Database(t)
	store := et.Must(persistence.Open(t.Context(), persistence.Config{Database: database}))(t)
	defer store.Close()
	tx := et.Must(store.Begin())(t)
	et.Equal(t, "locking", tx.LockAll(), nil)
	time.AfterFunc(time.Second, tx.Rollback) // several times what one try waits
	r := et.Open(t, engine.Config{Database: database})
	r.Check(r.Ping(r.Context()))
}
