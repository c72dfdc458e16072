package engine

import (
	"context"

	"github.com/belay-bpmn/belay/engine/internal/copies"
	"github.com/belay-bpmn/belay/engine/internal/execution"
	"github.com/belay-bpmn/belay/engine/internal/loop"
	"github.com/belay-bpmn/belay/engine/internal/waiters"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/room"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/persistence"
)

// Result is a completed instance and its variables.
type Result struct {
	Instance
	Variables Variables
}

// Decode is DecodeVariables for the result's variables.
func (r Result) Decode(into any) error { return DecodeVariables(r.Variables, into) }

// Await waits for a root instance to complete, or reads the result of one that
// has. If the instance is terminated, the error is InvalidState and says why.
// The instance runs on if the context ends first.
func (e *Engine) Await(ctx context.Context, key Key) (Result, error) {
	waiter := waiters.New()
	defer e.waiters.Remove(waiter)
	err := e.loop.Do(ctx, loop.Request{Key: key}, func(t *execution.Tx) error {
		in, err := t.Instance(key)
		if err == nil && in.Key() != key {
			return refuse.NotFound("no root process instance has the key %d", key)
		}
		if err == nil {
			t.AwaitEnd(in, waiter)
		}
		return err
	})
	if err != nil {
		return Result{}, err
	}
	return e.waitForEnd(ctx, key, waiter)
}

func (e *Engine) waitForEnd(ctx context.Context, key Key, w *waiters.Waiter) (Result, error) {
	room.Leave(ctx)
	var root *state.Element
	select {
	case root = <-w.Ended:
	case <-ctx.Done():
		return Result{}, refuse.Late(ctx, "process instance %d has not ended in time; it runs on, and its result can be read later", key)
	case <-e.draining.Done():
		// Not Unavailable: clients would try again, and so start a second instance.
		return Result{}, refuse.With(Internal, "the engine is shutting down; process instance %d runs on, and its result can be read later", key)
	}
	root, instance, err := e.endedInstance(ctx, key, root)
	switch {
	case CodeOf(err) == Unavailable || CodeOf(err) == ResourceExhausted:
		return Result{}, refuse.With(Internal, "process instance %d has ended, but its result could not be read: %v", key, err)
	case err != nil:
		return Result{}, err
	case root.Phase == state.Completed || len(root.Process.StopAfter) > 0 && !root.Failed:
		return Result{instance, copies.Values(root.Locals())}, nil
	case root.Process.Cause != nil:
		cause := root.Process.Cause
		return Result{Instance: instance}, refuse.With(InvalidState, "process instance %d was terminated after a failure (%s) at %q: %s", key, cause.Kind, cause.ElementID, cause.Message)
	}
	return Result{Instance: instance}, refuse.With(InvalidState, "process instance %d was terminated", key)
}

// endedInstance reads what is not at hand of an instance that has ended.
func (e *Engine) endedInstance(ctx context.Context, key Key, root *state.Element) (*state.Element, Instance, error) {
	if root != nil {
		if definition := e.compiled.Cached(root.Definition); definition != nil {
			return root, instanceOf(key, definition), nil
		}
	}
	read := e.loop.Query
	if e.peers.Possible() {
		read = e.loop.Read // every commit there writes the history, so there is no need to wait for the search tables
	}
	var instance Instance
	err := read(ctx, func(r persistence.Reader) error {
		s, err := r.Replay(key, nil)
		root = s.Root()
		if err != nil {
			return err
		}
		if root == nil {
			return refuse.NotFound("no root process instance has the key %d", key)
		}
		definition, err := e.compiled.Process(r, root.Definition)
		if err == nil {
			instance = instanceOf(key, definition)
		}
		return err
	})
	return root, instance, err
}
