package persistence

import (
	"database/sql"
	"slices"
	"time"

	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// The root table says when each instance next has something to do by itself. It may be too early, but never too late.

// DueRoots lists root instances that may have something to do by now, the longest overdue first.
func (tx *Tx) DueRoots(now int64, limit int) ([]state.Key, error) {
	if _, err := tx.saveDue(); err != nil {
		return nil, err
	}
	roots, err := sqldb.Column[state.Key](tx.conn, `SELECT key FROM belay_root WHERE due <= ? ORDER BY due LIMIT ?`+tx.store.db.ForUpdate(true), now, limit+tx.store.passedOver())
	return slices.DeleteFunc(roots, tx.store.passesOver), err
}

// JustDueRoots lists those that have come due within the last second, the latest first.
func (tx *Tx) JustDueRoots(now int64, limit int) ([]state.Key, error) {
	if _, err := tx.saveDue(); err != nil {
		return nil, err
	}
	roots, err := sqldb.Column[state.Key](tx.conn, `SELECT key FROM belay_root WHERE due > ? AND due <= ? ORDER BY due DESC LIMIT ?`, now-time.Second.Milliseconds(), now, limit)
	return slices.DeleteFunc(roots, tx.store.passesOver), err
}

// Rested says that an instance which was due had nothing to do, so that its due time is corrected.
func (tx *Tx) Rested(in *Instance) error {
	// The row must not run ahead of the history. Saving corrects a due time that has passed.
	if in.Ended() || in.saved < in.version {
		return nil
	}
	in.due = dueOf(in)
	return tx.conn.Exec(`UPDATE belay_root SET due = ? WHERE key = ?`, in.due, in.Key())
}

func dueOf(in *Instance) sql.NullInt64 {
	at, ok := in.Due()
	return sql.NullInt64{Int64: at, Valid: ok}
}

// NextDue is the earliest time at which an instance or a start timer may have something to do.
func (tx *Tx) NextDue() (at int64, ok bool, err error) {
	unsaved, err := tx.saveDue()
	if err != nil {
		return 0, false, err
	}
	due := unsaved
	err = tx.conn.Query(`SELECT key, due FROM (SELECT key, due FROM belay_root WHERE due IS NOT NULL ORDER BY due LIMIT ?) soonest
		UNION ALL SELECT 0, min(due) FROM belay_start_event WHERE due IS NOT NULL`, sqldb.Args(1+tx.store.passedOver()), func(scan sqldb.Scan) error {
		var root state.Key
		var at sql.NullInt64
		err := scan(&root, &at)
		if !tx.store.passesOver(root) {
			due = earlier(due, at)
		}
		return err
	})
	return due.Int64, due.Valid, err
}

// saveDue makes the root table true about what is due by now, and returns the
// earliest due time that it may lack. Saving more would cost the other instances
// their bulk write whenever any timer fires.
func (tx *Tx) saveDue() (unsaved sql.NullInt64, _ error) {
	if tx.store.Shared() {
		return unsaved, tx.saveAll()
	}
	var outdated []*Instance
	for _, in := range tx.store.backlog.members() {
		due := dueOf(in)
		if either := earlier(due, in.due); either.Valid && either.Int64 <= tx.latest() {
			outdated = append(outdated, in)
		}
		if !tx.store.passesOver(in.Key()) {
			unsaved = earlier(unsaved, due)
		}
	}
	return unsaved, tx.write(outdated, false)
}

func earlier(a, b sql.NullInt64) sql.NullInt64 {
	if !a.Valid || b.Valid && b.Int64 < a.Int64 {
		return b
	}
	return a
}
