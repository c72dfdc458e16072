package engine_test

import (
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
	"github.com/belay-bpmn/belay/internal/testkit/pgtest"
)

// The kept stores stand for users' data. Once a format has been released its
// files never change: if this test fails, mend the code or add a migration.
const keptSQLite, keptPostgreSQL = "sqlite.db.gz", "postgresql.sql.gz"

func keptPath(format int, name string) string {
	return filepath.Join("testdata", "stores", fmt.Sprint(format), name)
}

func readKept(t *testing.T, format int, name string) []byte {
	return unzipStore(t, keptPath(format, name))
}

func unzipStore(t *testing.T, path string) []byte {
	file, err := os.Open(path)
	if err != nil {
		t.Fatalf("%v; for a new format, run this test with -keep-stores", err)
	}
	defer file.Close()
	return et.Must(io.ReadAll(et.Must(gzip.NewReader(file))(t)))(t)
}

func TestKeptStoresOpenAndFinish(t *testing.T) {
	if *keepStores {
		writeKeptStores(t)
	}
	for format := 1; format <= engine.StorageFormat; format++ {
		t.Run(fmt.Sprint(format, "/SQLite"), func(t *testing.T) {
			config := engine.Config{Folder: t.TempDir()}
			et.Must(0, os.WriteFile(filepath.Join(config.Folder, "belay.db"), readKept(t, format, keptSQLite), 0o600))(t)
			finishKept(t, format, config)
		})
		t.Run(fmt.Sprint(format, "/PostgreSQL"), func(t *testing.T) {
			config := engine.Config{Database: pgtest.Database(t)}
			et.Must(openTables(t, config).Exec(string(readKept(t, format, keptPostgreSQL))))(t)
			finishKept(t, format, config)
		})
	}
}

// The store's server was killed with two instances in its journal. Both had left a subprocess by
// its end event, and only the first had then reached one of the process.
func TestInstancesInAJournalOfFormatOneGetTheirOutcomes(t *testing.T) {
	config := engine.Config{Folder: t.TempDir()}
	et.Must(0, os.WriteFile(filepath.Join(config.Folder, "belay.db"), unzipStore(t, "testdata/killed-format-1.db.gz"), 0o600))(t)
	r := et.Open(t, config)
	instances, counted := found(r, r.SearchProcessInstances), et.Must(r.Report(t.Context(), api.ReportQuery{ProcessID: "plain"}))(t).Outcomes
	et.Equal(t, "outcomes", fmt.Sprintf("%q %q", instances[0].Outcome, instances[1].Outcome), `"done" ""`)
	et.Equal(t, "counted outcomes", len(counted), 2)
	et.Equal(t, "the second of them", counted[1].Outcome, "done")
	wantSound(t, config)
}

func finishKept(t *testing.T, format int, config engine.Config) {
	if format == engine.StorageFormat {
		wantSound(t, config) // an older one must be opened first
	}
	r := et.Open(t, config)
	ctx := r.Context()
	r.Check(r.Settle(ctx))
	et.Equal(t, "tables, indexes and sequences", storedNames(t, config), storedNames(t, freshLike(t, config)))
	if format == 1 {
		// A Belay of that format reads this when it starts. One that runs has lost its tables.
		et.Equal(t, "later formats that it sees", rowCount(t, openTables(t, config), "storage_format WHERE version_id > 1 AND is_applied"), 1)
	}
	et.Equal(t, "there are running instances", wantSound(t, config).Running > 0, true)
	kept := instancesByProcess(r)
	et.Equal(t, "instance of the idempotency key", et.Must(r.Start(ctx, keptIdempotentStart))(t).Key, kept["ended"].Key)
	task := found(r, r.SearchUserTasks, api.Equal("processDefinitionId", "asking"))[0]
	et.Equal(t, "task", fmt.Sprint(task.Assignee, " ", task.Started), "ada true")
	et.Equal(t, "form", string(et.Must(r.Source(ctx, api.FormKind, task.FormKey))(t).Content), keptForm)
	et.Equal(t, "jobs on offer in spite of a lock or a backoff", len(r.Ready("held"))+len(r.Ready("later")), 0)

	r.Check(r.Do(ctx, engine.CompleteTask{Task: task.Key}))
	r.Check(r.Do(ctx, engine.CompleteJob{Job: found(r, r.SearchJobs, api.Equal("type", "held"))[0].Key}))
	r.Check(r.Do(ctx, engine.InterveneInstance{Instance: kept["suspended"].Key, Action: "resume"}))
	r.Check(r.Do(ctx, engine.SetVariables{Element: kept["conditional"].Key, Variables: r.Variables(`{"ready": true}`)}))
	adHoc := found(r, r.SearchElementInstances, api.Equal("elementId", "choices"))[0]
	r.Check(r.Do(ctx, engine.ActivateAdHoc{Element: adHoc.ElementKey, Activate: []api.AdHocActivation{{ElementID: "extra"}}}))
	for _, incident := range found(r, r.SearchIncidents, api.Equal("state", "ACTIVE")) {
		et.Equal(t, "found by its cause", len(found(r, r.SearchIncidents, api.Equal("cause", api.CauseOf(incident.Message)))) > 0, true)
		r.Check(r.Do(ctx, engine.RetryIncident{Incident: incident.Key, Variables: r.Variables(`{"ready": true}`)}))
	}
	et.Must(r.Correlate(ctx, engine.Message{Name: "letter", CorrelationKey: "awaited"}))(t)
	et.Must(r.Broadcast(ctx, "bell", nil))(t)
	r.Check(r.PinClock(ctx, et.Must(r.Now(ctx))(t).Add(2*time.Hour)))
	undone := doKeptJobs(r)

	et.Equal(t, "running instances", wantSound(t, config).Running, 0)
	checkKeptOutcomes(r, undone)
	checkKeptExport(r)
}

