package engine_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/seam"
	"github.com/belay-bpmn/belay/internal/sqldb"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

func bulk(r *et.Rig, name string) engine.Variables {
	return r.Variables(`{%q:%q}`, name, strings.Repeat("x", 15_000))
}

func TestABulkyResultIsLikeAnyOther(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		withSeams(r, littleIsStoredApart)
		r.MustDeploy(et.Process("p", et.Task("first"), et.Task("second")))
		instance := r.MustStart("p", nil)
		completion := engine.CompleteJob{Job: r.Take("first").Key, Variables: manyVariables(r)}
		r.Check(r.Do(r.Context(), completion))
		awaitRows(t, r.Config, "belay_history WHERE apart IS NOT NULL", 1)
		et.Equal(t, "the repeat", engine.CodeOf(r.Do(r.Context(), completion)), engine.NotFound)

		r.Reopen()
		job := r.Take("second")
		et.Equal(t, "the next job's variables", string(job.Variables.JSON()), string(completion.Variables.JSON()))
		r.Complete(job)
		et.Equal(t, "the result", r.Result(instance), string(completion.Variables.JSON()))
		wantSound(t, r.Config)
	})
}

func TestBulkyResultsAtOnceAllCount(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		withSeams(r, littleIsStoredApart)
		r.MustDeploy(et.Process("p", et.EachTask("work")))
		const instances, each = 4, 5
		var keys []engine.Key
		for range instances {
			keys = append(keys, r.MustStart("p", r.Variables(`{"items":[1,2,3,4,5]}`)))
		}
		var workers errgroup.Group
		for i, job := range r.Ready("work") {
			completion, ctx := engine.CompleteJob{Job: job.Key, Variables: bulk(r, fmt.Sprint("out", i))}, r.Context()
			workers.Go(func() error { return r.Do(ctx, completion) })
		}
		r.Check(workers.Wait())
		for _, instance := range keys {
			et.Equal(t, "results", strings.Count(r.Result(instance), `"out`), each)
		}
		wantSound(t, r.Config)
	})
}

func TestABulkyResultHoldsUpOnlyItsOwnInstance(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		r.MustDeploy(et.Process("p", et.Task("work")), et.Process("light", et.Task("quick")))
		instance := r.MustStart("p", nil)
		gate := holdErrands(r, fmt.Sprint("bulky ", instance))
		completion := engine.CompleteJob{Job: r.Take("work").Key, Variables: r.Variables(`{"text":%q}`, strings.Repeat("x", 2<<20))}
		ctx, outcome := r.Context(), make(chan error)
		go func() { outcome <- r.Do(ctx, completion) }()
		<-gate.reached
		othersGoOn(r)
		close(gate.opened)
		r.Check(<-outcome)
		et.Equal(t, "the result's length", len(r.Result(instance)), len(completion.Variables.JSON()))
	})
}

func TestABulkyResultIsAppliedOnceWhicheverCommitIsRedone(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		commitsLeft := redoLaterCommit(r)
		r.MustDeploy(et.Process("p", et.Task("work")))
		for redone := range int64(6) {
			instance := r.MustStart("p", nil)
			completion := engine.CompleteJob{Job: r.Take("work").Key, Variables: bulk(r, "text")}
			commitsLeft.Store(redone + 1)
			r.Check(r.Do(r.Context(), completion))
			et.Equal(t, "the result", r.Result(instance), string(completion.Variables.JSON()))
		}
		commitsLeft.Store(0)
		et.Equal(t, "instances", wantSound(t, r.Config).Instances, 6)
	})
}

// redoLaterCommit has the commit meet a conflict that brings the count to 0.
func redoLaterCommit(r *et.Rig) (commitsLeft *atomic.Int64) {
	commitsLeft = new(atomic.Int64)
	seams := littleIsStoredApart
	seams.Statement = func(s seam.Statement) error {
		if s.SQL == "COMMIT" && s.IsWriter && !s.IsDone && commitsLeft.Add(-1) == 0 {
			return sqldb.ErrConflict
		}
		return nil
	}
	withSeams(r, seams)
	return commitsLeft
}

func TestABulkyChangeToAUserTaskHearsItsListener(t *testing.T) {
	r := et.Open(t, engine.Config{})
	withSeams(r, littleIsStoredApart)
	r.MustDeploy(et.Process("p", et.Step{ID: "u", XML: `<userTask id="u"><extensionElements><zeebe:userTask/>` +
		`<zeebe:taskListeners><zeebe:taskListener eventType="completing" type="listen"/></zeebe:taskListeners></extensionElements></userTask>`}))
	completion := engine.CompleteTask{Task: lastToken(r, r.MustStart("p", nil)).Task.Key, Variables: bulk(r, "text")}
	ctx, outcome := r.Context(), make(chan error)
	go func() { outcome <- r.Do(ctx, completion) }()
	r.Check(r.Do(ctx, engine.CompleteJob{Job: r.Take("listen").Key, Denied: true, DeniedReason: "not yet"}))
	said := fmt.Sprint(<-outcome)
	et.Equal(t, said, strings.Contains(said, "not yet"), true)
}

func TestABulkyRetrySaysThatItHasFailedAgain(t *testing.T) {
	r := et.Open(t, engine.Config{})
	withSeams(r, littleIsStoredApart)
	r.MustDeploy(et.Process("p", et.Task("work", inputs("assert(limit, limit > 0)", "most"))))
	instance := r.MustStart("p", r.Variables(`{"limit":0}`))
	outcome := et.Must(r.DoIf(r.Context(), api.Premise{}, engine.RetryIncident{Incident: lastToken(r, instance).Incident.Key, Variables: bulk(r, "text")}))(t)
	et.Equal(t, "the new incident", outcome.FailedAgain.Key, lastToken(r, instance).Incident.Key)
}
