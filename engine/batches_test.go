package engine_test

import (
	"context"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
	"github.com/belay-bpmn/belay/internal/testkit/pgtest"
)

func batchProgress(r *et.Rig, key engine.Key) string {
	r.T.Helper()
	r.Check(r.Settle(r.T.Context()))
	b := et.Must(r.Batch(r.Context(), key))(r.T)
	return fmt.Sprintf("%s: %d done, %d skipped, %d failed of %d", b.State, b.Completed, b.Skipped, b.Failed, b.Total)
}

func mustRunBatch(r *et.Rig, n engine.NewBatch, total int) {
	r.T.Helper()
	key := et.Must(r.StartBatch(r.Context(), n))(r.T).Key
	et.Equal(r.T, fmt.Sprintf("batch of %T", n.Command), batchProgress(r, key), fmt.Sprintf("COMPLETED: %d done, 0 skipped, 0 failed of %[1]d", total))
}

func callTo(process string) et.Step {
	return et.Step{ID: "call", XML: `<callActivity id="call"><extensionElements><zeebe:calledElement processId="` + process + `"/></extensionElements></callActivity>`}
}

func TestBatchFiltersChooseTheirMatches(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		start := time.Date(2031, 1, 1, 0, 0, 0, 0, time.UTC)
		r.Check(r.PinClock(r.Context(), start))
		r.MustDeploy(guarded("p", "incident"), et.Process("caller", callTo("p")), et.Process("many", et.EachTask("each")),
			et.Process("approval", et.Step{ID: "review", XML: `<userTask id="review"><extensionElements><zeebe:userTask/>` +
				`<zeebe:assignmentDefinition assignee="ada"/></extensionElements></userTask>`}))
		r.MustStart("p", nil)
		r.MustStart("p", r.Variables(`{"ok": true}`))
		r.MustStart("many", r.Variables(`{"items": [1, 2, 3]}`))
		r.MustStart("approval", nil)
		r.Check(r.PinClock(r.Context(), start.Add(time.Hour)))
		caller := r.MustStart("caller", nil)
		message := et.Must(r.SearchIncidents(r.Context(), engine.Query{}))(t).Items[0].Message

		type filter = engine.BatchFilter
		const refused = -1
		retry, reoffer, suspend := engine.RetryIncident{}, engine.Intervene{Action: "reoffer"}, engine.InterveneInstance{Action: "suspend"}
		var null engine.Query
		r.Check(null.UnmarshalJSON([]byte(`{"filter": {"state": null}}`)))
		for i, c := range []struct {
			filter  filter
			command engine.Command
			want    int
		}{
			{filter{ProcessID: "p"}, retry, 2},
			{filter{ProcessID: "p", Version: 2}, retry, 0},
			{filter{Kind: "constraint", Message: message, ElementID: "work"}, retry, 2},
			{filter{Message: "another"}, retry, 0},
			{filter{Instances: []engine.Key{caller}}, retry, 1},
			{filter{Instances: []engine.Key{}}, retry, 0},
			{filter{StartedBefore: start.Add(time.Minute)}, retry, 1},
			{filter{ElementID: "each"}, reoffer, 3},
			{filter{JobType: "work"}, reoffer, 1},
			{filter{Assignee: "ada"}, reoffer, 1},
			{filter{Assignee: "bob"}, reoffer, 0},
			{filter{JobType: "each"}, suspend, 1},
			{filter{StartedAfter: start.Add(time.Minute)}, suspend, 1},
			{filter{Where: engine.Filter{api.Equal("hasIncident", true)}}, engine.Cancel{}, 2},
			{filter{ProcessID: "p"}, engine.Cancel{}, 2},
			{filter{}, retry, refused},
			{filter{Where: null.Filter}, retry, refused},
			{filter{Kind: "timeuot"}, retry, refused},
			{filter{ProcessID: "p"}, reoffer, refused},
			{filter{ElementID: "work"}, engine.Intervene{Action: "mend"}, refused},
			{filter{ElementID: "work"}, engine.ReportFailure{}, refused},
			{filter{ProcessID: "p"}, engine.InterveneInstance{Action: "reoffer"}, refused},
			{filter{ProcessID: "p"}, engine.CompleteJob{}, refused},
			{filter{ProcessID: "p"}, nil, refused},
		} {
			b, err := r.StartBatch(r.Context(), engine.NewBatch{Filter: c.filter, Command: c.command, DryRun: true})
			if c.want == refused && engine.CodeOf(err) != engine.InvalidArgument || c.want != refused && (err != nil || b.Total != c.want) {
				t.Errorf("case %d: %d matches and the error %v, want %d", i, b.Total, err, c.want)
			}
		}
		et.Equal(t, "batches after dry runs", et.Must(r.SearchBatches(r.Context(), engine.Query{}))(t).Total, 0)
	})
}

