package engine_test

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/search"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
	"github.com/belay-bpmn/belay/internal/testkit/pgtest"
)

// awkwardText is what PostgreSQL cannot hold, as JSON and as it is.
const awkwardJSON, awkwardText = `"a\u0000b"`, "a\x00b"

// stock is a store with something in most tables.
type stock struct{ working, sleeping, listening, wide, failed, ended engine.Key }

func fillStore(r *et.Rig) (s stock) {
	r.MustDeploy(et.Process("working", et.Task("work")), et.Process("sleeping", et.Timer("nap", "PT1H")), et.Process("listening", et.Message("letter", "letter")),
		et.Process("wide", et.EachTask("each")), et.Process("tickets", et.Message("start", "ticket"), et.Task("serve")), et.Process("empty"))
	s.failed = r.MustStart("working", nil)
	r.Check(r.Do(r.Context(), engine.FailJob{Job: r.Take("work").Key, Message: awkwardText + "\xff"}))
	s.working = et.Must(r.Start(r.Context(), engine.NewInstance{ProcessID: "working", IdempotencyKey: awkwardText, BusinessID: awkwardText}))(r.T).Key
	s.sleeping, s.ended = r.MustStart("sleeping", nil), r.MustStart("empty", nil)
	s.listening = r.MustStart("listening", r.Variables(`{"key": %s, %[1]s: "\\\t"}`, awkwardJSON))
	s.wide = r.MustStart("wide", r.Variables(`{"items": [%s0]}`, strings.Repeat("0,", 299)))
	for _, m := range []engine.Message{{Name: "ticket", ID: "1"}, {Name: "ticket", ID: "2"}, {Name: "letter", ID: awkwardText}} {
		m.CorrelationKey, m.TimeToLive, m.Variables = "early", 24*time.Hour, r.Variables(`{"text": %s}`, awkwardJSON)
		et.Must(r.Publish(r.Context(), m))(r.T)
	}
	r.Check(r.Settle(r.Context()))
	return s
}

func wantSound(t *testing.T, config engine.Config) api.Verdict {
	t.Helper()
	verdict := et.Must(engine.Verify(t.Context(), config))(t)
	et.Equal(t, "findings", strings.Join(verdict.Findings, "\n"), "")
	return verdict
}

func wantFailure(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one with %q", err, text)
	}
}

// openTables gives a test the tables themselves.
func openTables(t *testing.T, config engine.Config) *sql.DB {
	driver, address := "sqlite", filepath.Join(config.Folder, "belay.db")
	if config.Database != "" {
		driver, address = "postgres", config.Database
	}
	db := et.Must(sql.Open(driver, address))(t)
	t.Cleanup(func() { db.Close() })
	return db
}

func rowCount(t *testing.T, db *sql.DB, table string) (n int) {
	t.Helper()
	et.Must(0, db.QueryRow("SELECT count(*) FROM "+table).Scan(&n))(t)
	return n
}

func TestBackupUnderLoadHoldsAllThatWasAcknowledged(t *testing.T) {
	r := et.Open(t, engine.Config{Folder: t.TempDir()})
	r.MustDeploy(et.Process("working", et.Task("work")))
	// Without a pause, the store keeps these instances in its journal.
	var acknowledged atomic.Int64
	var isOver atomic.Bool
	var load sync.WaitGroup
	load.Go(func() {
		for !isOver.Load() && acknowledged.Load() < 2000 {
			if _, err := r.Start(t.Context(), engine.NewInstance{ProcessID: "working"}); err != nil {
				t.Error(err)
				return
			}
			acknowledged.Add(1)
		}
	})
	for acknowledged.Load() < 50 && !t.Failed() {
		time.Sleep(time.Millisecond)
	}
	restored, before := engine.Config{Folder: filepath.Join(t.TempDir(), "backup?#")}, int(acknowledged.Load())
	err := engine.Backup(t.Context(), r.Config.Folder, restored.Folder)
	isOver.Store(true)
	load.Wait()
	r.Check(err)
	wantFailure(t, engine.Backup(t.Context(), r.Config.Folder, restored.Folder), "exists already")
	et.Equal(t, "entries beside the backup", len(et.Must(os.ReadDir(filepath.Dir(restored.Folder)))(t)), 1)

	running := wantSound(t, restored).Running
	if running < before {
		t.Fatalf("the backup has %d instances, but %d had been acknowledged", running, before)
	}
	again := et.Open(t, restored)
	jobs := again.Ready("work")
	et.Equal(t, "jobs", len(jobs), running)
	again.Complete(jobs[0])
	again.Result(jobs[0].Instance)
}

