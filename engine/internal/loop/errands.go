package loop

import (
	"context"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine/internal/execution"
	"github.com/belay-bpmn/belay/engine/internal/wake"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/seam"
	"github.com/belay-bpmn/belay/persistence"
)

// runErrand has another goroutine do an errand, and bring its instance back as a caller would.
// Stop does not wait for it: it changes nothing but a state that nobody else has.
func (l *Loop) runErrand(errand *execution.Errand) {
	ctx := seam.Named(l.running, errand.Name())
	caller := l.caller(ctx, true)
	l.errands.Add(1)
	go func() {
		defer l.errands.Add(-1)
		err := errand.Run(caller)
		if err != nil && ctx.Err() == nil {
			l.log.Warn("work on a large instance failed", "error", err)
			errand.Failed(refuse.With(api.Unavailable, "the command was not applied: %v", err))
			wake.Pause(ctx, failurePause)
		}
		// Only a transaction that takes it back frees its place.
		for again := true; again; again = err != nil && wake.Pause(ctx, failurePause/10) {
			if err = caller.Do(func(t *execution.Tx) error { return t.Return(errand) }); err != nil {
				errand.Failed(err)
			}
		}
	}()
}

func (l *Loop) caller(ctx context.Context, isOwn bool) execution.Caller {
	return execution.Caller{
		Do:      func(run func(*execution.Tx) error) error { return l.await(ctx, &request{run: run, isOwn: isOwn}) },
		Read:    func(read func(persistence.Reader) error) error { return l.Read(ctx, read) },
		CatchUp: func() error { return l.CatchUp(ctx) },
	}
}

// awaitOutcome waits for a command that has become an errand.
func (l *Loop) awaitOutcome(ctx context.Context, underway *execution.Underway) error {
	select {
	case err := <-underway.Outcome():
		return err
	case <-ctx.Done():
		return stoppedWaiting(ctx)
	case <-l.stopped:
	}
	select {
	case err := <-underway.Outcome():
		return err
	default:
		return refuse.With(api.Internal, "the engine is shutting down, and the command may or may not have been applied")
	}
}

// HasErrands reports whether work is being done beside the loop.
func (l *Loop) HasErrands() bool { return l.errands.Load() > 0 }
