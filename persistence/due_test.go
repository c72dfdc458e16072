package persistence

import (
	"errors"
	"testing"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/seam"
	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// Verify compares the root table with the history, which lacks what only the journal has.
func TestADueTimeIsNotCorrectedAheadOfTheHistory(t *testing.T) {
	s := open(t, Config{Folder: t.TempDir(), CacheBytes: 1 << 20})
	defer func() { check(t, s.Close()) }()
	job := &state.Job{Type: "work", State: api.JobLocked, Due: 5}
	var root state.Key
	commit(t, s, func(tx *Tx) error {
		root = start(t, tx, "1", func(key state.Key, element *state.Element) (state.Intent, state.Entity) {
			job.Key = key
			job.Own(element)
			return state.JobCreated, job
		})
		return tx.CatchUp()
	})
	commit(t, s, func(tx *Tx) error {
		in, err := tx.Instance(root)
		check(t, err)
		var w state.Writer
		w.Begin(in.State, 2)
		job.State, job.Due = api.JobReady, 0
		w.Record(state.JobTimedOut, job)
		records, stored := w.End()
		tx.Append(in, records, stored)
		check(t, tx.Rested(in))
		due, err := sqldb.Column[int64](tx.conn, `SELECT coalesce(due, 0) FROM belay_root`)
		if len(due) != 1 || due[0] != 5 {
			t.Errorf("the root table has the due times %v, but the history still says 5", due)
		}
		return err
	})
}

func TestNothingStaysPostponedWhenATransactionCannotBegin(t *testing.T) {
	var failure error
	s, err := Open(seam.With(t.Context(), seam.Set{Statement: func(seam.Statement) error { return failure }}), Config{Folder: t.TempDir()})
	check(t, err)
	defer func() { check(t, s.Close()) }()
	s.Postpone(1)
	failure = errors.New("the database is away")
	if _, err := s.Begin(); err == nil || s.passesOver(1) {
		t.Errorf("Begin gave %v, and the key is passed over: %t", err, s.passesOver(1))
	}
}
