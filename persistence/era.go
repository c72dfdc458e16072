package persistence

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// A store can go back in time: a backup or a disk's snapshot is restored, or a
// standby that lags takes over. Others remember the keys that it has lost, so it
// must not give them out again. But nothing in a snapshot says that it is one.
//
// So whenever a store may have gone back, it begins a new era: a folder each time
// that it is opened, and PostgreSQL each time that it has been started, promoted
// or loaded. An era's keys begin at a number that follows from the clock, and
// running instances leave the rest of their blocks unused. Only a store's first
// era begins at the first key.
//
// The clock's number is beyond all lost keys as long as the era before took fewer
// than runsPerSecond on average. Eras use up no keys, however many there are.
//
// Event numbers have no gaps, which a mere restart must not change. They leap
// only in a store that is known to have been restored or promoted.

// runsPerSecond allows for 5,000 instances a second, and keeps keys below 2^53 until 2082.
const runsPerSecond = 50

var firstDay = time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC).UnixMilli()

// runAt is the last run of blocks that any era can have reserved by a time.
func runAt(now int64) int64 { return (now - firstDay) * runsPerSecond / 1000 }

type era struct {
	// origin tells the era from all others. It is empty until the first transaction.
	origin string
	// firstKey is above all keys of earlier eras. It is 0 in the first.
	firstKey state.Key
}

// firstEra is that of a folder which has just been created, and of a store in memory.
var firstEra = era{origin: "new"}

// beginFolderEra stores nothing, so that a folder on a full disk still opens. The next run that is reserved does.
func (tx *Tx) beginFolderEra() error {
	var run int64
	if _, err := tx.conn.Row(`SELECT value FROM belay_setting WHERE name = 'blocks'`, nil, &run); err != nil {
		return err
	}
	tx.store.era = era{"opened", state.Key(max(run, runAt(tx.Now))+1) * keysPerRun}
	return nil
}

// markBackup has a backup say that it is one. The mark is outside the tables, so that it fits any format.
func markBackup(ctx context.Context, file string) error {
	db, err := sqldb.OpenSQLite(file)
	if err != nil {
		return err
	}
	_, err = db.SQL.ExecContext(ctx, `PRAGMA journal_mode = DELETE; PRAGMA user_version = 1`)
	return errors.Join(err, db.Close())
}

// heedBackupMark is for a folder's first transaction that commits.
func (tx *Tx) heedBackupMark() error {
	var isBackup bool
	if _, err := tx.conn.Row(`SELECT user_version FROM pragma_user_version`, nil, &isBackup); err != nil || !isBackup {
		return err
	}
	if err := skipLostEvents(tx.conn, tx.Now); err != nil {
		return err
	}
	return tx.conn.Exec(`PRAGMA user_version = 0`)
}

// originOf is what belay_era.origin would be now, given the transaction that
// wrote the row. A restart or another server changes its first part.
func originOf(transaction string) string {
	return `concat(extract(epoch FROM pg_postmaster_start_time()), ` + placeOf(transaction) + `)`
}

// placeOf is the rest of an origin, which changes when the database, the table or the row is copied.
func placeOf(transaction string) string {
	return `concat(' ', pg_relation_filepath('belay_era'), ' ', ` + transaction + `)`
}

// timelineOf names PostgreSQL's timeline, which a promotion or a recovery from
// an archive changes. It is empty if the server does not tell.
func timelineOf(ctx context.Context, db *sqldb.DB) (timeline string) {
	_ = db.SQL.QueryRowContext(ctx, `SELECT left(pg_walfile_name(pg_current_wal_lsn()), 8)`).Scan(&timeline)
	return timeline
}

// claimEra writes the row with a timeline, unless another node has. While a dump
// is being loaded it fails, since the primary key that it needs comes after all data.
var claimEra = `INSERT INTO belay_era AS e VALUES (1, ` + originOf(`txid_current() % 4294967296`) + `, $1, 0)
	ON CONFLICT (id) DO UPDATE SET origin = excluded.origin, timeline = excluded.timeline WHERE e.origin <> ` + originOf(`e.xmin`)

// beginSharedEra is one transaction. No node takes keys meanwhile, since each finds the row out of date and waits for it.
func (s *Store) beginSharedEra() error {
	timeline := timelineOf(context.Background(), s.db)
	c, err := s.db.Write()
	if err != nil {
		return err
	}
	if err := writeEra(c, timeline); err != nil {
		c.Rollback()
		return err
	}
	if err := c.Commit(); err != nil {
		// This is not ErrUnknownOutcome, since no command was part of it.
		return fmt.Errorf("noting that PostgreSQL has been started or restored: %s", err.Error())
	}
	return nil
}

func writeEra(c *sqldb.Conn, timeline string) error {
	isRestored, err := c.Row(`SELECT 1 FROM belay_era WHERE id = 1 AND (timeline <> ? OR timeline = '' OR origin NOT LIKE '%' || `+placeOf("xmin")+`)`,
		sqldb.Args(timeline), new(int))
	if err != nil {
		return err
	}
	var now int64
	if isOurs, err := c.Row(claimEra+` RETURNING `+serverTime, sqldb.Args(timeline), &now); err != nil || !isOurs {
		return err
	}
	err = c.Exec(`UPDATE belay_era SET first_key = (setval('belay_block_run', greatest(nextval('belay_block_run'), ?)) + 1) * ? WHERE id = 1`, runAt(now), keysPerRun)
	if err != nil || !isRestored {
		return err
	}
	if err := closeFunctions(c); err != nil {
		return err
	}
	return skipLostEvents(c, now)
}

// closeFunctions takes Belay's functions from PUBLIC, which has them after a dump was loaded without its privileges.
func closeFunctions(c *sqldb.Conn) error {
	open, err := sqldb.Column[string](c, `SELECT p.oid::regprocedure::text FROM pg_proc p JOIN pg_class t ON t.relnamespace = p.pronamespace
		WHERE t.oid = 'belay_era'::regclass AND has_function_privilege('public', p.oid, 'EXECUTE')
		AND p.proname IN ('belay_notify', 'belay_enqueue', 'belay_start', 'belay_publish', 'belay_complete', 'belay_expect')`)
	if err != nil || len(open) == 0 {
		return err
	}
	return c.Exec(`REVOKE ALL ON FUNCTION ` + strings.Join(open, ", ") + ` FROM PUBLIC`)
}

var (
	// errNoEra says that belay_era is out of date.
	errNoEra = fmt.Errorf("PostgreSQL has been started, promoted or restored, and no node has noted it yet: %w", sqldb.ErrConflict)
	// errNewEra has the caller forget what it knows too, and try again.
	errNewEra = fmt.Errorf("PostgreSQL has been started, promoted or restored, and may have gone back in time: %w", sqldb.ErrConflict)
)

// enterEra notes the era that a shared database is in.
func (s *Store) enterEra(found era) error {
	if found.origin == "" {
		return errNoEra
	}
	before := s.era
	if s.era = found; before == found || before.origin == "" {
		return nil
	}
	s.damaged = nil
	clear(s.away)
	return errNewEra
}
