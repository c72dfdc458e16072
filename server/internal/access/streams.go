package access

import (
	"context"
	"time"
)

// recheckEvery bounds how long a stream outlives its credentials.
const recheckEvery = 5 * time.Second

// WhileAdmitted is for a call that may last for ever. Its context ends, with a *Refusal as its
// cause, once the Authorization header with which it began would no longer be let through.
func (g *Gate) WhileAdmitted(ctx context.Context, authorization string, need Need) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		for ticks := time.Tick(recheckEvery); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
			}
			caller, err := g.check(ctx, authorization) // past the brake, since this is no guess
			if err == nil {
				err = Authorize(WithCaller(ctx, caller), need)
			}
			if err != nil {
				cancel(err)
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}
