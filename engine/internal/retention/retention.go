// Package retention deletes what has ended long enough ago. It looks outside the
// loop, and deletes in small requests, of the kind that is shed first.
package retention

import (
	"context"
	"log/slog"
	"math"
	"time"

	"github.com/belay-bpmn/belay/engine/internal/execution"
	"github.com/belay-bpmn/belay/engine/internal/loop"
	"github.com/belay-bpmn/belay/engine/internal/wake"
	"github.com/belay-bpmn/belay/internal/search"
	"github.com/belay-bpmn/belay/persistence"
)

const (
	// instancesPerLook and rowsPerStep bound one read and one request.
	instancesPerLook, rowsPerStep = 256, 2048
)

// Cleaner deletes the instances, batches, events and errors of jobs that ended more than Period ago.
type Cleaner struct {
	Loop   *loop.Loop
	Log    *slog.Logger
	Period time.Duration
}

// Run cleans until the context ends.
func (c Cleaner) Run(ctx context.Context) {
	// A pass also reads over the old instances that still run, so a long retention makes few.
	interval := min(max(c.Period/20, 100*time.Millisecond), 10*time.Minute)
	for goOn := true; goOn; goOn = wake.Pause(ctx, interval) {
		before, err := loop.Ask(ctx, c.Loop, loop.Request{}, func(t *execution.Tx) (int64, error) { return t.Now - c.Period.Milliseconds(), nil })
		if err == nil {
			err = c.deleteInstances(ctx, before)
		}
		for more := true; more && err == nil; {
			more, err = loop.Ask(ctx, c.Loop, loop.Request{StartsWork: true}, func(t *execution.Tx) (bool, error) { return c.deleteRecords(t, before) })
		}
		if err == nil {
			err = c.Loop.Do(ctx, loop.Request{StartsWork: true}, func(t *execution.Tx) error { return t.Store.Search().ExpireJobErrors(before) })
		}
		if err != nil && ctx.Err() == nil {
			c.Log.Warn("deleting old data failed, and is tried again later", "error", err)
		}
	}
}

func (c Cleaner) deleteInstances(ctx context.Context, before int64) error {
	var old []search.Age
	for after, hasDeleted := (search.Age{Started: math.MinInt64}), false; ; hasDeleted = true {
		if len(old) == 0 {
			err := c.Loop.Read(ctx, func(r persistence.Reader) (err error) {
				old, err = r.Search().EndedBy(before, after, instancesPerLook)
				return err
			})
			if err == nil && len(old) == 0 && hasDeleted {
				return c.expireEndings(ctx, before)
			} else if err != nil || len(old) == 0 {
				return err
			}
		}
		if !hasDeleted {
			// An export tells by this time that retention has taken an instance from it.
			if err := c.Loop.Do(ctx, loop.Request{StartsWork: true}, func(t *execution.Tx) error { return t.Store.ExpireBy(before) }); err != nil {
				return err
			}
			// In steps, so that the first deletion finds little to write.
			if err := c.Loop.CatchUp(ctx); err != nil {
				return err
			}
		}
		done, err := loop.Ask(ctx, c.Loop, loop.Request{StartsWork: true}, func(t *execution.Tx) (done int, err error) {
			for hasTime := t.Slice(); err == nil && done < len(old) && (done == 0 || hasTime()); done++ {
				_, err = t.DeleteRoot(old[done].Key)
			}
			return done, err
		})
		if err != nil {
			return err
		}
		after, old = old[done-1], old[done:]
	}
}

func (c Cleaner) expireEndings(ctx context.Context, before int64) (err error) {
	for more := true; more && err == nil; {
		more, err = loop.Ask(ctx, c.Loop, loop.Request{StartsWork: true}, func(t *execution.Tx) (bool, error) { return t.Store.ExpireEndings(before) })
	}
	return err
}

func (c Cleaner) deleteRecords(t *execution.Tx, before int64) (more bool, _ error) {
	items, err := t.Store.ExpireBatches(before, rowsPerStep)
	if err != nil {
		return false, err
	}
	events, unsent, err := t.Store.ExpireEvents(before, t.Now-persistence.AlertRetention.Milliseconds(), rowsPerStep)
	if unsent > 0 {
		t.AfterCommit(func() { c.Log.Error("old alerts were deleted that the webhook never accepted", "events", unsent) })
	}
	return items == rowsPerStep || events == rowsPerStep, err
}
