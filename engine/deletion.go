package engine

import (
	"context"

	"github.com/belay-bpmn/belay/engine/internal/execution"
	"github.com/belay-bpmn/belay/engine/internal/loop"
	"github.com/belay-bpmn/belay/internal/refuse"
)

// DeleteInstance deletes a root instance that has ended, with the instances
// that it called, their history and its idempotency key.
func (e *Engine) DeleteInstance(ctx context.Context, key Key) error {
	instance, err := e.ProcessInstance(ctx, key)
	switch {
	case err != nil:
		return err
	case instance.RootKey != key:
		return refuse.With(InvalidState, "process instance %d was called by another; delete its root, %d", key, instance.RootKey)
	case instance.EndedAt.IsZero():
		return refuse.With(InvalidState, "process instance %d is still running; cancel it first", key)
	}
	return e.loop.Do(ctx, loop.Request{}, func(t *execution.Tx) error {
		found, err := t.DeleteRoot(key)
		if err == nil && !found {
			return refuse.NotFound("no process instance has the key %d", key)
		} else if err == nil {
			t.LogDeed("deleted an instance", "instance", key)
		}
		return err
	})
}

// DeleteResource deletes one version of a process, a form, a resource, or
// decision requirements with their decisions. A process must have no running
// instance; if it was the latest, the start events of the one before take over.
// The history of finished instances stays readable.
// Other nodes that share the database pause while this is done.
func (e *Engine) DeleteResource(ctx context.Context, key Key) error {
	// In steps, so that the command itself finds little to write.
	if err := e.loop.CatchUp(ctx); err != nil {
		return err
	}
	return e.loop.Do(ctx, loop.Request{}, func(t *execution.Tx) error {
		err := t.DeleteResource(key)
		if err == nil {
			t.LogDeed("deleted a definition", "key", key)
		}
		return err
	})
}
