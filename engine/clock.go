package engine

import (
	"context"
	"database/sql"
	"time"
)

// readClock sets the time of a batch. It is the only source of time for instances.
func (b *batch) readClock() {
	b.now, b.due.isPinned = b.tx.Now, b.config.ControlledClock && b.tx.Pinned.Valid
	if b.due.isPinned {
		b.now = b.tx.Pinned.Int64
	}
	b.due.now, b.due.readAt = b.now, time.Now()
}

// Now is the time by the engine's clock.
func (e *Engine) Now(ctx context.Context) (time.Time, error) {
	return ask(ctx, e, request{}, func(b *batch) (time.Time, error) { return timeOf(b.now), nil })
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
	err := e.submit(ctx, &request{run: func(b *batch) error {
		defer b.readClock()
		return b.tx.Pin(at)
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
		busy, err := ask(ctx, e, request{}, func(b *batch) (bool, error) {
			if !b.store.Shared() && (b.due.hasFollowUps || b.due.next > b.now) {
				return b.due.hasFollowUps, nil
			}
			if busy, err := b.tx.HasFollowUps(); busy || err != nil {
				b.due.hasFollowUps = true
				return true, err
			}
			next, err := b.nextDue()
			return next <= b.now, err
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
	return ask(ctx, e, request{}, func(b *batch) (time.Time, error) {
		// Until an instance is indexed, its stored due time may be too early.
		if err := b.tx.CatchUp(); err != nil {
			return time.Time{}, err
		}
		next, err := b.nextDue()
		if next == never {
			return time.Time{}, err
		}
		return timeOf(max(next, b.now)), err
	})
}

// nextDue asks the store, and has the loop go by the answer.
func (b *batch) nextDue() (int64, error) {
	next, ok, err := b.tx.NextDue()
	if !ok {
		next = never
	}
	b.due.next = next
	return next, err
}
