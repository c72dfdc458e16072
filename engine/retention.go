package engine

import (
	"context"
	"math"
	"time"

	"github.com/belay-bpmn/belay/internal/search"
	"github.com/belay-bpmn/belay/persistence"
)

// alertRetention is the least time that an event waits for the webhook, however short Config.Retain is.
const alertRetention = 7 * 24 * time.Hour

// retain deletes what is older than Config.Retain, until the engine closes.
// It looks outside the loop, and deletes in requests that are shed first.
func (e *Engine) retain() {
	// A pass also reads over the old instances that still run, so a long retention makes few.
	interval := min(max(e.config.Retain/20, 100*time.Millisecond), 10*time.Minute)
	for ctx, goOn := e.running, true; goOn; goOn = pause(ctx, interval) {
		now, err := e.Now(ctx)
		before := now.Add(-e.config.Retain).UnixMilli()
		if err == nil {
			err = e.expireInstances(ctx, before)
		}
		if err == nil {
			err = e.expireRecords(ctx, before)
		}
		if err != nil && ctx.Err() == nil {
			e.log.Warn("deleting old data failed, and is tried again later", "error", err)
		}
	}
}

// inSteps repeats a bounded piece of work, each time in a commit of its own, while there is more.
func (e *Engine) inSteps(ctx context.Context, step func(*transaction) (more bool, err error)) (err error) {
	for more := true; more && err == nil; {
		more, err = ask(ctx, e, request{startsWork: true}, step)
	}
	return err
}

func (e *Engine) expireInstances(ctx context.Context, before int64) error {
	var old []search.Age
	for after := (search.Age{Started: math.MinInt64}); ; {
		if len(old) == 0 {
			err := e.read(ctx, func(r persistence.Reader) (err error) {
				old, err = r.Search().EndedBy(before, after, itemsPerStep)
				return err
			})
			if err != nil || len(old) == 0 {
				return err
			}
		}
		done, err := ask(ctx, e, request{startsWork: true}, func(t *transaction) (done int, err error) {
			for start := time.Now(); err == nil && done < len(old) && time.Since(start) < dueWorkTime; done++ {
				_, err = t.tx.DeleteRoot(old[done].Key)
			}
			return done, err
		})
		if err != nil {
			return err
		}
		if done > 0 {
			after, old = old[done-1], old[done:]
		}
	}
}

func (e *Engine) expireRecords(ctx context.Context, before int64) error {
	return e.inSteps(ctx, func(t *transaction) (bool, error) {
		items, err := t.tx.ExpireBatches(before, itemsPerLoad)
		if err != nil {
			return false, err
		}
		events, unsent, err := t.tx.ExpireEvents(before, t.now-alertRetention.Milliseconds(), itemsPerLoad)
		if unsent > 0 {
			t.afterCommit = append(t.afterCommit, func() { t.log.Error("old alerts were deleted that the webhook never accepted", "events", unsent) })
		}
		return items == itemsPerLoad || events == itemsPerLoad, err
	})
}
