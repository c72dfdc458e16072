package engine_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/seam"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

// everythingIsLarge has each migration be an errand, and be indexed in many pieces.
var everythingIsLarge = seam.Set{Sizes: seam.Sizes{AwayEntities: 1, ChangesPerPiece: 2}}

func jobsOf(r *et.Rig, process string) int {
	return et.Must(r.SearchJobs(r.Context(), engine.Query{Filter: api.Filter{api.Equal("processDefinitionId", process)}}))(r.T).Total
}

func TestAMigrationBesideTheLoopIsAnsweredLikeAnyOther(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		withSeams(r, everythingIsLarge)
		r.MustDeploy(et.Process("p", et.EachTask("work")))
		target := r.MustDeploy(et.Process("q", et.EachTask("work"))).Definitions[0].Key
		items := r.Variables(`{"items":[1,2,3,4,5,6,7,8,9]}`)
		instance := r.MustStart("p", items)
		command := engine.Migrate{Instance: instance, Definition: target}
		et.Equal(t, "without a mapping", engine.CodeOf(r.Do(r.Context(), command)), engine.InvalidState)
		et.Equal(t, "the jobs that stay", jobsOf(r, "p"), 9)

		command.Mapping = map[string]string{"work": "work"}
		r.Check(r.Do(r.Context(), command))
		et.Equal(t, "the jobs that have moved", jobsOf(r, "q"), 9)

		r.MustStart("p", items)
		r.MustDeploy(et.Process("p", et.Task("other")))
		r.MustStart("p", nil)
		r.MustDeploy(et.Process("p", et.EachTask("work"), et.Task("last")))
		r.MustStart("p", items)
		batch := et.Must(r.StartBatch(r.Context(), engine.NewBatch{Filter: engine.BatchFilter{ProcessID: "p"}, Command: command}))(t)
		et.Equal(t, "the batch", batchProgress(r, batch.Key), "PARTIALLY_COMPLETED: 2 done, 0 skipped, 1 failed of 3")
		et.Equal(t, "the jobs after it", jobsOf(r, "q"), 27)
		et.Equal(t, "findings", fmt.Sprint(et.Must(engine.Verify(r.Context(), r.Config))(t).Findings), "[]")
	})
}

func TestAMigrationBesideTheLoopMovesItsStartSlot(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		withSeams(r, everythingIsLarge)
		r.MustDeploy(et.Process("p", et.Message("start", "p"), et.Task("work")))
		target := r.MustDeploy(et.Process("q", et.Message("start", "q"), et.Task("work"))).Definitions[0].Key
		start := func(process string) engine.Key {
			return et.Must(r.Publish(r.Context(), engine.Message{Name: process, CorrelationKey: "k"}))(t).Instance
		}
		command, rival := engine.Migrate{Instance: start("p"), Definition: target, Mapping: map[string]string{"work": "work"}}, start("q")
		if err := r.Do(r.Context(), command); !strings.Contains(fmt.Sprint(err), "already has a running instance") {
			t.Fatalf("beside a rival: %v", err)
		}
		et.Equal(t, "the jobs that stay", jobsOf(r, "p"), 1)
		r.Check(r.Do(r.Context(), engine.Cancel{Instance: rival}))
		r.Check(r.Do(r.Context(), command))
		et.Equal(t, "a start in the new process", start("q"), 0)
		et.Equal(t, "whether the old process starts", start("p") != 0, true)
	})
}

func TestWhatWaitsForALargeDiagramToCompileHoldsUpNobody(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		long := et.Step{ID: "long", XML: `<task id="long"><documentation>` + strings.Repeat("x", 200_000) + `</documentation></task>`}
		r.MustDeploy(et.Process("light", et.Task("quick")))
		r.MustDeploy(et.Process("message", et.Message("start", "news"), long, et.Task("work")), et.Process("signal", et.Signal("start", "go"), long, et.Task("work")))
		gate := holdErrands(r, "load")
		et.Must(r.Broadcast(r.Context(), "go", r.Variables(`{"text":%q}`, strings.Repeat("y", 50_000))))(t)
		<-gate.reached
		published := make(chan error, 1)
		go func() {
			_, err := r.Correlate(r.Context(), engine.Message{Name: "news"})
			published <- err
		}()
		othersGoOn(r)
		et.Equal(t, "the jobs meanwhile", jobsOf(r, "signal")+jobsOf(r, "message"), 0)
		close(gate.opened)
		r.Check(<-published)
		r.Check(r.Settle(r.Context()))
		jobs := r.Ready("work")
		et.Equal(t, "the jobs", len(jobs), 2)
		et.Equal(t, "the signal's text", len(jobs[0].Variables.Get("text"))+len(jobs[1].Variables.Get("text")), 50_002)
		et.Equal(t, "the payloads left", rowCount(t, openTables(t, r.Config), "belay_follow_up_payload"), 0)
	})
}

func TestAnInstanceWithManyRowsToIndexGoesOnOnceTheyAre(t *testing.T) {
	const variables, piece = 200, 10
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		var commits atomic.Int64
		withSeams(r, seam.Set{Sizes: seam.Sizes{ChangesPerPiece: piece}, Statement: func(s seam.Statement) error {
			if s.IsDone {
				commits.Add(1)
			}
			return nil
		}})
		r.MustDeploy(et.Process("p", et.Task("work")))
		var many api.Variables
		for i := range variables {
			many = append(many, r.Variables(`{"v%d":1}`, i)...)
		}
		instance, before := r.MustStart("p", nil), commits.Load()
		r.Check(r.Do(r.Context(), engine.SetVariables{Element: instance, Variables: many}))
		r.Check(r.Do(r.Context(), engine.Cancel{Instance: instance}))
		if took := commits.Load() - before; took < variables/piece-4 {
			t.Errorf("it ended after %d commits, so one of them wrote most of its rows", took)
		}
		et.Equal(t, "variables", et.Must(r.SearchVariables(r.Context(), engine.Query{}))(t).Total, variables)
	})
}
