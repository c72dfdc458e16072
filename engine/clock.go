package engine

import (
	"context"
	"database/sql"
	"time"

	"github.com/belay-bpmn/belay/engine/internal/execution"
	"github.com/belay-bpmn/belay/engine/internal/loop"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/state"
)

// Now is the time by the engine's clock.
func (e *Engine) Now(ctx context.Context) (time.Time, error) {
	return loop.Ask(ctx, e.loop, loop.Request{}, func(t *execution.Tx) (time.Time, error) { return state.TimeOf(t.Now), nil })
}

// PinClock stops the engine's clock at a time, earlier or later, and returns
// once all that is then due has happened. It needs Config.ControlledClock.
func (e *Engine) PinClock(ctx context.Context, at time.Time) error {
	if at.UnixMilli() < 0 || at.UTC().Year() > 9999 {
		return refuse.Invalid("the clock can be pinned from 1970 to 9999, but the time is %d ms after 1970 began", at.UnixMilli())
	}
	// Stored times use 0 for none, so the very first millisecond is taken as the second.
	return e.pin(ctx, sql.NullInt64{Int64: max(at.UnixMilli(), 1), Valid: true})
}

// ResetClock lets a pinned clock follow real time again.
func (e *Engine) ResetClock(ctx context.Context) error { return e.pin(ctx, sql.NullInt64{}) }

func (e *Engine) pin(ctx context.Context, at sql.NullInt64) error {
	if !e.config.ControlledClock {
		return refuse.With(InvalidState, "the clock is not controlled; start Belay with --controlled-clock, which is meant for tests")
	}
	err := e.loop.Do(ctx, loop.Request{}, func(t *execution.Tx) error { return t.Pin(at) })
	if err != nil {
		return err
	}
	return e.Settle(ctx)
}

// Settle returns once nothing is due: timers have fired, and the work that
// commands left for later commits is done.
func (e *Engine) Settle(ctx context.Context) error {
	for {
		busy, err := loop.Ask(ctx, e.loop, loop.Request{}, (*execution.Tx).IsBusy)
		if !busy {
			return err
		}
		if e.peers.Possible() || e.loop.HasErrands() {
			time.Sleep(time.Millisecond) // another node or goroutine may be doing the work
		}
	}
}

// NextDue is the earliest time at which a timer, a time limit, a lock or a
// backoff ends. It is the zero time if there is none.
func (e *Engine) NextDue(ctx context.Context) (time.Time, error) {
	return loop.Ask(ctx, e.loop, loop.Request{}, (*execution.Tx).NextDue)
}
