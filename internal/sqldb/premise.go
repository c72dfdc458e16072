package sqldb

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/lib/pq"

	"github.com/belay-bpmn/belay/internal/panics"
)

// A transaction on PostgreSQL may rest on a premise, in place of a first query: nothing is sent until it
// has a statement, and the premise is checked just before that. If it has none but its last bulks, one
// statement checks, writes and commits, in one round trip.
//
// Whatever fails up to the check is a conflict, so that the caller tries again without a premise.

// Premise is a query that takes the transaction's locks, and fails unless all is as its caller has assumed.
// Its parameters are text. A database has only one such query.
type Premise struct {
	Query string
	// Args is called when the query is sent.
	Args func() []string
}

// WriteAssuming is Write on PostgreSQL, for a transaction with a premise.
func (db *DB) WriteAssuming(p Premise) (*Conn, error) {
	return db.take(context.Background(), db.writer, func(c *Conn) error {
		c.premise = p
		return nil
	})
}

// IsAssuming reports whether the transaction's premise has yet to be sent, and so may still grow.
func (c *Conn) IsAssuming() bool { return c.premise.Args != nil }

func (c *Conn) takePremise() (query string, args []string) {
	p := c.premise
	c.premise = Premise{}
	return p.Query, p.Args()
}

// checkPremise begins the transaction, if that has been put off.
func (c *Conn) checkPremise() error {
	if !c.IsAssuming() {
		return nil
	}
	query, args := c.takePremise()
	for i, arg := range args {
		args[i] = pq.QuoteLiteral(arg)
	}
	err := c.announce(beginReadCommitted, false)
	if err == nil {
		err = c.prepareAs("belay_premise", numberParameters(query))
	}
	if err == nil {
		_, err = c.conn.ExecContext(c.ctx, beginReadCommitted+"; EXECUTE belay_premise("+strings.Join(args, ", ")+")")
	}
	// The transaction must not go on, whatever its caller makes of the error.
	c.failed = asConflict(err)
	return c.failed
}

// commitAtOnce is Commit for a transaction that has sent nothing. PostgreSQL runs
// the parts of a WITH that nothing reads only after the query itself, so no row is written before the check.
func (c *Conn) commitAtOnce() error {
	defer func() { c.pool <- c }()
	isSent := false
	err := panics.Catch(func() error {
		parts, args := c.together.take()
		query, more := c.takePremise()
		for _, arg := range more {
			args = append(args, arg)
		}
		statement, err := c.prepare(parts + query)
		if err != nil {
			return err
		}
		isSent = true
		if err := c.announce("COMMIT", false); err != nil {
			return err
		}
		if _, err := statement.ExecContext(c.ctx, args...); err != nil {
			return err
		}
		return c.announce("COMMIT", true)
	})
	if err == nil || !isSent || provesRollback(err) {
		return asConflict(err)
	}
	return commitError(err)
}

// provesRollback is false for the errors about connections, which a pooler makes up when it has lost the server's answer.
func provesRollback(err error) bool {
	failure, isServers := errors.AsType[*pq.Error](err)
	return isServers && failure.Severity == "ERROR" && failure.Code.Class() != "08"
}

func asConflict(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %s", ErrConflict, err.Error())
}
