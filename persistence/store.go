// Package persistence stores instances, deployments and messages in SQLite or
// PostgreSQL, and keeps recently used instances in memory.
//
// An instance's records reach the database in up to three stages:
//
//  1. Journaled: SQLite only. A commit writes one journal row with the records
//     of all its instances. Opening the store replays the journal.
//  2. Saved: the records are in history, and the instance's due time, offered
//     jobs and subscriptions are in the tables where others find them.
//     PostgreSQL does this in every commit, since other nodes must see it.
//     SQLite does it later and in bulk, or before such a table is read.
//  3. Indexed: the search tables show it. Both do this later and in bulk, or
//     before a search.
//
// So an instance that starts and ends within moments is written to each table once.
//
// One goroutine at a time may use Begin and the Tx that it returns. Read is for any.
package persistence

import (
	"container/list"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"

	"github.com/belay-bpmn/belay/internal/seam"
	"github.com/belay-bpmn/belay/internal/search"
	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// Config says where the data is: in Folder, at the PostgreSQL address Database,
// or, with neither, in memory.
type Config struct {
	Folder   string
	Database string
	// CacheBytes roughly bounds the instances kept in memory.
	CacheBytes int
}

// fileName is the SQLite database in a data folder.
const fileName = "belay.db"

// Store is an open database and its cache.
type Store struct {
	config Config
	seams  seam.Set
	db     *sqldb.DB
	lock   *flock.Flock
	// open is held by each Read. A closed store's database may belong to another store by then.
	open     sync.RWMutex
	isClosed bool

	cache      map[state.Key]*Instance
	recent     list.List
	cacheBytes int
	// roots gives the root of the later key blocks that have been looked up.
	roots map[state.Key]state.Key

	// openedAt is the time of the first transaction.
	openedAt int64
	// heaviest is the one instance that may keep very large decoded values.
	heaviest *Instance

	// away holds the instances that other goroutines have, and toLoad those of them that none has begun to load.
	away   map[state.Key]*Absence
	toLoad []*Absence
	// toSnapshot lists the instances whose snapshots are to be stored apart.
	toSnapshot []state.Key
	postponed  map[state.Key]bool
	// damaged holds the error of each instance or follow-up that is set aside.
	damaged    map[state.Key]error
	unreported []Damage

	// moment is as the last commit left it, which stays true unless the database is shared.
	moment     Moment
	era        era
	trust      trust
	hasCompany bool
	backlog    backlog
	journal    journal
	keys       keyPool
	rows       instanceRows
	index      *search.Writer
	chosen     chosenNames
	// cursors spares the search for a buffered message from passing used ones again.
	cursors  map[[2]string]int64
	messages messageRows
	slots    slotRows
	gates    *sqldb.Bulk
	ahead    readAhead
	// transactions counts them, so that an instance knows whether this one has locked it.
	transactions int64
	// logWatchedIn is the one after which WatchLog last looked.
	logWatchedIn int64
}

// Open opens a store, and creates or migrates it as needed.
func Open(ctx context.Context, config Config) (*Store, error) {
	s := &Store{config: config, seams: seam.From(ctx), rows: newInstanceRows(), messages: newMessageRows(), slots: newSlotRows(), gates: newGateRows(), index: search.NewWriter(), away: map[state.Key]*Absence{}}
	s.forget()
	if err := s.connect(ctx); err != nil {
		return nil, errors.Join(err, s.disconnect())
	}
	s.db.UseSeams(s.seams)
	return s, nil
}

func (s *Store) connect(ctx context.Context) (err error) {
	switch {
	case s.config.Database != "":
		s.db, err = sqldb.OpenPostgres(ctx, s.config.Database)
	case s.config.Folder != "":
		if s.lock, err = lockFolder(s.config.Folder); err == nil {
			err = refuseMoved(s.config.Folder)
		}
		if err == nil {
			s.db, err = sqldb.OpenSQLite(filepath.Join(s.config.Folder, fileName))
		}
	default:
		select {
		case s.db = <-spareDatabases:
			s.era = firstEra
			return nil
		default:
			s.db, err = sqldb.OpenMemory()
		}
	}
	if err != nil {
		return err
	}
	isNew, err := Migrate(ctx, s.db)
	if isNew && !s.Shared() {
		s.era = firstEra
	}
	return err
}

func lockFolder(folder string) (*flock.Flock, error) {
	// Variables are often personal data, so the folder is for its owner alone.
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(folder, "belay.lock"))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		err = fmt.Errorf("the data folder %s is in use by another Belay; stop that one, or use another folder", folder)
	}
	return lock, err
}

// Shared reports whether other nodes may use the same database.
func (s *Store) Shared() bool { return s.config.Database != "" }

// SetCompany says whether requests keep coming. Smaller steps cost more in all, and are of use only to them.
func (s *Store) SetCompany(has bool) { s.hasCompany = has }

// RowCost is about how long a row holds up others, against SQLite. Steps that write many are that much smaller.
func (s *Store) RowCost() int {
	if s.Shared() && s.hasCompany {
		return 2
	}
	return 1
}

// Close closes the store. Whatever was committed stays.
func (s *Store) Close() error {
	s.open.Lock()
	defer s.open.Unlock()
	if s.isClosed {
		return nil
	}
	s.isClosed = true
	if s.config.Folder == "" && s.config.Database == "" && spare(s.db) {
		return nil
	}
	return s.disconnect()
}

func (s *Store) disconnect() (err error) {
	if s.db != nil {
		err = s.db.Close()
	}
	if s.lock != nil {
		err = errors.Join(err, s.lock.Close())
	}
	return err
}

// Reader reads what has been committed or, as part of a Tx, what that has written too.
type Reader struct{ conn *sqldb.Conn }

// Read calls read with one moment of the database. Instances are there only as
// far as they have been saved; see Tx.CatchUp.
func (s *Store) Read(ctx context.Context, read func(Reader) error) error {
	s.open.RLock()
	defer s.open.RUnlock()
	if s.isClosed {
		return errors.New("the store is closed")
	}
	return s.db.Read(ctx, func(c *sqldb.Conn) error { return read(Reader{c}) })
}

// Search gives access to the search tables.
func (r Reader) Search() search.Tables { return search.On(r.conn) }

// IsConflict reports whether a transaction failed only because of another node's, or because the
// database may have gone back in time. The caller should forget all that it has read, and redo it.
func IsConflict(err error) bool { return sqldb.IsConflict(err) }

// ErrUnknownOutcome marks the error of a commit that may have been applied all the same.
var ErrUnknownOutcome = sqldb.ErrUnknownOutcome

// Checkpoint does, between transactions, what would make a large commit twice as long. It reports whether there was any of that.
func (s *Store) Checkpoint() bool { return s.db.Checkpoint(true) }

// WatchLog follows each round, and keeps the end of a long read from making any commit long.
func (s *Store) WatchLog() {
	const transactionsPerLook = 16
	if s.transactions-s.logWatchedIn >= transactionsPerLook {
		s.logWatchedIn = s.transactions
		s.db.Checkpoint(false)
	}
}
