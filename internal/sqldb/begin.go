package sqldb

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/belay-bpmn/belay/internal/panics"
)

// PlanLife is how long PostgreSQL may keep a statement's plan. One made for an
// empty table may read all of it, and would be kept until the table is next analyzed.
const PlanLife = time.Second

const (
	beginReadCommitted = "BEGIN ISOLATION LEVEL READ COMMITTED"
	// beginShared gives the lock a statement of its own, so that the next one sees what it has waited for.
	beginShared = beginReadCommitted + "; EXECUTE belay_share"
)

// Write takes the writing connection and begins a transaction, which the caller
// ends with Commit or Rollback.
func (db *DB) Write() (*Conn, error) {
	if db.Postgres {
		return db.begin(context.Background(), db.writer, beginShared)
	}
	return db.begin(context.Background(), db.writer, "BEGIN IMMEDIATE")
}

// WriteAndRead is Write on PostgreSQL, with a first query in the same round trip. That
// has one parameter, $1, and gives one row. A database has only one such query.
func (db *DB) WriteAndRead(query string, arg int64, into ...any) (*Conn, error) {
	return db.take(context.Background(), db.writer, func(c *Conn) error {
		if err := c.announce(beginShared, false); err != nil {
			return err
		}
		if err := c.prepareAs("belay_opening (bigint)", query); err != nil {
			return err
		}
		rows, err := c.conn.QueryContext(c.ctx, fmt.Sprintf("%s; EXECUTE belay_opening(%d)", c.withFreshPlans(beginShared), arg))
		if err != nil {
			return err
		}
		for rows.Next() {
			continue // past the lock's own result
		}
		if err = sql.ErrNoRows; rows.NextResultSet() && rows.Next() {
			err = rows.Scan(into...)
		}
		return errors.Join(cmp.Or(rows.Err(), err), rows.Close())
	})
}

// prepareAs is for a query that shares its round trip with other statements, and so is run by name.
func (c *Conn) prepareAs(name, query string) (err error) {
	if c.preparedAs[name] != query {
		if _, err = c.conn.ExecContext(c.ctx, "PREPARE "+name+" AS "+query); err == nil {
			c.preparedAs[name] = query
		}
	}
	return err
}

func (db *DB) begin(ctx context.Context, pool chan *Conn, begin string) (*Conn, error) {
	return db.take(ctx, pool, func(c *Conn) error {
		if !db.Postgres {
			return c.Exec(begin)
		}
		if err := c.announce(begin, false); err != nil {
			return err
		}
		_, err := c.conn.ExecContext(c.ctx, c.withFreshPlans(begin)) // several statements can share a round trip only unprepared
		return err
	})
}

func (c *Conn) withFreshPlans(begin string) string {
	if time.Since(c.plannedAt) < PlanLife {
		return begin
	}
	c.plannedAt = time.Now()
	return begin + "; DISCARD PLANS"
}

// take waits for a connection, and has begin start a transaction on it.
func (db *DB) take(ctx context.Context, pool chan *Conn, begin func(*Conn) error) (*Conn, error) {
	if err := ctx.Err(); err != nil {
		return nil, err // the select would choose by chance
	}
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
	start := func() error {
		if err := c.connect(); err != nil {
			return err
		}
		return begin(c)
	}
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
