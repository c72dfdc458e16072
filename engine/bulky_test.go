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

func TestABatchAppliesBulkyVariablesToEachItem(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		withSeams(r, littleIsStoredApart)
		r.MustDeploy(et.Process("p", et.Task("work")))
		instances := []engine.Key{r.MustStart("p", nil), r.MustStart("p", nil)}
		command := engine.Intervene{Action: "complete", Variables: bulk(r, "text")}
		batch := et.Must(r.StartBatch(r.Context(), engine.NewBatch{Filter: engine.BatchFilter{ProcessID: "p", ElementID: "work"}, Command: command}))(t)
		et.Equal(t, "the batch", batchProgress(r, batch.Key), "COMPLETED: 2 done, 0 skipped, 0 failed of 2")
		for _, instance := range instances {
			et.Equal(t, "the result", r.Result(instance), string(command.Variables.JSON()))
		}
		awaitRows(t, r.Config, "belay_history WHERE apart IS NOT NULL", 2)
	})
}

func TestABatchStoresABulkyModificationApart(t *testing.T) {
	r := et.Open(t, engine.Config{Folder: t.TempDir()})
	withSeams(r, littleIsStoredApart)
	r.MustDeploy(et.Process("p", et.Task("first"), et.Task("second")))
	instance, variables := r.MustStart("p", nil), bulk(r, "text")
	to := api.Activation{ElementID: "second", Variables: []api.ScopedVariables{{Variables: variables}}}
	command := engine.Modify{Move: []api.Move{{From: api.Selection{ElementID: "first"}, To: to}}}
	batch := et.Must(r.StartBatch(r.Context(), engine.NewBatch{Filter: engine.BatchFilter{ProcessID: "p"}, Command: command}))(t)
	et.Equal(t, "the batch", batchProgress(r, batch.Key), "COMPLETED: 1 done, 0 skipped, 0 failed of 1")
	r.Complete(r.Take("second"))
	et.Equal(t, "the result", r.Result(instance), string(variables.JSON()))
	awaitRows(t, r.Config, "belay_history WHERE apart IS NOT NULL", 1)
}

func TestTheNumberOfVariablesIsBounded(t *testing.T) {
	r := et.Open(t, engine.Config{Limits: engine.Limits{MaxVariables: 8}})
	r.MustDeploy(et.Process("p", et.Task("work")))
	three := r.Variables(`{"a":1,"b":1,"c":1}`)
	_, startErr := r.Start(r.Context(), engine.NewInstance{ProcessID: "p", Variables: three})
	_, publishErr := r.Publish(r.Context(), engine.Message{Name: "m", Variables: three})
	for _, err := range []error{startErr, publishErr} {
		et.Equal(t, "three at once", fmt.Sprint(err), "there are 3 variables, but one command may bring 2 (a quarter of MaxVariables); put them into an object")
	}
	instance := r.MustStart("p", nil)
	set := func(name, value int) error {
		return r.Do(r.Context(), engine.SetVariables{Element: instance, Variables: r.Variables(`{"v%d":%d}`, name, value)})
	}
	for name := range 8 {
		r.Check(set(name, 1))
	}
	et.Equal(t, "a ninth", strings.HasSuffix(fmt.Sprint(set(8, 1)), "but the limit is 8 (MaxVariables)"), true)
	r.Check(set(0, 1000))
	r.Check(r.Do(r.Context(), engine.CompleteJob{Job: r.Take("work").Key, Variables: r.Variables(`{"more":1}`)}))
	incidents := et.Must(r.SearchIncidents(r.Context(), engine.Query{}))(t).Items
	et.Equal(t, "a ninth from a job", len(incidents) == 1 && strings.Contains(incidents[0].Message, "(MaxVariables)"), true)
}