func TestBatchesApplyEveryCommand(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		r.MustDeploy(guarded("p", "incident"))
		startTogether(r, "p", 3)
		target := r.MustDeploy(et.Process("q", et.Task("a"), et.Task("b"), et.Task("c"))).Definitions[0].Key
		p, q := engine.BatchFilter{ProcessID: "p"}, engine.BatchFilter{ProcessID: "q"}
		for _, n := range []engine.NewBatch{
			{Filter: p, Command: engine.RetryIncident{Variables: r.Variables(`{"ok": true}`)}},
			{Filter: p, Command: engine.Migrate{Definition: target, Mapping: map[string]string{"work": "a"}}},
			{Filter: q, Command: engine.Modify{Move: []api.Move{{From: api.Selection{ElementID: "a"}, To: api.Activation{ElementID: "b"}}}}},
			{Filter: engine.BatchFilter{JobType: "b"}, Command: engine.ReportFailure{Message: "outage"}},
			{Filter: engine.BatchFilter{Message: "outage"}, Command: engine.Intervene{Action: "complete"}},
			{Filter: engine.BatchFilter{ElementID: "c"}, Command: engine.InterveneInstance{Action: "suspend"}},
			{Filter: q, Command: engine.Cancel{}},
			{Filter: q, Delete: true},
		} {
			mustRunBatch(r, n, 3)
		}
		et.Equal(t, "instances left", et.Must(r.SearchProcessInstances(r.Context(), engine.Query{}))(t).Total, 0)

		r.MustStart("q", nil)
		mustRunBatch(r, engine.NewBatch{Filter: q, Command: engine.InterveneInstance{Action: "resume"}}, 0)
		key := et.Must(r.StartBatch(r.Context(), engine.NewBatch{Filter: engine.BatchFilter{ElementID: "a"}, Command: engine.Intervene{Action: "restart"}}))(t).Key
		et.Equal(t, "progress", batchProgress(r, key), "PARTIALLY_COMPLETED: 0 done, 0 skipped, 1 failed of 1")
		item := et.Must(r.SearchBatchItems(r.Context(), engine.Query{}.With(api.Equal("batchOperationKey", key), api.Equal("state", "FAILED"))))(t).Items[0]
		et.Equal(t, "error", item.Error, fmt.Sprintf("element instance %d (a): restart does not apply: nobody has taken the work yet; use reoffer", item.Key))
	})
}

// interrupt starts a batch that HoldBatches stops, and steers it.
func interrupt(r *et.Rig, n engine.NewBatch, steer func(context.Context, engine.Key) error) engine.Key {
	key := et.Must(r.StartBatch(r.Context(), n))(r.T).Key
	r.Check(steer(r.Context(), key))
	return key
}

func TestABatchCanBeSuspendedResumedAndCanceled(t *testing.T) {
	const total = 100
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		r.Hold = et.HoldBatches(total)
		r.Reopen()
		r.MustDeploy(guarded("p", "incident"))
		startTogether(r, "p", total)
		last := et.Must(r.SearchProcessInstances(r.Context(), engine.Query{Sort: []api.Order{{Field: "processInstanceKey", Descending: true}}}))(t).Items[0]
		p := engine.BatchFilter{ProcessID: "p"}
		key := interrupt(r, engine.NewBatch{Filter: p, Command: engine.InterveneInstance{Action: "suspend"}}, r.SuspendBatch)
		r.Check(r.Do(r.Context(), engine.Cancel{Instance: last.Key}))
		r.MustStart("p", nil)
		paused := batchProgress(r, key)
		r.Reopen()
		et.Equal(t, "progress while suspended", batchProgress(r, key), paused)
		r.Check(r.ResumeBatch(r.Context(), key))
		et.Equal(t, "progress", batchProgress(r, key), fmt.Sprintf("COMPLETED: %d done, 1 skipped, 0 failed of %d", total-1, total))

		key = interrupt(r, engine.NewBatch{Filter: p, Command: engine.RetryIncident{}}, r.CancelBatch)
		et.Equal(t, "resuming a canceled batch", engine.CodeOf(r.ResumeBatch(r.Context(), key)), engine.InvalidState)
		r.Check(r.Settle(r.Context()))
		canceled := et.Must(r.Batch(r.Context(), key))(t)
		left := et.Must(r.SearchBatchItems(r.Context(), engine.Query{}.With(api.Equal("state", "CANCELED"))))(t).Total
		et.Equal(t, "items are left", left > 0, true)
		et.Equal(t, "canceled items", left, canceled.Total-canceled.Completed-canceled.Failed)
	})
}

func TestTwoNodesShareABatch(t *testing.T) {
	const total = 2100
	config := engine.Config{Database: pgtest.Database(t), Logger: slog.New(slog.DiscardHandler)}
	a, b := et.Open(t, config), et.Open(t, config)
	a.MustDeploy(guarded("p", "incident"))
	startTogether(a, "p", total)
	key := et.Must(b.StartBatch(b.Context(), engine.NewBatch{Filter: engine.BatchFilter{ProcessID: "p"}, Command: engine.RetryIncident{}}))(t).Key
	et.Equal(t, "progress", batchProgress(b, key), fmt.Sprintf("PARTIALLY_COMPLETED: 0 done, 0 skipped, %d failed of %[1]d", total))
	// Each instance has failed twice, with two events, and was retried once.
	et.Equal(t, "events", et.Must(a.LastEvent(a.Context()))(t), 5*total)
}