// checkKeptExport wants each root instance once, whether it ended before the upgrade or after.
func checkKeptExport(r *et.Rig) {
	var exported, want []engine.Key
	et.Must(r.Export(r.Context(), api.ExportQuery{}, func(line *api.ExportedInstance) error {
		et.Equal(r.T, "damage", line.Damage, "")
		et.Equal(r.T, "has steps", len(line.Steps) > 0, true)
		exported = append(exported, line.Key)
		return nil
	}))(r.T)
	for _, in := range found(r, r.SearchProcessInstances, api.Where("parentProcessInstanceKey", api.Exists, false)) {
		want = append(want, in.Key)
	}
	et.Equal(r.T, "exported", fmt.Sprint(slices.Sorted(slices.Values(exported))), fmt.Sprint(want))
}

func freshLike(t *testing.T, config engine.Config) engine.Config {
	fresh := engine.Config{Folder: t.TempDir()}
	if config.Database != "" {
		fresh = engine.Config{Database: pgtest.Database(t)}
	}
	et.Must(0, et.Open(t, fresh).Close())(t)
	return fresh
}

// storedNames leaves out the table that an upgraded store keeps for Belays of format 1 to stop at.
func storedNames(t *testing.T, config engine.Config) (names string) {
	query := `SELECT group_concat(name, ' ' ORDER BY name) FROM sqlite_schema WHERE name <> 'storage_format'`
	if config.Database != "" {
		query = `SELECT string_agg(relname, ' ' ORDER BY relname) FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relname !~ '^storage_format'`
	}
	et.Must(0, openTables(t, config).QueryRow(query).Scan(&names))(t)
	return names
}

// doKeptJobs does jobs until none is left, and gives each process's compensation handlers in the order in which they ran.
func doKeptJobs(r *et.Rig) map[string]string {
	undone := map[string]string{}
	for done := -1; done != 0; {
		done = 0
		for _, jobType := range []string{"work", "extra", "later", "listen", "each", "undo-first", "undo-second", bpmn.UserTaskJobType} {
			for _, job := range r.Ready(jobType) {
				if strings.HasPrefix(jobType, "undo") {
					undone[et.Must(r.ProcessInstance(r.Context(), job.Instance))(r.T).ProcessID] += jobType + " "
				}
				answer := engine.CompleteJob{Job: job.Key}
				if jobType != "listen" {
					answer.Variables = r.Variables(`{"result": 1}`)
				}
				r.Check(r.Do(r.Context(), answer))
				done++
			}
		}
	}
	return undone
}

func checkKeptOutcomes(r *et.Rig, undone map[string]string) {
	for _, instance := range found(r, r.SearchProcessInstances) {
		want := "COMPLETED"
		if instance.ProcessID == "undoing" {
			want = "TERMINATED"
		}
		et.Equal(r.T, "state of "+instance.ProcessID, instance.State, want)
	}
	for _, process := range []string{"undoable", "compensating", "undoing"} {
		et.Equal(r.T, "handlers of "+process, undone[process], "undo-second undo-first ")
	}
	ended, batch := instancesByProcess(r), found(r, r.SearchBatches)[0]
	report := et.Must(r.Report(r.Context(), api.ReportQuery{ProcessID: "ended"}))(r.T)
	et.Equal(r.T, "outcome of an old instance, and its count", fmt.Sprint(ended["ended"].Outcome, " ", report.Outcomes[0].Outcome, " ", report.Started, report.Completed), "end end 1 1")
	for process, part := range map[string]string{
		"ready":     `"price":0.10000000000000000001`,
		"buffered":  `"text":"früh"`,
		"suspended": `"answer":"kept"`,
		"listening": `"verdict":"yes"`,
		"deciding":  `"again":"large"`,
		"scheduled": `"result":1`,
		"in-turn":   `"results":[0,1,1]`,
		"wide":      `"results":[` + strings.Repeat("2,", batch.Total-1) + `2]`,
	} {
		if result := r.Result(ended[process].Key); !strings.Contains(result, part) {
			r.T.Errorf("the result of %s lacks %.50s: %.200s", process, part, result)
		}
	}
	et.Equal(r.T, "instances that the two tickets started", len(found(r, r.SearchProcessInstances, api.Equal("processDefinitionId", "tickets"))), 2)
	et.Equal(r.T, "evaluations", len(found(r, r.SearchDecisionInstances)), 2)
	et.Equal(r.T, "state of the batch", batch.State, "COMPLETED")
	told := ""
	for _, entry := range et.Must(r.History(r.Context(), ended["failed"].Key, engine.HistoryQuery{}))(r.T) {
		told += entry.Text + "\n"
	}
	et.Equal(r.T, "the history tells of the old failure", strings.Contains(told, "the bank is closed"), true)
	et.Equal(r.T, "the first event", et.Must(r.Events(r.Context(), 0, 1))(r.T)[0].Number, 1)
}

func instancesByProcess(r *et.Rig) map[string]api.ProcessInstance {
	instances := map[string]api.ProcessInstance{}
	for _, instance := range found(r, r.SearchProcessInstances) {
		instances[instance.ProcessID] = instance
	}
	return instances
}

// found gives the first page of a search, which must not be empty.
func found[T any](r *et.Rig, search func(context.Context, engine.Query) (api.Page[T], error), filter ...engine.Condition) []T {
	r.T.Helper()
	items := et.Must(search(r.Context(), engine.Query{Filter: filter}))(r.T).Items
	if len(items) == 0 {
		r.T.Fatalf("nothing matches %v", filter)
	}
	return items
}
