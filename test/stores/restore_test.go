package stores

import (
	"database/sql"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/engine"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
	"github.com/belay-bpmn/belay/internal/testkit/pgtest"
)

// shop notes every key and event number that the outside has been told, across all restores.
type shop struct {
	t         *testing.T
	told      map[engine.Key]bool
	lastEvent int
	// waiting is the first job of an order that runs when the backup is made.
	waiting engine.Key
}

func openShop(t *testing.T, r *et.Rig) *shop {
	s := &shop{t: t, told: map[engine.Key]bool{}}
	s.deploy(r, "charge")
	s.tell(r.MustStart("order", nil))
	s.waiting = r.Take("reserve").Key
	r.Check(r.Settle(r.Context()))
	return s
}

func (s *shop) tell(keys ...engine.Key) {
	s.t.Helper()
	for _, key := range keys {
		if s.told[key] || key >= 1<<53 {
			s.t.Fatalf("the key %d has been given to other work, or is too large", key)
		}
		s.told[key] = true
	}
}

func (s *shop) deploy(r *et.Rig, lastTask string) {
	s.tell(r.MustDeploy(et.Process("order", et.Task("reserve"), et.Task(lastTask))).Definitions[0].Key)
}

// trade goes on from the moment of the backup: with the order that was running, a new version, and a new order that fails.
func (s *shop) trade(r *et.Rig) {
	s.t.Helper()
	r.Check(r.Do(r.Context(), engine.CompleteJob{Job: s.waiting}))
	charge := r.Take("charge")
	s.tell(charge.Key, charge.Element)

	s.deploy(r, "bill")
	s.tell(r.MustStart("order", nil))
	r.Complete(r.Take("reserve"))
	r.Check(r.Do(r.Context(), engine.FailJob{Job: r.Take("bill").Key}))
	events := et.Must(r.Events(r.Context(), s.lastEvent, 0))(s.t)
	if len(events) == 0 {
		s.t.Fatalf("a reader who has seen event %d misses the new failure", s.lastEvent)
	}
	s.lastEvent = events[len(events)-1].Number

	r.Check(r.Settle(r.Context()))
	verdict := et.Must(engine.Verify(r.Context(), r.Config))(s.t)
	et.Equal(s.t, "findings", len(verdict.Findings), 0)
	et.Equal(s.t, "running instances", verdict.Running, 2)
	// Keys follow the clock, and each node has reserved a few hundredths of a second's worth.
	time.Sleep(200 * time.Millisecond)
}

func copyOf(t *testing.T, folder string) engine.Config {
	restored := engine.Config{Folder: filepath.Join(t.TempDir(), "restored")}
	et.Must(0, os.CopyFS(restored.Folder, os.DirFS(folder)))(t)
	return restored
}

func TestARestoredFolderGivesOutNoKeyAgain(t *testing.T) {
	t.Parallel()
	r, backup := et.Open(t, engine.Config{Folder: t.TempDir()}), filepath.Join(t.TempDir(), "backup")
	s := openShop(t, r)
	r.Check(engine.Backup(r.Context(), r.Config.Folder, backup))
	s.trade(r)
	for range 2 {
		s.trade(et.Open(t, copyOf(t, backup)))
	}
}

func TestASnapshotOfAFolderGivesOutNoKeyAgain(t *testing.T) {
	t.Parallel()
	r := et.Open(t, engine.Config{Folder: t.TempDir()})
	s := openShop(t, r)
	r.Check(r.Close())
	snapshot := copyOf(t, r.Config.Folder)
	r.Reopen()
	s.trade(r)
	s.lastEvent = 0 // a snapshot cannot be told from a restart, which leaves no gap in event numbers
	s.trade(et.Open(t, snapshot))
}

func TestARestoredDumpGivesOutNoKeyAgain(t *testing.T) {
	t.Parallel()
	r, dump := et.Open(t, engine.Config{Database: pgtest.Database(t)}), filepath.Join(t.TempDir(), "dump")
	s := openShop(t, r)
	pgtest.Run(t, "pg_dump", "--format=custom", "--file="+dump, r.Config.Database)
	s.trade(r)
	for range 2 {
		restored := engine.Config{Database: pgtest.Database(t)}
		pgtest.Run(t, "pg_restore", "--dbname="+restored.Database, dump)
		s.trade(et.Open(t, restored))
	}
}

