package persistence

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/belay-bpmn/belay/internal/panics"
	"github.com/belay-bpmn/belay/internal/sqldb"
)

// Tx is a transaction. After any error, it must be rolled back.
type Tx struct {
	Reader
	store *Store
	// changed lists the instances that this transaction has appended to.
	changed []*Instance
	// indexed lists the running instances that it has indexed, which may leave the cache.
	indexed []*Instance
	// locked holds the names that it has passed to Lock.
	locked map[string]bool
	// loaded counts the bytes of the instances that it has loaded, and insists is set during Insist.
	loaded  int
	insists bool
	// Moment is the state of the database when the transaction began.
	Moment
}

// Moment is what other nodes may change at any time, and every transaction needs.
type Moment struct {
	// Now is the time in Unix milliseconds. Nodes that share a database take it from there.
	Now int64
	// Pinned is the time at which a controlled clock stands, if it is valid.
	Pinned sql.NullInt64
	// CatalogVersion changes whenever a definition is added or deleted.
	CatalogVersion int64
}

// Begin starts a transaction. If its error is a conflict, the store has dropped its caches.
func (s *Store) Begin() (*Tx, error) {
	tx, err := s.begin()
	for errors.Is(err, errReplayAgain) {
		tx, err = s.begin()
	}
	if errors.Is(err, errNoEra) {
		if err = s.beginSharedEra(); err == nil {
			tx, err = s.begin()
		}
	}
	return tx, err
}

func (s *Store) begin() (*Tx, error) {
	conn, err := s.db.Write()
	if err != nil {
		clear(s.postponed) // the caller forgets, and would never resume them
		return nil, err
	}
	s.transactions++
	tx := &Tx{Reader: Reader{conn}, store: s}
	if s.Shared() {
		err = panics.Catch(tx.readShared)
	} else {
		err = panics.Catch(tx.readOwn)
	}
	if err != nil {
		tx.Rollback()
		return nil, err
	}
	s.openedAt = cmp.Or(s.openedAt, tx.Now)
	return tx, nil
}

const readSettings = `(SELECT value FROM belay_setting WHERE name = 'clock'), (SELECT value FROM belay_setting WHERE name = 'catalog')`

// serverTime is PostgreSQL's clock, in Unix milliseconds.
const serverTime = `(extract(epoch FROM clock_timestamp()) * 1000)::bigint`

var sharedMoment = `SELECT ` + serverTime + `, ` + readSettings + `,
	(SELECT format FROM belay_format WHERE id = 1), coalesce(e.origin, ''), coalesce(e.first_key, 0)
	FROM (SELECT) one LEFT JOIN belay_era e ON e.id = 1 AND e.origin = ` + originOf("e.xmin")

// readShared reads, in one round trip, all that may have changed behind this node's back.
func (tx *Tx) readShared() error {
	var format int64
	var found era
	if _, err := tx.conn.Row(sharedMoment, nil, &tx.Now, &tx.Pinned, &tx.CatalogVersion, &format, &found.origin, &found.firstKey); err != nil {
		return err
	}
	tx.heedWallSeam()
	// An upgrade waits for this transaction, and this has waited for any upgrade.
	if format != Format {
		return fmt.Errorf("the data is now in storage format %d, but this node writes format %d; start a Belay that fits in its place", format, Format)
	}
	return tx.store.enterEra(found)
}

// readOwn is for a database that only this store changes.
func (tx *Tx) readOwn() error {
	s := tx.store
	tx.Moment = s.moment
	tx.Now = time.Now().UnixMilli()
	tx.heedWallSeam()
	if s.journal.isReplayed {
		return nil
	}
	_, err := tx.conn.Row(`SELECT `+readSettings, nil, &tx.Pinned, &tx.CatalogVersion)
	if err == nil && s.era.origin == "" {
		err = tx.beginFolderEra()
	}
	if err == nil {
		err = tx.heedBackupMark()
	}
	if err != nil {
		return err
	}
	return tx.Insist(tx.replayJournal)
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
		s.forget()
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
	if tx.store.Shared() {
		return tx.write(tx.changed, false)
	}
	if err := tx.writeJournal(); err != nil {
		return err
	}
	return tx.trimJournal()
}

func (tx *Tx) tidyMemory() error {
	if b := &tx.store.backlog; len(b.withUnsavedWaits) > 2*b.count {
		b.pruneUnsavedWaits()
	}
	tx.store.evict(tx.indexed)
	return nil
}

// Rollback undoes the transaction.
func (tx *Tx) Rollback() {
	tx.conn.Rollback()
	tx.store.forget()
}

// Lock keeps other nodes from whatever the name stands for, until the transaction ends.
func (tx *Tx) Lock(name string) error {
	if !tx.store.Shared() || tx.locked[name] {
		return nil
	}
	if tx.locked == nil {
		tx.locked = map[string]bool{}
	}
	tx.locked[name] = true
	return tx.conn.Exec(`SELECT pg_advisory_xact_lock(hashtextextended(?, 0))`, sqldb.Indexable(name))
}

// LockAll waits for the transactions of other nodes, and holds off their next
// until this one ends. It is for rare work, and comes before any other lock that it needs.
func (tx *Tx) LockAll() error { return tx.conn.ExcludeWriters() }

func (tx *Tx) heedWallSeam() {
	if wall := tx.store.seams.Wall; wall != nil {
		tx.Now = wall().UnixMilli()
	}
}
