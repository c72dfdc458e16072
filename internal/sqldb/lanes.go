package sqldb

import (
	"context"
	"errors"
	"slices"
)

// Lane is a kind of read that may take long. Each may have only so many of
// the reading connections, so that a quick read always finds one.
type Lane int

const (
	// Searching is for queries that may have to pass many rows.
	Searching Lane = iota
	// Replaying is for long histories and large pages. Each takes a core, and much memory.
	Replaying
)

var laneWidths = [...]int{Searching: readers - 2, Replaying: 1}

type lanes [len(laneWidths)]chan struct{}

func newLanes() (l lanes) {
	for lane, width := range laneWidths {
		l[lane] = make(chan struct{}, width)
	}
	return l
}

// laneIsFull has DB.Read wait without its connection.
type laneIsFull struct{ lane Lane }

func (laneIsFull) Error() string { return "too many slow reads are under way" }

// Enter takes a place in a lane until the read ends. If it returns an error,
// pass that on: the read is then run again from its start, once there is a place.
func (c *Conn) Enter(lane Lane) error {
	if c.isWriter || slices.Contains(c.lanes, lane) {
		return nil
	}
	select {
	case c.db.lanes[lane] <- struct{}{}:
		c.lanes = append(c.lanes, lane)
		return nil
	default:
		return laneIsFull{lane}
	}
}

// Read calls read with a connection that sees one moment of the database.
func (db *DB) Read(ctx context.Context, read func(*Conn) error) error {
	for held := []Lane(nil); ; {
		err := db.readHolding(ctx, held, read)
		full, mustWait := errors.AsType[laneIsFull](err)
		if !mustWait {
			return err
		}
		select {
		case db.lanes[full.lane] <- struct{}{}:
			held = []Lane{full.lane}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (db *DB) readHolding(ctx context.Context, held []Lane, read func(*Conn) error) error {
	defer func() {
		for _, lane := range held {
			<-db.lanes[lane]
		}
	}()
	begin := "BEGIN"
	if db.Postgres {
		begin = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
	}
	c, err := db.begin(ctx, db.reader, begin)
	if err != nil {
		return err
	}
	defer c.Rollback()
	c.lanes = held
	defer func() { held = c.lanes }()
	return read(c)
}
