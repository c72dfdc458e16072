package simulation

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"github.com/lib/pq"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
)

var errRolledBack = &api.Error{Code: api.InvalidState, Message: "rolled back"}

var refusals = []string{"lock_not_available", "no_data_found", "unique_violation"}

// transact gives commands in a transaction of an application's, whether any node is up or not.
// Others act while it is open. It returns the last command's number, and an error unless it has committed.
func (c *client) transact(query string, args ...any) (command int64, err error) {
	db, err := sql.Open("postgres", c.config.Database)
	if !c.succeeded(err) {
		return 0, errRolledBack
	}
	defer db.Close()
	tx, err := db.Begin()
	if !c.succeeded(err) {
		return 0, errRolledBack
	}
	// Whoever holds a lock is waiting for its turn.
	_, err = tx.Exec(`SET LOCAL lock_timeout = 1`)
	err = errors.Join(err, tx.QueryRow(query, args...).Scan(&command))
	for range c.IntN(4) {
		c.yield(c.name)
	}
	// Only a lock, or a job that is gone or has been completed, is a reason to refuse.
	if refusal, ok := errors.AsType[*pq.Error](err); err != nil && (!ok || !slices.Contains(refusals, refusal.Code.Name())) {
		c.succeeded(err)
	}
	if err != nil || c.oneIn(4) {
		c.succeeded(tx.Rollback())
		return 0, errRolledBack
	}
	c.succeeded(tx.Commit())
	if n := pick(c.dice, c.nodes...); n.up != nil && n.up.heard != nil {
		n.up.heard(`{"inbox":true}`)
	}
	return command, nil
}

func startInTransaction(c *client) {
	if c.config.Database == "" {
		return
	}
	_, err := c.transact(`SELECT belay_start('booking', json_build_object('key', $1::text), tags => ARRAY[$1::text])
		+ belay_publish('booked', $1, json_build_object('tag', $1::text), '100 days')`, c.tag)
	c.expect(err, exactly, 0, factStarted, c.tag)
	c.expect(err, exactly, 0, factReceived, "booking", c.tag)
}

// committedCompletion is a completion that is either applied, or refused by an event.
type committedCompletion struct {
	command int64
	job     *api.ActivatedJob
	began   time.Time
}

func completeInTransaction(c *client, job *api.ActivatedJob) {
	if c.config.Database == "" {
		completeJob(c, job)
	} else if command, err := c.transact(`SELECT belay_complete($1)`, job.Key); err == nil {
		c.completions = append(c.completions, committedCompletion{command, job, c.began})
	}
}

// readCompletions enters them in the ledger, now that it is known which were refused.
func readCompletions(c *client, _ *facts) {
	var refused []int64
	for after, isMore := 0, len(c.completions) > 0; isMore; {
		events, err := ask(c, func(e *engine.Engine, ctx context.Context) ([]api.Entry, error) { return e.Events(ctx, after, 0) })
		isMore = c.succeeded(err) && len(events) > 0
		for _, event := range events {
			after, refused = event.Number, append(refused, event.Command)
		}
	}
	for _, done := range c.completions {
		var outcome error
		if slices.Contains(refused, done.command) {
			outcome = &api.Error{Code: api.NotFound, Message: "refused by an event"}
		} else if c.mayBeDeleted(0, done.began) {
			outcome = errNoAnswer // retention may have taken the event
		}
		c.operation, c.began = "complete in a transaction", done.began
		c.expect(outcome, exactly, done.job.Root, factEntry, api.JobCompleted, done.job.Key)
	}
}
