package engine

import (
	"context"
)

// request is one caller's work for the loop.
type request struct {
	// run does the work. It is run again if its transaction has to be redone. An
	// *Error is its caller's answer, and must come before any change; any other
	// error spoils the transaction.
	run func(*transaction) error
	// key belongs to the instance that the request is for, if that is known.
	key Key
	// startsWork marks a request that is shed first, so that work in progress can finish.
	startsWork bool
	// bytes is the size of the variables or files that it carries.
	bytes int

	ctx  context.Context
	err  error
	done chan struct{}
}

// submit has the loop run a request, and waits for its commit. What run writes
// may be read only if submit returns nil.
func (e *Engine) submit(ctx context.Context, r *request) error {
	if e.running.Err() != nil {
		return errClosed
	}
	r.ctx, r.done = ctx, make(chan struct{})
	if err := e.enqueue(r); err != nil {
		e.counters.shed.Add(1)
		e.brake(r)
		return err
	}
	select {
	case <-r.done:
		return r.err
	case <-ctx.Done():
		// The commit is shared, so it goes on.
		return refuse(DeadlineExceeded, "the caller stopped waiting, and the command may still be applied: %v", ctx.Err())
	case <-e.stopped:
	}
	select {
	case <-r.done:
		return r.err
	default:
		return errClosed
	}
}

var errClosed = refuse(Unavailable, "the engine is shutting down")

func (r *request) reply(err error) {
	r.err = err
	close(r.done)
}

// ask is submit for work that has a result. r gives the request's key and priority.
func ask[T any](ctx context.Context, e *Engine, r request, run func(*transaction) (T, error)) (T, error) {
	var result T
	r.run = func(t *transaction) (err error) {
		result, err = run(t)
		return err
	}
	if err := e.submit(ctx, &r); err != nil {
		var zero T
		return zero, err
	}
	return result, nil
}
