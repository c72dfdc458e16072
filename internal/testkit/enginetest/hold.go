package enginetest

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/seam"
)

// Hold is called before each round of an engine's loop, which waits for it. It may read batches and
// Stats, but nothing that needs the loop. The context ends when the engine is closed.
type Hold func(context.Context, *engine.Engine)

// OpenHeld is engine.Open for an engine that calls hold, unless that is nil. Each
// round then does only a few items of a batch, however fast the machine is.
func OpenHeld(ctx context.Context, config engine.Config, hold Hold) (*engine.Engine, error) {
	if hold == nil {
		return engine.Open(ctx, config)
	}
	var opened atomic.Pointer[engine.Engine]
	var drift time.Duration
	e, err := engine.Open(seam.With(ctx, seam.Set{
		Sizes: seam.Sizes{ItemsPerStep: 8},
		Clock: func() time.Time {
			drift += 2 * time.Millisecond
			return time.Now().Add(drift)
		},
		Pause: func(ctx context.Context, at seam.Point) {
			if e := opened.Load(); e != nil && at == seam.BeforeRound {
				hold(ctx, e)
			}
		},
	}), config)
	opened.Store(e)
	return e, err
}

// HoldBatches stops each batch with this many items after its first few, so that
// a test can steer it. It goes on only with other requests, until it has been suspended.
func HoldBatches(total int) Hold {
	wasSuspended := map[engine.Key]bool{}
	return func(ctx context.Context, e *engine.Engine) {
		page, _ := e.SearchBatches(ctx, engine.Query{}) // it fails once the engine is closed
		for _, b := range page.Items {
			wasSuspended[b.Key] = wasSuspended[b.Key] || b.State == "SUSPENDED"
			isHeld := b.Total == total && b.State == "ACTIVE" && b.Completed > 0 && !wasSuspended[b.Key]
			for isHeld && e.Stats(ctx).Queued == 0 && ctx.Err() == nil {
				time.Sleep(time.Millisecond)
			}
		}
	}
}