func TestBackupHoldsTheJournal(t *testing.T) {
	r := et.Open(t, engine.Config{Folder: t.TempDir()})
	r.MustDeploy(et.Process("working", et.Task("work")))
	// The engine empties its journal when it is idle, which a slow machine may let it be.
	for journaled := 0; journaled == 0; {
		key, restored := r.MustStart("working", nil), engine.Config{Folder: filepath.Join(t.TempDir(), "backup")}
		r.Reopen()
		r.Check(engine.Backup(r.Context(), r.Config.Folder, restored.Folder))
		journaled = rowCount(t, openTables(t, restored), "belay_journal")
		jobs := et.Open(t, restored).Ready("work")
		et.Equal(t, "instance of the last job", jobs[len(jobs)-1].Instance, key)
	}
}

func TestCopyLetsInstancesGoOn(t *testing.T) {
	r, database := et.Open(t, engine.Config{Folder: t.TempDir()}), pgtest.Database(t)
	s := fillStore(r)
	_, err := engine.Copy(t.Context(), r.Config.Folder, database)
	wantFailure(t, err, "in use")
	lastEvent, lastKey := et.Must(r.LastEvent(t.Context()))(t), r.MustStart("sleeping", nil)
	r.Check(r.Close())
	before := wantSound(t, r.Config)
	et.Must(engine.Copy(t.Context(), r.Config.Folder, database))(t)
	_, err = engine.Copy(t.Context(), r.Config.Folder, database)
	wantFailure(t, err, "has been copied")

	r = et.Open(t, engine.Config{Database: database})
	et.Equal(t, "verdict", fmt.Sprint(wantSound(t, r.Config)), fmt.Sprint(before))
	et.Equal(t, "last event", et.Must(r.LastEvent(t.Context()))(t), lastEvent)
	et.Equal(t, "instance of the idempotency key", et.Must(r.Start(t.Context(), engine.NewInstance{ProcessID: "working", IdempotencyKey: awkwardText}))(t).Key, s.working)
	_, err = r.Publish(t.Context(), engine.Message{Name: "letter", CorrelationKey: "early", ID: awkwardText})
	et.Equal(t, "code for a repeated message", engine.CodeOf(err), engine.AlreadyExists)
	et.Must(r.Publish(t.Context(), engine.Message{Name: "letter", CorrelationKey: awkwardText, TimeToLive: time.Hour}))(t)
	late := r.MustStart("listening", r.Variables(`{"key": "early"}`))
	et.Equal(t, "keys go on rising", late > lastKey, true)
	et.Equal(t, "result", r.Result(late), `{"key":"early","text":`+awkwardJSON+`}`)
	for _, jobType := range []string{"work", "each", "serve", "serve"} {
		jobs := r.Ready(jobType)
		et.Equal(t, "there are jobs of type "+jobType, len(jobs) > 0, true)
		r.Complete(jobs...)
	}
	r.Check(r.PinClock(t.Context(), time.Now().Add(2*time.Hour)))
	et.Equal(t, "running instances, which is the failed one", wantSound(t, r.Config).Running, 1)
}

func TestFailedCopyLeavesNothing(t *testing.T) {
	r, target := et.Open(t, engine.Config{Folder: t.TempDir()}), engine.Config{Database: pgtest.Database(t)}
	fillStore(r)
	r.Check(r.Close())
	et.Must(openTables(t, r.Config).Exec(`CREATE TABLE zebra (stripes INTEGER)`))(t)
	_, err := engine.Copy(t.Context(), r.Config.Folder, target.Database)
	wantFailure(t, err, "zebra")
	et.Equal(t, "tables", rowCount(t, openTables(t, target), "pg_tables WHERE schemaname = 'public'"), 0)
}

