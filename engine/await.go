package engine

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/persistence"
)

// Result is a completed instance and its variables.
type Result struct {
	Instance
	Variables Variables
}

// endWaiter is a caller who waits for a root instance to end.
type endWaiter struct {
	// ended gets the root's element, which nothing changes any more, or nil if
	// the end has to be read from the history.
	ended chan *state.Element
	root  Key
	gone  bool
}

func newEndWaiter() *endWaiter { return &endWaiter{ended: make(chan *state.Element, 1)} }

// awaiting holds the endWaiters, by root.
type awaiting struct {
	mutex  sync.Mutex
	byRoot map[Key][]*endWaiter
}

func (a *awaiting) add(root Key, w *endWaiter) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.byRoot == nil {
		a.byRoot = map[Key][]*endWaiter{}
	}
	if !w.gone {
		w.root, a.byRoot[root] = root, append(a.byRoot[root], w)
	}
}

func (a *awaiting) remove(w *endWaiter) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	w.gone = true
	if others := slices.DeleteFunc(a.byRoot[w.root], func(other *endWaiter) bool { return other == w }); len(others) > 0 {
		a.byRoot[w.root] = others
	} else {
		delete(a.byRoot, w.root)
	}
}

// end tells a root's waiters, and reports whether there were any.
func (a *awaiting) end(key Key, root *state.Element) bool {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	waiters := a.byRoot[key]
	for _, w := range waiters {
		w.ended <- root
	}
	delete(a.byRoot, key)
	return len(waiters) > 0
}

func (a *awaiting) roots() []Key {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return slices.Collect(maps.Keys(a.byRoot))
}

func (t *transaction) awaitEnd(in *persistence.Instance, w *endWaiter) {
	ended, root := in.Ended(), in.Root()
	t.afterCommit = append(t.afterCommit, func() {
		if ended {
			w.ended <- root
		} else {
			t.awaiting.add(in.Key(), w)
		}
	})
}

func (t *transaction) announceEnd(root *state.Element) {
	t.afterCommit = append(t.afterCommit, func() {
		if !t.awaiting.end(root.Key, root) && t.store.Shared() {
			t.peers.tell(hint{Ended: true})
		}
	})
}

// findEndsElsewhere tells the waiters whose instances another node has ended.
func (t *transaction) findEndsElsewhere() error {
	roots := t.awaiting.roots()
	if len(roots) == 0 {
		return nil
	}
	running, err := t.tx.Running(roots)
	for _, root := range roots {
		if !running[root] {
			t.afterCommit = append(t.afterCommit, func() { t.awaiting.end(root, nil) })
		}
	}
	return err
}

// Await waits for a root instance to complete, or reads the result of one that
// has. If the instance is terminated, the error is InvalidState and says why.
// The instance runs on if the context ends first.
func (e *Engine) Await(ctx context.Context, key Key) (Result, error) {
	waiter := newEndWaiter()
	defer e.awaiting.remove(waiter)
	err := e.submit(ctx, &request{key: key, run: func(t *transaction) error {
		in, err := t.instance(key)
		if err == nil && in.Key() != key {
			return refuse(NotFound, "no root process instance has the key %d", key)
		}
		if err == nil {
			t.awaitEnd(in, waiter)
		}
		return err
	}})
	if err != nil {
		return Result{}, err
	}
	return e.waitForEnd(ctx, key, waiter)
}

func (e *Engine) waitForEnd(ctx context.Context, key Key, w *endWaiter) (Result, error) {
	var root *state.Element
	select {
	case root = <-w.ended:
	case <-ctx.Done():
		return Result{}, refuse(DeadlineExceeded, "process instance %d has not ended in time; it runs on, and its result can be read later", key)
	case <-e.draining.Done():
		// Not Unavailable: clients would try again, and so start a second instance.
		return Result{}, refuse(Internal, "the engine is shutting down; process instance %d runs on, and its result can be read later", key)
	}
	root, instance, err := e.endedInstance(ctx, key, root)
	switch {
	case CodeOf(err) == Unavailable || CodeOf(err) == ResourceExhausted:
		return Result{}, refuse(Internal, "process instance %d has ended, but its result could not be read: %v", key, err)
	case err != nil:
		return Result{}, err
	case root.Phase == state.Completed || len(root.Process.StopAfter) > 0 && !root.Failed:
		return Result{instance, root.Locals()}, nil
	case root.Process.Cause != nil:
		cause := root.Process.Cause
		return Result{Instance: instance}, refuse(InvalidState, "process instance %d was terminated after a failure (%s) at %q: %s", key, cause.Kind, cause.ElementID, cause.Message)
	}
	return Result{Instance: instance}, refuse(InvalidState, "process instance %d was terminated", key)
}

// endedInstance reads what is not at hand of an instance that has ended.
func (e *Engine) endedInstance(ctx context.Context, key Key, root *state.Element) (*state.Element, Instance, error) {
	if root != nil {
		if definition := e.definitions.cached(root.Definition); definition != nil {
			return root, instanceOf(key, definition), nil
		}
	}
	var instance Instance
	err := e.query(ctx, func(r persistence.Reader) error {
		s, err := r.Replay(key, nil)
		root = s.Root()
		if err != nil {
			return err
		}
		if root == nil {
			return refuse(NotFound, "no root process instance has the key %d", key)
		}
		definition, err := e.definitions.get(r, root.Definition)
		if err == nil {
			instance = instanceOf(key, definition)
		}
		return err
	})
	return root, instance, err
}