func TestADumpRestoredWithoutPrivilegesOpensNoFunction(t *testing.T) {
	t.Parallel()
	r, dump := et.Open(t, engine.Config{Database: pgtest.Database(t)}), filepath.Join(t.TempDir(), "dump")
	pgtest.Run(t, "pg_dump", "--format=custom", "--file="+dump, r.Config.Database)
	restored := engine.Config{Database: pgtest.Database(t)}
	pgtest.Run(t, "pg_restore", "--no-acl", "--dbname="+restored.Database, dump)
	db := et.Must(sql.Open("postgres", restored.Database))(t)
	defer db.Close()
	open := func() (n int) {
		r.Check(db.QueryRow(`SELECT count(*) FROM pg_proc WHERE proname LIKE 'belay%' AND has_function_privilege('public', oid, 'EXECUTE')`).Scan(&n))
		return n
	}
	et.Equal(t, "functions that the restore has opened", open(), 6)
	et.Open(t, restored)
	et.Equal(t, "functions that are open once a node runs", open(), 0)
}

func TestNodesNoticeADumpRestoredUnderThem(t *testing.T) {
	t.Parallel()
	config, dump := engine.Config{Database: pgtest.Database(t)}, filepath.Join(t.TempDir(), "dump")
	first, second := et.Open(t, config), et.Open(t, config)
	s := openShop(t, first)
	pgtest.Run(t, "pg_dump", "--format=custom", "--file="+dump, config.Database)
	s.trade(first)
	for _, r := range []*et.Rig{second, first} {
		pgtest.Run(t, "pg_restore", "--clean", "--dbname="+config.Database, dump)
		s.trade(r)
	}
}

func TestNodesNoticeAFailoverToAStandbyThatLags(t *testing.T) {
	t.Parallel()
	primary := pgtest.Private(t)
	proxy := pgtest.StartProxy(t, et.Must(primary.NewDatabase())(t))
	r, other := et.Open(t, engine.Config{Database: proxy.Database}), et.Open(t, engine.Config{Database: proxy.Database})
	s := openShop(t, r)
	standby := primary.Standby(t)
	s.trade(r)
	lost := et.Must(r.Start(r.Context(), engine.NewInstance{ProcessID: "order"}))(t)
	awaited := make(chan error)
	go func() {
		_, err := r.Await(r.Context(), lost.Key)
		awaited <- err
	}()
	lostVersion := r.MustDeploy(et.Process("order", et.Task("other"))).Definitions[0].Key
	r.MustStart("order", nil)
	r.Check(standby.Promote())
	proxy.LeadTo(standby)
	r.Check(primary.Stop())

	// The other node is the one to find the database changed, so that this one must learn it from the row.
	eventually(t, func() error { return other.Settle(t.Context()) })
	eventually(t, func() error { return r.Settle(t.Context()) })
	et.Equal(t, "code for an instance that was lost", engine.CodeOf(r.Do(r.Context(), engine.Cancel{Instance: lost.Key})), engine.NotFound)
	_, err := r.Start(r.Context(), engine.NewInstance{Definition: lostVersion})
	et.Equal(t, "code for a version that was lost", engine.CodeOf(err), engine.NotFound)
	if err := <-awaited; engine.CodeOf(err) != engine.NotFound && engine.CodeOf(err) != engine.Unavailable {
		t.Errorf("the wait for an instance that was lost ended with %v", err)
	}
	s.trade(r)
}

func TestARestartOfPostgreSQLLeavesNoGapInEventNumbers(t *testing.T) {
	t.Parallel()
	server := pgtest.Private(t)
	r := et.Open(t, engine.Config{Database: et.Must(server.NewDatabase())(t)})
	s := openShop(t, r)
	r.Check(server.Restart())
	eventually(t, func() error { return r.Settle(t.Context()) })
	s.trade(r)
	et.Equal(t, "last event", s.lastEvent, len(et.Must(r.Events(r.Context(), 0, 0))(t)))
}

func TestAnotherNodeBeginsNoEra(t *testing.T) {
	t.Parallel()
	r := et.Open(t, engine.Config{Database: pgtest.Database(t)})
	openShop(t, r)
	execute(t, r.Config.Database, `VACUUM FREEZE`)
	r.Reopen()
	et.Equal(t, "the key is of the first era", r.MustStart("order", nil) < 10_000_000, true)
}

func eventually(t *testing.T, try func() error) {
	t.Helper()
	for start := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		if err := try(); err == nil {
			return
		} else if time.Since(start) > time.Minute {
			t.Fatal(err)
		}
	}
}

func execute(t *testing.T, database, statements string) {
	t.Helper()
	db := et.Must(sql.Open("postgres", database))(t)
	defer db.Close()
	et.Must(db.Exec(statements))(t)
}
