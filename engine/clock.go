package engine

import (
	"context"
	"database/sql"
	"time"
)

// readClock sets the time of a transaction. It is the only source of time for instances.
func (t *transaction) readClock() {
	t.now, t.due.isPinned = t.tx.Now, t.config.ControlledClock && t.tx.Pinned.Valid
	if t.due.isPinned {
		t.now = t.tx.Pinned.Int64
	}
	t.due.now, t.due.readAt = t.now, time.Now()
}

// Now is the time by the engine's clock.
func (e *Engine) Now(ctx context.Context) (time.Time, error) {
	return ask(ctx, e, request{}, func(t *transaction) (time.Time, error) { return timeOf(t.now), nil })
}

// timeOf turns stored milliseconds into a time; 0, which stands for none, into the zero time.
func timeOf(millis int64) time.Time {
	if millis == 0 {
		return time.Time{}
	}
	return time.UnixMilli(millis).UTC()
}

// PinClock stops the engine's clock at a time, earlier or later, and returns
// once all that is then due has happened. It needs Config.ControlledClock.
func (e *Engine) PinClock(ctx context.Context, at time.Time) error {
	if at.UnixMilli() < 0 || at.UTC().Year() > 9999 {
		return refuse(InvalidArgument, "the clock can be pinned from 1970 to 9999, but the time is %d ms after 1970 began", at.UnixMilli())
	}
	// Stored times use 0 for none, so the very first millisecond is taken as the second.
	return e.pin(ctx, sql.NullInt64{Int64: max(at.UnixMilli(), 1), Valid: true})
}

// ResetClock lets a pinned clock follow real time again.
func (e *Engine) ResetClock(ctx context.Context) error { return e.pin(ctx, sql.NullInt64{}) }

func (e *Engine) pin(ctx context.Context, at sql.NullInt64) error {
	if !e.config.ControlledClock {
		return refuse(InvalidState, "the clock is not controlled; start Belay with --controlled-clock, which is meant for tests")
	}
	err := e.submit(ctx, &request{run: func(t *transaction) error {
		defer t.readClock()
		return t.tx.Pin(at)
	}})
	if err != nil {
		return err
	}
	return e.Settle(ctx)
}

// Settle returns once nothing is due: timers have fired, and the work that
// commands left for later commits is done.
func (e *Engine) Settle(ctx context.Context) error {
	for {
		busy, err := ask(ctx, e, request{}, func(t *transaction) (bool, error) {
			if !t.store.Shared() && (t.due.hasFollowUps || t.due.next > t.now) {
				return t.due.hasFollowUps, nil
			}
			if busy, err := t.tx.HasFollowUps(); busy || err != nil {
				t.due.hasFollowUps = true
				return true, err
			}
			next, err := t.nextDue()
			return next <= t.now, err
		})
		if !busy {
			return err
		}
		if e.store.Shared() {
			time.Sleep(time.Millisecond) // another node may be doing the work
		}
	}
}

// NextDue is the earliest time at which a timer, a time limit, a lock or a
// backoff ends. It is the zero time if there is none.
func (e *Engine) NextDue(ctx context.Context) (time.Time, error) {
	return ask(ctx, e, request{}, func(t *transaction) (time.Time, error) {
		// Until an instance is indexed, its stored due time may be too early.
		if err := t.tx.CatchUp(); err != nil {
			return time.Time{}, err
		}
		next, err := t.nextDue()
		if next == never {
			return time.Time{}, err
		}
		return timeOf(max(next, t.now)), err
	})
}

// nextDue asks the store, and has the loop go by the answer.
func (t *transaction) nextDue() (int64, error) {
	next, ok, err := t.tx.NextDue()
	if !ok {
		next = never
	}
	t.due.next = next
	return next, err
}
