package engine_test

import (
	"context"
	"database/sql"
	"log/slog"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/seam"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

// databaseOf connects to the rig's store, past its engine.
func databaseOf(r *et.Rig) *sql.DB {
	driver, source := "postgres", r.Config.Database
	if source == "" {
		driver, source = "sqlite", filepath.Join(r.Config.Folder, "belay.db")
	}
	return et.Must(sql.Open(driver, source))(r.T)
}

// damage changes the store while no engine has it open. $1 stands for bytes that nothing can read.
func damage(r *et.Rig, statements ...string) {
	r.Check(r.Close())
	db := databaseOf(r)
	for _, statement := range statements {
		result := et.Must(db.Exec(statement, []byte("\xff{")))(r.T)
		et.Equal(r.T, "whether rows have changed by "+statement, et.Must(result.RowsAffected())(r.T) > 0, true)
	}
	r.Check(db.Close())
	r.Reopen()
}

func TestStoredWorkThatCannotBeReadIsSetAsideByItself(t *testing.T) {
	type prepared struct {
		damage, event string
		// then meets the damage, if opening the store does not.
		then func()
	}
	for name, prepare := range map[string]func(r *et.Rig) prepared{
		"follow-up": func(*et.Rig) prepared {
			return prepared{damage: `INSERT INTO belay_follow_up (key, turn, work) VALUES (7, 0, $1)`, event: "follow-up 7"}
		},
		"batch": func(r *et.Rig) prepared {
			r.MustStart("job", nil)
			withSeams(r, seam.Set{Statement: func(s seam.Statement) error {
				if strings.Contains(s.SQL, "SELECT key, work FROM belay_follow_up") {
					return context.Canceled // so that the batch is stored and not begun
				}
				return nil
			}})
			et.Must(r.StartBatch(r.Context(), engine.NewBatch{Filter: engine.BatchFilter{ProcessID: "job"}, Command: engine.Cancel{}}))(r.T)
			return prepared{damage: `UPDATE belay_batch SET work = $1`, event: "the command of batch"}
		},
		"message": func(r *et.Rig) prepared {
			for _, ttl := range []time.Duration{24 * time.Hour, 48 * time.Hour} {
				et.Must(r.Publish(r.Context(), engine.Message{Name: "news", CorrelationKey: "k", TimeToLive: ttl, Variables: r.Variables(`{"hours":%v}`, ttl.Hours())}))(r.T)
			}
			return prepared{`UPDATE belay_message SET variables = $1 WHERE position = (SELECT min(position) FROM belay_message)`, "buffered message", func() {
				et.Equal(r.T, "what the next message gave", r.Result(r.MustStart("message", r.Variables(`{"key":"k"}`))), `{"key":"k","hours":48}`)
			}}
		},
		"instance": func(r *et.Rig) prepared {
			instance := r.MustStart("timer", nil)
			et.Must(r.ProcessInstance(r.Context(), instance))(r.T)
			// On SQLite the journal alone holds this change.
			r.Check(r.Do(r.Context(), engine.SetVariables{Element: instance, Variables: r.Variables(`{"a":1}`)}))
			return prepared{`UPDATE belay_history SET records = $1 WHERE version = 1`, "process instance", func() {
				err := r.Do(r.Context(), engine.Cancel{Instance: instance})
				et.Equal(r.T, "the code for a command to it", engine.CodeOf(err), engine.Internal)
			}}
		},
	} {
		t.Run(name, func(t *testing.T) {
			et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
				r.Config.Logger = slog.New(slog.DiscardHandler)
				r.MustDeploy(et.Process("timer", et.Timer("wait", "PT1H")), et.Process("job", et.Task("work")), et.Process("message", et.Message("wait", "news")))
				p := prepare(r)
				damage(r, p.damage)
				if p.then != nil {
					p.then()
				}
				healthy := r.MustStart("timer", nil)
				r.Check(r.PinClock(r.Context(), time.Now().Add(2*time.Hour)))
				et.Equal(t, "the result behind the timer", r.Result(healthy), "{}")
				events := et.Must(r.Events(r.Context(), 0, 0))(t)
				if len(events) != 1 || events[0].Type != api.WorkSetAside || !strings.Contains(events[0].Text, p.event) {
					t.Errorf("events: %+v", events)
				}
				et.Equal(t, "the count", r.Stats(r.Context()).SetAside, 1)
			})
		})
	}
}

func TestAPanicInTheStoreDoesNotEndTheProgram(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		r.Config.Logger = slog.New(slog.DiscardHandler)
		r.MustDeploy(et.Process("job", et.Task("work")))
		var panicAt atomic.Pointer[string]
		withSeams(r, seam.Set{Statement: func(s seam.Statement) error {
			if at := panicAt.Load(); at != nil && s.IsWriter && strings.Contains(s.SQL, *at) && panicAt.CompareAndSwap(at, nil) {
				panic("planted")
			}
			return nil
		}})
		// The rows of belay_history are written by a goroutine of their own.
		for _, at := range []string{"BEGIN", "INTO belay_history", "COMMIT"} {
			for panicAt.Store(&at); panicAt.Load() != nil; {
				_, _ = r.Start(r.Context(), engine.NewInstance{ProcessID: "job"}) // it may be the one that meets the panic
				_, _ = r.SearchJobs(r.Context(), engine.Query{})
			}
			instance := r.MustStart("job", nil)
			r.Complete(r.Ready("work")...)
			et.Equal(t, "the result after a panic at "+at, r.Result(instance), "{}")
		}
		et.Equal(t, "findings", len(et.Must(engine.Verify(r.Context(), r.Config))(t).Findings), 0)
	})
}
