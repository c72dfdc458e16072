package persistence

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/belay-bpmn/belay/internal/panics"
	"github.com/belay-bpmn/belay/internal/state"
)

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
func (s *Store) Begin() (*Tx, error) { return s.BeginFor(0) }

// BeginFor is Begin and Prefetch for one key, which saves a round trip.
func (s *Store) BeginFor(key state.Key) (*Tx, error) {
	tx, err := s.begin(key)
	for errors.Is(err, errReplayAgain) {
		tx, err = s.begin(key)
	}
	if errors.Is(err, errNoEra) {
		if err = s.beginSharedEra(); err == nil {
			tx, err = s.begin(key)
		}
	}
	return tx, err
}

func (s *Store) begin(key state.Key) (*Tx, error) {
	tx := &Tx{store: s}
	s.transactions++
	s.ahead = readAhead{}
	err := panics.Catch(func() error {
		if !s.Shared() {
			return tx.beginOwn()
		}
		root := s.likelyRoot(key)
		if s.mayAssume(root) {
			return tx.beginAssuming()
		}
		return tx.beginShared(root)
	})
	if tx.conn == nil {
		clear(s.postponed) // the caller forgets, and would never resume them
		return nil, err
	} else if err != nil {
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
	(SELECT format FROM belay_format WHERE id = 1), coalesce(e.origin, ''), coalesce(e.first_key, 0),
	coalesce(r.key, 0), coalesce(r.version, 0), coalesce(r.indexed, 0), coalesce(r.snapshot, 0), r.due, coalesce(r.size, 0)
	FROM (SELECT) one LEFT JOIN belay_era e ON e.id = 1 AND e.origin = ` + originOf("e.xmin") + `
	LEFT JOIN (SELECT ` + rootColumns + ` FROM belay_root WHERE key = $1 AND $1 > 0 FOR UPDATE) r ON true`

// beginShared reads, in one round trip, all that may have changed behind this node's back.
func (tx *Tx) beginShared(root state.Key) (err error) {
	var format int64
	var found era
	var row rootRow
	if !tx.lacks(root) {
		root = 0
	}
	into := append([]any{&tx.Now, &tx.Pinned, &tx.CatalogVersion, &format, &found.origin, &found.firstKey}, row.columns()...)
	if tx.conn, err = tx.store.db.WriteAndRead(sharedMoment, int64(root), into...); err != nil {
		return err
	}
	tx.store.trust.now, tx.store.trust.readAt = tx.Now, time.Now()
	tx.heedWallSeam()
	// An upgrade waits for this transaction, and this has waited for any upgrade.
	if format != Format {
		return fmt.Errorf("the data is now in storage format %d, but this node writes format %d; start a Belay that fits in its place", format, Format)
	}
	if err := tx.store.enterEra(found); err != nil || row.key == 0 {
		return err
	}
	return tx.loadOrSendAway([]rootRow{row})
}

// beginOwn is for a database that only this store changes.
func (tx *Tx) beginOwn() (err error) {
	s := tx.store
	if tx.conn, err = s.db.Write(); err != nil {
		return err
	}
	tx.Moment = s.moment
	tx.Now = time.Now().UnixMilli()
	tx.heedWallSeam()
	if s.journal.isReplayed {
		return nil
	}
	_, err = tx.conn.Row(`SELECT `+readSettings, nil, &tx.Pinned, &tx.CatalogVersion)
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

func (tx *Tx) heedWallSeam() {
	if wall := tx.store.seams.Wall; wall != nil {
		tx.Now = wall().UnixMilli()
	}
}
