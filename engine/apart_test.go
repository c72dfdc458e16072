package engine_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/seam"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

var littleIsStoredApart = seam.Set{Sizes: seam.Sizes{ApartBytes: 10_000}}

// manyVariables takes several blocks of keys, and several pieces.
func manyVariables(r *et.Rig) (variables engine.Variables) {
	for i := range 2500 {
		variables = append(variables, api.Pair{Name: fmt.Sprint("v", i), JSON: fmt.Append(nil, i)})
	}
	return append(variables, r.Variables(`{"text":%q}`, strings.Repeat("é", 20_000))...)
}

func awaitRows(t *testing.T, config engine.Config, table string, want int) {
	t.Helper()
	db := openTables(t, config)
	for began := time.Now(); rowCount(t, db, table) != want; time.Sleep(5 * time.Millisecond) {
		if time.Since(began) > 30*time.Second {
			t.Fatalf("%s has %d rows, and not %d", table, rowCount(t, db, table), want)
		}
	}
}

func TestABulkyStartIsLikeAnyOther(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		withSeams(r, littleIsStoredApart)
		r.MustDeploy(et.Process("p", et.Task("work")))
		start := engine.NewInstance{ProcessID: "p", Variables: manyVariables(r), IdempotencyKey: "once"}
		instance := et.Must(r.Start(r.Context(), start))(t)
		et.Equal(t, "the repeat", et.Must(r.Start(r.Context(), start))(t), instance)
		awaitRows(t, r.Config, "belay_history WHERE apart IS NOT NULL", 1)
		r.Check(r.Settle(r.Context()))
		wantSound(t, r.Config)

		r.Reopen()
		et.Equal(t, "the last small variable", len(found(r, r.SearchVariables, api.Equal("name", "v2499"))), 1)
		job := r.Take("work")
		et.Equal(t, "the job's variables", string(job.Variables.JSON()), string(start.Variables.JSON()))
		r.Complete(job)
		et.Equal(t, "the result", r.Result(instance.Key), string(start.Variables.JSON()))
		wantSound(t, r.Config)

		r.Check(r.DeleteInstance(r.Context(), instance.Key))
		r.Check(r.Settle(r.Context()))
		et.Equal(t, "pieces that are left", rowCount(t, openTables(t, r.Config), "belay_document_piece"), 0)
		wantSound(t, r.Config)
	})
}

func TestABulkyStartCanEndAtOnceOrBeRefused(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		withSeams(r, littleIsStoredApart)
		r.MustDeploy(et.Process("p"))
		r.Check(r.PinClock(r.Context(), time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC))) // uploads go by the engine's clock
		start := engine.NewInstance{ProcessID: "p", Variables: r.Variables(`{"text":%q}`, strings.Repeat("x", 30_000))}
		et.Equal(t, "the result", string(et.Must(r.Run(r.Context(), start))(t).Variables.JSON()), string(start.Variables.JSON()))

		start.StartBefore = []string{"nowhere"}
		_, err := r.Start(r.Context(), start)
		et.Equal(t, "the refusal", engine.CodeOf(err), engine.InvalidArgument)
		et.Equal(t, "instances", wantSound(t, r.Config).Instances, 1)
	})
}

func TestALargeSnapshotIsStoredApartAndReplaced(t *testing.T) {
	const namedByHistory = "(SELECT apart FROM belay_history WHERE apart IS NOT NULL)"
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		withSeams(r, littleIsStoredApart)
		r.MustDeploy(et.Process("p", et.Task("work")))
		instance := r.MustStart("p", nil)
		var latest engine.Variables
		for i := range 6 {
			latest = r.Variables(`{"text":%q}`, strings.Repeat(fmt.Sprint(i), 70_000))
			r.Check(r.Do(r.Context(), engine.SetVariables{Element: instance, Variables: latest}))
			r.Check(r.Settle(r.Context()))
		}
		awaitRows(t, r.Config, "belay_snapshot WHERE apart IS NOT NULL", 1)
		awaitRows(t, r.Config, "belay_document WHERE key NOT IN "+namedByHistory, 1)
		wantSound(t, r.Config)

		r.Reopen()
		job := r.Take("work")
		et.Equal(t, "the job's variables", string(job.Variables.JSON()), string(latest.JSON()))
		r.Complete(job)
		r.Result(instance)
		r.Reopen() // which sweeps
		awaitRows(t, r.Config, "belay_document_piece WHERE document NOT IN "+namedByHistory, 0)
		wantSound(t, r.Config)
	})
}

func TestRecordsWhoseDocumentIsLostAreDamage(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		withSeams(r, littleIsStoredApart)
		r.MustDeploy(et.Process("p", et.Task("work")))
		instance := r.MustStart("p", r.Variables(`{"text":%q}`, strings.Repeat("x", 12_000)))
		r.Check(r.Close())
		et.Must(openTables(t, r.Config).Exec(`DELETE FROM belay_document_piece; DELETE FROM belay_document`))(t)
		findings := fmt.Sprint(et.Must(engine.Verify(r.Context(), r.Config))(t).Findings)
		et.Equal(t, findings, strings.Contains(findings, fmt.Sprint("missing: document with records of instance ", instance)), true)
		r.Reopen()
		err := r.Do(r.Context(), engine.Cancel{Instance: instance})
		et.Equal(t, fmt.Sprint(err), strings.Contains(fmt.Sprint(err), "damaged"), true)
	})
}

func TestABulkyStartIsAppliedOnceWhicheverCommitIsRedone(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		commitsLeft := redoLaterCommit(r)
		r.MustDeploy(et.Process("p", et.Task("work")))
		variables := r.Variables(`{"text":%q}`, strings.Repeat("x", 15_000))
		for redone := range int64(6) {
			commitsLeft.Store(redone + 1)
			instance := r.MustStart("p", variables)
			r.Complete(r.Take("work"))
			et.Equal(t, "the result", r.Result(instance), string(variables.JSON()))
		}
		commitsLeft.Store(0)
		et.Equal(t, "instances", wantSound(t, r.Config).Instances, 6)
	})
}

func TestABulkyStartDoesNotCallAProcessThatWasDeletedMeanwhile(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		var duringUpload atomic.Pointer[func()]
		var isUploading atomic.Bool
		seams := littleIsStoredApart
		seams.Statement = func(s seam.Statement) error {
			isUploading.CompareAndSwap(false, strings.HasPrefix(s.SQL, "INSERT INTO belay_document_piece"))
			return nil
		}
		seams.Pause = func(ctx context.Context, _ seam.Point) {
			if seam.NameOf(ctx) == "starter" && isUploading.Load() {
				if do := duringUpload.Swap(nil); do != nil {
					(*do)()
				}
			}
		}
		withSeams(r, seams)
		called := r.MustDeploy(et.Process("called", et.Task("work"))).Definitions[0].Key
		r.MustDeploy(et.Process("p", et.Step{ID: "call", XML: `<callActivity id="call"><extensionElements><zeebe:calledElement processId="called"/></extensionElements></callActivity>`}))
		duringUpload.Store(new(func() { r.Check(r.DeleteResource(r.Context(), called)) }))
		et.Must(r.Start(seam.Named(r.Context(), "starter"), engine.NewInstance{ProcessID: "p", Variables: r.Variables(`{"text":%q}`, strings.Repeat("x", 15_000))}))(t)
		et.Equal(t, "instances", len(found(r, r.SearchProcessInstances)), 1)
		et.Equal(t, "incidents", len(found(r, r.SearchIncidents)), 1)
		awaitRows(t, r.Config, "belay_document WHERE snapshot_of IS NULL", 1)
	})
}