func TestNoStoreIsCreatedByMistake(t *testing.T) {
	parent, database := t.TempDir(), pgtest.Database(t)
	for _, folder := range []string{parent, filepath.Join(parent, "misspelt")} {
		wantFailure(t, engine.Backup(t.Context(), folder, filepath.Join(parent, "backup")), "not a data folder")
		_, err := engine.Copy(t.Context(), folder, database)
		wantFailure(t, err, "not a data folder")
		_, err = engine.Verify(t.Context(), engine.Config{Folder: folder})
		wantFailure(t, err, "not a data folder")
	}
	_, err := engine.Verify(t.Context(), engine.Config{})
	wantFailure(t, err, "no data folder")
	_, err = engine.Verify(t.Context(), engine.Config{Database: database})
	wantFailure(t, err, "no data of Belay's")
	et.Equal(t, "files", len(et.Must(os.ReadDir(parent))(t)), 0)
	et.Equal(t, "tables", rowCount(t, openTables(t, engine.Config{Database: database}), "pg_tables WHERE schemaname = 'public'"), 0)
}

func TestAnInstanceWithManyChangesIsIndexedWhole(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		const items = 3000
		r.MustDeploy(et.Process("wide", et.EachTask("each")))
		r.MustStart("wide", r.Variables(`{"items": [%s0]}`, strings.Repeat("0,", items-1)))
		r.Check(r.Settle(r.Context()))
		// One command ends them all, so that their rows are written in several parts.
		r.Check(r.Do(r.Context(), engine.Cancel{Instance: r.Take("each").Instance}))
		r.Check(r.Settle(r.Context()))
		canceled := et.Must(r.SearchJobs(r.Context(), engine.Query{Filter: engine.Filter{api.Equal("state", "CANCELED")}}))(t)
		et.Equal(t, "canceled jobs", canceled.Total, items)
		if r.Check(r.Close()); r.Config.Folder != "" || r.Config.Database != "" {
			wantSound(t, r.Config)
		}
	})
}

