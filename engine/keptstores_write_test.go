package engine_test

import (
	"compress/gzip"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
	"github.com/belay-bpmn/belay/internal/testkit/pgtest"
)

var keepStores = flag.Bool("keep-stores", false, "write the kept stores of the present format, unless they exist; needs pg_dump")

// keptWidth is enough iterations for a batch of several steps.
const keptWidth = 4500

const keptPrice = `{"price": 0.10000000000000000001}`

var keptIdempotentStart = engine.NewInstance{ProcessID: "ended", IdempotencyKey: "once", BusinessID: "order-1", Tags: []string{"kept"}}

func writeKeptStores(t *testing.T) {
	keep(t, keptSQLite, func() []byte {
		config := filledStore(t, func() engine.Config { return engine.Config{Folder: t.TempDir()} })
		backup := filepath.Join(t.TempDir(), "backup")
		et.Must(0, engine.Backup(t.Context(), config.Folder, backup))(t)
		return et.Must(os.ReadFile(filepath.Join(backup, "belay.db")))(t)
	})
	keep(t, keptPostgreSQL, func() []byte {
		config := filledStore(t, func() engine.Config { return engine.Config{Database: pgtest.Database(t)} })
		dump := et.Must(exec.Command("pg_dump", "--no-owner", "--no-privileges", "--rows-per-insert=1000", config.Database).Output())(t)
		// Without psql's commands and one version's settings, any driver can load it into any server.
		return regexp.MustCompile(`(?m)^(\\(un)?restrict|SET) .*\n`).ReplaceAll(dump, nil)
	})
}

func keep(t *testing.T, name string, content func() []byte) {
	path := keptPath(engine.StorageFormat, name)
	if _, err := os.Stat(path); err == nil {
		t.Logf("%s exists, and stays as it is", path)
		return
	}
	data := content()
	et.Must(0, os.MkdirAll(filepath.Dir(path), 0o755))(t)
	file := et.Must(os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644))(t)
	zipped := gzip.NewWriter(file)
	_, err := zipped.Write(data)
	et.Must(0, errors.Join(err, zipped.Close(), file.Close()))(t)
}

// filledStore tries until an engine has been closed in the middle of its work,
// which it may otherwise finish first.
func filledStore(t *testing.T, empty func() engine.Config) engine.Config {
	for range 40 {
		r := et.Open(t, empty())
		fillKept(r)
		var last engine.Key
		if r.Config.Folder != "" {
			last = r.MustStart("ready", r.Variables(keptPrice)) // which only the journal is to know of
		}
		r.Check(r.Close())
		db := openTables(t, r.Config)
		if rowCount(t, db, "belay_follow_up") > 0 && rowCount(t, db, "belay_snapshot") > 0 && rowCount(t, db, fmt.Sprint("belay_history WHERE root = ", last)) == 0 {
			return r.Config
		}
	}
	t.Fatal("no store was left with a follow-up, a snapshot and, on SQLite, an instance that only the journal has; raise keptWidth")
	return engine.Config{}
}

func fillKept(r *et.Rig) {
	ctx := r.Context()
	do := func(command engine.Command) { r.Check(r.Begin(ctx, command)) }
	// The clock stays pinned in the store, so that nothing in it grows old.
	r.Check(r.PinClock(ctx, time.Date(2020, 1, 1, 9, 0, 0, 0, time.UTC)))
	r.MustDeploy(keptResources()...)
	et.Must(r.Start(ctx, keptIdempotentStart))(r.T)

	r.MustStart("failed", nil)
	do(engine.FailJob{Job: r.Take("work").Key, Message: "the bank is closed"})
	suspended, answer := r.MustStart("suspended", nil), r.Take("work")
	do(engine.InterveneInstance{Instance: suspended, Action: "suspend", Actor: "ada", Reason: "audit"})
	do(engine.CompleteJob{Job: answer.Key, Variables: r.Variables(`{"answer": "kept"}`)})
	r.MustStart("locked", r.Variables(`{"enoughForASnapshot": %q}`, strings.Repeat("x", 20_000)))
	r.Take("held")
	r.MustStart("backing-off", r.Variables(`{"enoughToBeStoredApart": %q}`, strings.Repeat("x", 1_100_000)))
	do(engine.FailJob{Job: r.Take("later").Key, Retries: 2})
	r.MustStart("in-turn", r.Variables(`{"items": [1, 2, 3]}`))
	do(engine.CompleteJob{Job: r.Take("each").Key, Variables: r.Variables(`{"result": 0}`)})

	for _, process := range []string{"undoing", "undoable", "compensating"} {
		r.MustStart(process, nil)
		r.Complete(r.Take("first"))
		r.Complete(r.Take("second"))
		if process == "undoing" {
			do(engine.FailJob{Job: r.Take("work").Key, Message: "sold out"})
		}
	}

	taskOf := func(process string) engine.Key {
		return found(r, r.SearchUserTasks, api.Equal("processInstanceKey", r.MustStart(process, nil)))[0].Key
	}
	do(engine.StartTask{Task: taskOf("asking")})
	do(engine.CompleteTask{Task: taskOf("listening"), Variables: r.Variables(`{"verdict": "yes"}`)})

	for _, m := range []engine.Message{{Name: "ticket", ID: "1"}, {Name: "ticket", ID: "2"}, {Name: "letter"}} {
		m.CorrelationKey, m.TimeToLive, m.Variables = "early", 24*time.Hour, r.Variables(`{"text": "früh"}`)
		et.Must(r.Publish(ctx, m))(r.T)
	}
	r.MustStart("ready", r.Variables(keptPrice))
	r.MustStart("buffered", r.Variables(`{"key": "early"}`))
	for _, process := range []string{
		"unmet", "asking-by-job", "starting", "awaiting", "sleeping", "signalled", "conditional", "racing",
		"joining", "joining-inclusively", "looping", "calling", "ad-hoc", "guarded", "deciding",
	} {
		r.MustStart(process, r.Variables(`{"key": "awaited", "ready": false, "weight": 30}`))
	}

	wide := r.MustStart("wide", r.Variables(`{"items": [%s0]}`, strings.Repeat("0,", keptWidth-1)))
	r.Check(r.Settle(ctx)) // so that the batch finds all iterations
	et.Must(r.StartBatch(ctx, engine.NewBatch{
		Filter:  engine.BatchFilter{Instances: []engine.Key{wide}, JobType: "each"},
		Command: engine.Intervene{Action: "complete", Variables: r.Variables(`{"result": 2}`), Actor: "ada"},
	}))(r.T)
}
