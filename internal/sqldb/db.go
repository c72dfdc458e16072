// Package sqldb hides the differences between SQLite and PostgreSQL. SQL above
// it is written once, with ? for parameters.
package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/lib/pq"
	"modernc.org/sqlite"

	"github.com/belay-bpmn/belay/internal/panics"
	"github.com/belay-bpmn/belay/internal/seam"
)

// readers is the number of queries that can run beside the commit loop.
const readers = 6

// DB is a database with one connection for writing and a few for reading.
type DB struct {
	// Postgres is false for SQLite.
	Postgres bool
	// SQL is for migrations and other work that needs no prepared statements.
	SQL *sql.DB

	writer, reader chan *Conn
	lanes          lanes
	writerSetup    []string
	// server is nil for SQLite.
	server *server
	// onStatement is nil outside tests.
	onStatement func(seam.Statement) error
}

// UseSeams comes before the first transaction.
func (db *DB) UseSeams(seams seam.Set) {
	db.onStatement = seams.Statement
	if timeout := seams.Sizes.LockTimeout; timeout > 0 && db.Postgres {
		db.writerSetup = append(slices.Clip(db.writerSetup), fmt.Sprint("SET lock_timeout = ", timeout.Milliseconds()))
	}
}

func newDB(handle *sql.DB, readers int) *DB {
	db := &DB{SQL: handle, writer: make(chan *Conn, 1), lanes: newLanes()}
	db.writer <- &Conn{db: db, isWriter: true}
	db.reader = db.writer
	if readers > 0 {
		db.reader = make(chan *Conn, readers)
		for range readers {
			db.reader <- &Conn{db: db}
		}
	}
	return db
}

// OpenSQLite opens or creates a database file, in which every commit is synced.
func OpenSQLite(path string) (*DB, error) {
	// As durable as fsync for the data, and quicker. Where the system lacks it, fsync stays.
	_, _ = sqlite.Fdatasync(true)
	handle, err := openFile(path, url.Values{"_pragma": {
		"busy_timeout(10000)", "journal_mode(WAL)", "synchronous(FULL)", "fullfsync(ON)", "journal_size_limit(67108864)",
	}})
	if err != nil {
		return nil, err
	}
	db := newDB(handle, readers)
	db.writerSetup = []string{"PRAGMA cache_size = -16384", "PRAGMA wal_autocheckpoint = 4000", "PRAGMA temp_store = MEMORY"}
	return db, nil
}

// OpenMemory opens a SQLite database that ends with its one connection, which
// readers therefore share with the writer.
func OpenMemory() (*DB, error) {
	handle, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		return nil, err
	}
	handle.SetMaxOpenConns(1)
	return newDB(handle, 0), nil
}

// Write takes the writing connection and begins a transaction, which the caller
// ends with Commit or Rollback.
func (db *DB) Write() (*Conn, error) {
	begin := "BEGIN IMMEDIATE"
	if db.Postgres {
		// The lock has a statement of its own, so that the next one sees what it has waited for.
		begin = "BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock_shared" + writersLock
	}
	return db.begin(context.Background(), db.writer, begin)
}

// writersLock is the key of the advisory lock that all writing transactions share.
const writersLock = "(2, 0)"

// These statements take a lock until the end of a transaction on PostgreSQL.
const (
	// LockWriters is what ExcludeWriters does.
	LockWriters = "SELECT pg_advisory_xact_lock" + writersLock
	// LockMigrations makes nodes take turns at changing the tables.
	LockMigrations = "SELECT pg_advisory_xact_lock(3, 0)"
)

// BeginLong begins a transaction that is durable and may take any time, unless this node falls silent.
func (db *DB) BeginLong(ctx context.Context) (*sql.Tx, error) {
	tx, err := db.SQL.BeginTx(ctx, nil)
	if err != nil || !db.Postgres {
		return tx, err
	}
	_, err = tx.ExecContext(ctx, `SET LOCAL idle_in_transaction_session_timeout = '1min'; SET LOCAL synchronous_commit = on`)
	if err != nil {
		return nil, errors.Join(err, tx.Rollback())
	}
	return tx, nil
}