func TestVerifyNamesEachDamage(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		s := fillStore(r)
		et.Must(r.NextDue(t.Context()))(t) // which saves and indexes everything
		et.Equal(t, "running instances", wantSound(t, r.Config).Running, 6)
		r.Check(r.Close())
		db := openTables(t, r.Config)
		f := fmt.Sprintf
		for i, c := range []struct{ table, damage, finding string }{
			{"belay_history", f("UPDATE belay_history SET records = 'junk' WHERE root = %d", s.ended), f("damaged: history at version 1: instance %d", s.ended)},
			{"belay_history", f("DELETE FROM belay_history WHERE root = %d", s.sleeping), f("orphaned: root row of instance %d", s.sleeping)},
			{"belay_root", f("DELETE FROM belay_root WHERE key = %d", s.working), f("missing: root row of instance %d", s.working)},
			{"belay_root", f("INSERT INTO belay_root VALUES (%d, 1, 1, 0, 0, NULL, 0)", s.ended), f("orphaned: root row of instance %d", s.ended)},
			{"belay_root", "UPDATE belay_root SET version = version + 1", f("missing: root row of instance %d", s.working)},
			{"belay_root", "UPDATE belay_root SET indexed = 0", f("damaged: root row of instance %d", s.working)},
			{"belay_root", "UPDATE belay_root SET due = NULL", f("missing: due time of instance %d", s.sleeping)},
			{"belay_root", "UPDATE belay_root SET due = due + 1", f("missing: due time of instance %d", s.sleeping)},
			{"belay_snapshot", "DELETE FROM belay_snapshot", f("missing: snapshot of instance %d", s.wide)},
			{"belay_snapshot", "UPDATE belay_snapshot SET records = substr(records, 1, 99)", f("orphaned: snapshot of instance %d", s.wide)},
			{"belay_figures", "DELETE FROM belay_figures WHERE span = 3600000", "damaged: figures for reports: "},
			{"belay_figures", "UPDATE belay_figures SET sheet = 'junk'", "damaged: figures for reports"},
			{"belay_trouble", f("INSERT INTO belay_trouble VALUES (77, %d, 'work', 0, 5, 1)", s.ended), "orphaned: search row belay_trouble"},
			{"belay_key_block", "DELETE FROM belay_key_block", f("missing: key blocks of instance %d", s.wide)},
			{"belay_key_block", "INSERT INTO belay_key_block VALUES (7000, 5000)", "orphaned: key blocks of instance 5000"},
			{"belay_offer", "DELETE FROM belay_offer WHERE type = 'work'", `missing: offer of job`},
			{"belay_offer", "INSERT INTO belay_offer VALUES ('work', '', 7)", `orphaned: offer of job 7 with type "work"`},
			{"belay_subscription", "DELETE FROM belay_subscription", "missing: subscription"},
			{"belay_subscription", "UPDATE belay_subscription SET topic = 'other'", `to topic "other"`},
			{"belay_start_lock", "DELETE FROM belay_start_lock", `missing: start lock of process "tickets" for correlation key "early"`},
			{"belay_start_lock", "INSERT INTO belay_start_lock VALUES ('tickets', 'late')", `orphaned: start lock of process "tickets" for correlation key "late"`},
			{"belay_start_line", "UPDATE belay_start_line SET correlation_key = 'late'", "orphaned: place in line"},
			{"belay_follow_up", `INSERT INTO belay_follow_up VALUES (7, 1, '{"kind":"other"}')`, "damaged: follow-up 7"},
			{"belay_follow_up", `INSERT INTO belay_follow_up VALUES (7, 1, '{"kind":"start slot","process":"p","correlationKey":"k"}')`, `missing: start lock of process "p"`},
			{"belay_follow_up_item", "INSERT INTO belay_follow_up_item VALUES (7, 8)", "orphaned: items of follow-up 7"},
			{"belay_batch", f("INSERT INTO belay_batch VALUES (7, '', '', '', '', %d, 1, 1, 0, 0, 0, 1, NULL)", search.BatchActive), "missing: follow-up of batch 7"},
			{"belay_batch", f("INSERT INTO belay_batch VALUES (7, '', '', '', '', %d, 1, 1, 0, 0, 0, 1, NULL)", search.BatchActive), "missing: items of batch 7"},
			{"belay_batch_item", "INSERT INTO belay_batch_item VALUES (1, 7, 1, 1, 1, 0, NULL, NULL)", "orphaned: items of batch 7"},
			{"belay_created", "UPDATE belay_created SET root = 5000", "orphaned: idempotency key of instance 5000"},
			{"belay_instance", f("DELETE FROM belay_instance WHERE key = %d", s.ended), f("missing: search row belay_instance %d", s.ended)},
			{"belay_element", "UPDATE belay_element SET state = 2", "missing: search row belay_element"},
			{"belay_job", "UPDATE belay_job SET instance = 5000", "orphaned: search row belay_job"},
			{"belay_variable", "UPDATE belay_variable SET value = 'null'", "missing: search row belay_variable"},
			{"belay_incident", "DELETE FROM belay_incident", "missing: search row belay_incident"},
			{"belay_blocked", "DELETE FROM belay_blocked", "missing: blocked element of incident"},
			{"belay_message_subscription", "DELETE FROM belay_message_subscription", "missing: search row belay_message_subscription"},
			{"belay_token", "INSERT INTO belay_token VALUES (7, 5000, 1)", "orphaned: search row belay_token 7"},
			{"belay_definition", "DELETE FROM belay_definition", "which has instances"},
			{"belay_file", "DELETE FROM belay_file", "missing: file of definition"},
			{"belay_journal", "INSERT INTO belay_journal VALUES (7, 'junk')", "damaged: journal row 7"},
		} {
			if testing.Short() && i%6 != 0 {
				continue
			}
			et.Must(db.Exec(f("CREATE TABLE sound AS SELECT * FROM %s; %s", c.table, c.damage)))(t)
			findings := et.Must(engine.Verify(t.Context(), r.Config))(t).Findings
			if !slices.ContainsFunc(findings, func(finding string) bool { return strings.Contains(finding, c.finding) }) {
				t.Errorf("after %s: got %.500s, want %s", c.damage, strings.Join(findings, "; "), c.finding)
			}
			et.Must(db.Exec(f("DELETE FROM %s; INSERT INTO %[1]s SELECT * FROM sound; DROP TABLE sound", c.table)))(t)
		}
		wantSound(t, r.Config)
	})
}

// Engines in memory take over each other's emptied databases.
func TestAClosedEngineReadsNothing(t *testing.T) {
	closed := et.Open(t, engine.Config{})
	closed.Check(closed.Close())
	key := et.Open(t, engine.Config{}).MustDeploy(et.Process("p")).Definitions[0].Key
	_, err := closed.Source(t.Context(), api.ProcessKind, key)
	et.Equal(t, "code", engine.CodeOf(err), engine.Unavailable)
}
