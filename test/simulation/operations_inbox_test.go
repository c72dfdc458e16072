package simulation

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/lib/pq"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
)

var errRolledBack = &api.Error{Code: api.InvalidState, Message: "rolled back"}

var refusals = []string{"lock_not_available", "no_data_found", "unique_violation"}

// transact gives commands in a transaction of an application's, whether any node is up or not.
// Others act while it is open. It scans the commands' numbers, and returns an error unless it has committed.
func (c *client) transact(query string, arg any, numbers ...any) error {
	db, err := sql.Open("postgres", c.config.Database)
	if !c.succeeded(err) {
		return errRolledBack
	}
	defer db.Close()
	tx, err := db.Begin()
	if !c.succeeded(err) {
		return errRolledBack
	}
	// Whoever holds a lock is waiting for its turn.
	_, err = tx.Exec(`SET LOCAL lock_timeout = 1`)
	err = errors.Join(err, tx.QueryRow(query, arg).Scan(numbers...))
	for range c.IntN(4) {
		c.yield(c.name)
	}
	// Only a lock, or a job that is gone or has been completed, is a reason to refuse.
	if refusal, ok := errors.AsType[*pq.Error](err); err != nil && (!ok || !slices.Contains(refusals, refusal.Code.Name())) {
		c.succeeded(err)
	}
	if err != nil || c.oneIn(4) {
		c.succeeded(tx.Rollback())
		return errRolledBack
	}
	c.succeeded(tx.Commit())
	if n := pick(c.dice, c.nodes...); n.up != nil && n.up.heard != nil {
		n.up.heard(`{"inbox":true}`)
	}
	return nil
}

// committed is a fact that shows, unless an event says that one of its commands was refused.
type committed struct {
	operation, fact string
	commands        []int64
	root            api.Key
	began           time.Time
	// isRefusable is set if the engine needs no fault for that.
	isRefusable bool
}

func startInTransaction(c *client) {
	if c.config.Database == "" {
		return
	}
	var start, publish int64
	err := c.transact(`SELECT belay_start('booking', json_build_object('key', $1::text), tags => ARRAY[$1::text]),
		belay_publish('booked', $1, json_build_object('tag', $1::text), '100 days')`, c.tag, &start, &publish)
	for _, done := range []committed{
		{operation: c.operation, fact: fmt.Sprintf(factStarted, c.tag), commands: []int64{start}, began: c.began},
		{operation: c.operation, fact: fmt.Sprintf(factReceived, "booking", c.tag), commands: []int64{start, publish}, began: c.began},
	} {
		if err == nil {
			c.committed = append(c.committed, done)
		} else {
			c.expect(err, exactly, 0, "%s", done.fact)
		}
	}
}

func completeInTransaction(c *client, job *api.ActivatedJob) {
	var command int64
	if c.config.Database == "" {
		completeJob(c, job)
	} else if c.transact(`SELECT belay_complete($1, '{"committed": true}')`, job.Key, &command) == nil {
		c.committed = append(c.committed, committed{c.operation, fmt.Sprintf(factEntry, api.JobCompleted, job.Key), []int64{command}, job.Root, c.began, true})
	}
}

// readCommitted enters them in the ledger, now that it is known which were refused.
func readCommitted(c *client, _ *facts) {
	reasons := map[int64]string{}
	for after, isMore := 0, len(c.committed) > 0; isMore; {
		events, err := ask(c, func(e *engine.Engine, ctx context.Context) ([]api.Entry, error) { return e.Events(ctx, after, 0) })
		isMore = c.succeeded(err) && len(events) > 0
		for _, event := range events {
			after, reasons[event.Command] = event.Number, event.Text
		}
	}
	for _, done := range c.committed {
		var outcome error
		// A command that panics twice is refused.
		if slices.ContainsFunc(done.commands, func(n int64) bool { return reasons[n] != "" && done.isRefusable || isInjected(reasons[n]) }) {
			outcome = &api.Error{Code: api.NotFound, Message: "refused by an event"}
		} else if c.mayBeDeleted(0, done.began) {
			outcome = errNoAnswer // retention may have taken the event
		}
		c.operation, c.began = done.operation, done.began
		c.expect(outcome, exactly, done.root, "%s", done.fact)
	}
}
