package persistence

import (
	"database/sql"
	"fmt"
	"slices"

	"github.com/belay-bpmn/belay/internal/panics"
	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// Tx is a transaction. After any error, it must be rolled back.
type Tx struct {
	Reader
	store *Store
	// changed lists the instances that this transaction has appended to.
	changed []*Instance
	// indexed lists the running instances that it has indexed, which may leave the cache.
	indexed []*Instance
	// indexedChanges is about the rows that it has made for searches.
	indexedChanges int
	// locked holds the names that it has passed to Lock.
	locked map[string]bool
	// loaded counts the bytes of the instances that it has loaded, and insists is set during Insist.
	loaded  int
	insists bool
	// loadsShare is set during PrefetchShare, and unloaded lists the instances that it had no room for.
	loadsShare bool
	unloaded   []state.Key
	// hasMoved is for HasMovedInstances.
	hasMoved bool
	// assumed is nil unless it has begun by assuming.
	assumed *assumed
	// isEnding is set during Commit.
	isEnding bool
	// Moment is the state of the database when the transaction began.
	Moment
}

// Pin stores the time at which a controlled clock stands, or that it runs.
func (tx *Tx) Pin(at sql.NullInt64) error {
	tx.Pinned = at
	return tx.conn.Exec(`UPDATE belay_setting SET value = ? WHERE name = 'clock'`, at)
}

// Commit makes the transaction durable. After an error it has been rolled back,
// unless the error is ErrUnknownOutcome.
func (tx *Tx) Commit() error {
	s := tx.store
	if err := panics.Catch(tx.writeChanges); err != nil {
		tx.Rollback()
		return err
	}
	if err := tx.conn.Commit(); err != nil {
		tx.forget()
		return err
	}
	s.moment = tx.Moment
	if err := panics.Catch(tx.tidyMemory); err != nil {
		s.forget()
		return fmt.Errorf("%w: %w", ErrUnknownOutcome, err) // so that the caller forgets too, and redoes nothing
	}
	return nil
}

func (tx *Tx) writeChanges() error {
	tx.isEnding = true
	if tx.store.Shared() {
		if err := tx.conn.AboutToCommit(); err != nil {
			return err
		}
		return tx.write(tx.changed, false)
	}
	if err := tx.writeJournal(); err != nil {
		return err
	}
	return tx.trimJournal()
}

func (tx *Tx) tidyMemory() error {
	if b := &tx.store.backlog; b.droppedBytes > mostDroppedBytes {
		b.prune()
	} else if len(b.withUnsavedWaits) > 2*b.count {
		b.pruneUnsavedWaits()
	}
	tx.store.evict(tx.indexed)
	return nil
}

// Rollback undoes the transaction.
func (tx *Tx) Rollback() {
	tx.conn.Rollback()
	tx.forget()
}

// Lock keeps other nodes from whatever the names stand for, until the transaction ends. It takes them in an order that all nodes share.
func (tx *Tx) Lock(names ...string) error {
	if !tx.store.Shared() {
		return nil
	}
	if tx.locked == nil {
		tx.locked = map[string]bool{}
	}
	var wanted []any
	for _, name := range slices.Sorted(slices.Values(names)) {
		if !tx.locked[name] {
			wanted, tx.locked[name] = append(wanted, sqldb.Indexable(name)), true
		}
	}
	return tx.conn.QueryEach(`SELECT pg_advisory_xact_lock(hashtextextended(?, 0))`, wanted, func(sqldb.Scan) error { return nil })
}

// LockAll waits for the transactions of other nodes, and holds off their next
// until this one ends. It is for rare work, and comes before any other lock that it needs.
func (tx *Tx) LockAll() error { return tx.conn.ExcludeWriters() }
