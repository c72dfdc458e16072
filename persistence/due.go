package persistence

import (
	"cmp"
	"database/sql"
	"slices"
	"time"

	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// The root table says when each saved instance next has something to do by itself. It may be too early, but never too late.

type dueRoot struct {
	key state.Key
	at  int64
}

func soonerFirst(a, b dueRoot) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.key, b.key)) }

// DueRoots lists root instances that may have something to do by now, the longest overdue first.
func (tx *Tx) DueRoots(now int64, limit int) ([]state.Key, error) {
	due, err := tx.listDue(state.Immediately, now, `ORDER BY due LIMIT ?`+tx.store.db.ForUpdate(true), limit+tx.store.passedOver())
	return firstKeys(due, limit), err
}

// JustDueRoots lists those that have come due within the last second, the latest first.
func (tx *Tx) JustDueRoots(now int64, limit int) ([]state.Key, error) {
	due, err := tx.listDue(now-time.Second.Milliseconds()+1, now, `ORDER BY due DESC LIMIT ?`, limit)
	slices.Reverse(due)
	return firstKeys(due, limit), err
}

// listDue gives some rows within a span of time, and all that is unsaved in it, the soonest first. An instance may be there twice.
func (tx *Tx) listDue(from, to int64, firstRows string, limit int) ([]dueRoot, error) {
	due, err := tx.unsavedDue()
	if err != nil {
		return nil, err
	}
	err = tx.conn.Query(`SELECT key, due FROM belay_root WHERE due BETWEEN ? AND ? `+firstRows, sqldb.Args(from, to, limit), func(scan sqldb.Scan) error {
		var row dueRoot
		err := scan(&row.key, &row.at)
		due = append(due, row)
		return err
	})
	due = slices.DeleteFunc(due, func(d dueRoot) bool { return d.at < from || d.at > to || tx.store.passesOver(d.key) })
	slices.SortFunc(due, soonerFirst)
	return due, err
}

func firstKeys(due []dueRoot, limit int) (keys []state.Key) {
	isListed := map[state.Key]bool{}
	for i := 0; i < len(due) && len(keys) < limit; i++ {
		if key := due[i].key; !isListed[key] {
			keys, isListed[key] = append(keys, key), true
		}
	}
	return keys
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
func (tx *Tx) NextDue() (next int64, ok bool, err error) {
	unsaved, err := tx.unsavedDue()
	if err != nil {
		return 0, false, err
	}
	consider := func(d dueRoot) {
		if (!ok || d.at < next) && !tx.store.passesOver(d.key) {
			next, ok = d.at, true
		}
	}
	for _, d := range unsaved {
		consider(d)
	}
	err = tx.conn.Query(`SELECT key, due FROM (SELECT key, due FROM belay_root WHERE due IS NOT NULL ORDER BY due LIMIT ?) soonest
		UNION ALL SELECT 0, due FROM (SELECT due FROM belay_start_event WHERE due IS NOT NULL ORDER BY due LIMIT 1) first`, sqldb.Args(1+tx.store.passedOver()), func(scan sqldb.Scan) error {
		var row dueRoot
		err := scan(&row.key, &row.at)
		consider(row)
		return err
	})
	return next, ok, err
}

// unsavedDue gives the due times that the root table may lack. It saves only the instances whose rows say wrongly that
// they are due, which every look would have to read past. Saving more would cost them their bulk write, and might take long.
func (tx *Tx) unsavedDue() (unsaved []dueRoot, _ error) {
	if tx.store.Shared() {
		return nil, tx.saveAll()
	}
	var outdated []*Instance
	for _, in := range tx.store.backlog.members() {
		at, ok := in.Due()
		if ok {
			unsaved = append(unsaved, dueRoot{in.Key(), at})
		}
		if in.due.Valid && in.due.Int64 <= tx.latest() && (!ok || at > tx.Now || at > in.due.Int64) {
			outdated = append(outdated, in)
		}
	}
	return unsaved, tx.write(outdated, false)
}