// ExcludeWriters waits for the transactions of other nodes to end, and keeps
// them from beginning another until this one has ended.
func (c *Conn) ExcludeWriters() error {
	if !c.db.Postgres {
		return nil
	}
	return c.Exec(LockWriters)
}

func (db *DB) begin(ctx context.Context, pool chan *Conn, begin string) (*Conn, error) {
	var c *Conn
	select {
	case c = <-pool:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	c.pool, c.ctx = pool, ctx
	// Interrupting the only connection of an in-memory database could lose it.
	if c.isWriter {
		c.ctx = context.Background()
	}
	start := func() error { return c.start(begin) }
	err := panics.Catch(start)
	if err != nil && db.Postgres && !IsConflict(err) {
		// The connection may have been cut while it was idle.
		c.disconnect()
		err = panics.Catch(start)
	}
	if err != nil {
		c.Rollback()
		return nil, err
	}
	return c, nil
}

// Close waits for the connections that are in use, and closes the database.
func (db *DB) Close() error {
	for _, pool := range slices.Compact([]chan *Conn{db.reader, db.writer}) {
		idle := make([]*Conn, cap(pool))
		for i := range idle {
			idle[i] = <-pool
			idle[i].disconnect()
		}
		// A late caller then gets the error of a closed database, and does not wait for ever.
		defer func() {
			for _, c := range idle {
				pool <- c
			}
		}()
	}
	return db.SQL.Close()
}

// ForUpdate ends a query that locks its rows, or passes over those that another
// node has locked. SQLite has one writer, and needs neither.
func (db *DB) ForUpdate(skipLocked bool) string {
	switch {
	case !db.Postgres:
		return ""
	case skipLocked:
		return " FOR UPDATE SKIP LOCKED"
	}
	return " FOR UPDATE"
}

// Schema translates statements that create tables from SQLite's dialect.
func (db *DB) Schema(statements string) string {
	if !db.Postgres {
		return statements
	}
	return strings.NewReplacer(
		" INTEGER PRIMARY KEY AUTOINCREMENT", " BIGINT GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY",
		" INTEGER", " BIGINT", " BLOB", " BYTEA", " TEXT", ` TEXT COLLATE "C"`, " WITHOUT ROWID", "", "-- PostgreSQL: ", "",
	).Replace(statements)
}

// ErrConflict marks a further kind of error for IsConflict.
var ErrConflict = errors.New("the transaction must be redone")

// IsConflict reports whether a transaction failed only because of what another did, such as holding a lock.
func IsConflict(err error) bool {
	var failure *pq.Error
	return errors.Is(err, ErrConflict) || errors.As(err, &failure) && (failure.Code.Class() == "40" || failure.Code == "55P03")
}

// ErrUnknownOutcome marks a commit that failed in a way that may have left it applied.
var ErrUnknownOutcome = errors.New("the outcome of the commit is unknown")

func commitError(err error) error {
	var failure *sqlite.Error
	const diskFull = 13
	if IsConflict(err) || errors.As(err, &failure) && failure.Code() == diskFull {
		return err
	}
	return fmt.Errorf("%w: %w", ErrUnknownOutcome, err)
}

// IsBadData reports whether a statement failed because of the values in it or in its rows, and would again.
func IsBadData(err error) bool {
	if failure, ok := errors.AsType[*pq.Error](err); ok {
		class := failure.Code.Class()
		return class == "22" || class == "23" || class == "54" // a bad value, a constraint, a limit
	}
	const corrupt, tooBig, constraint, mismatch = 11, 18, 19, 20
	failure, ok := errors.AsType[*sqlite.Error](err)
	return ok && slices.Contains([]int{corrupt, tooBig, constraint, mismatch}, failure.Code()&0xff)
}
