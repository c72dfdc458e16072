package engine

import (
	"context"
	"time"

	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// NewInstance describes an instance to create.
type NewInstance struct {
	// ProcessID and Version choose the definition; a Version of 0 or -1 is the
	// latest. Definition chooses it by its key instead.
	ProcessID  string
	Version    int
	Definition Key

	Variables Variables
	// StartBefore lists elements to start at, instead of the none start event.
	StartBefore []string
	// TerminateAfter lists elements after which the instance is terminated.
	TerminateAfter []string
	Tags           []string
	BusinessID     string
	// IdempotencyKey makes a repeat within 24 hours give the first instance, and start no other.
	IdempotencyKey string
}

// Instance identifies a root process instance and its definition.
type Instance struct {
	Key        Key
	Definition Key
	ProcessID  string
	Version    int
}

func instanceOf(key Key, definition *interpreter.Definition) Instance {
	return Instance{key, definition.Key, definition.Process.ID, definition.Version}
}

const idempotencyWindow = 24 * time.Hour

// Start creates an instance, and returns once it has reached its first wait states.
func (e *Engine) Start(ctx context.Context, n NewInstance) (Instance, error) {
	return ask(ctx, e, request{startsWork: true, bytes: n.Variables.Size()}, func(t *transaction) (Instance, error) {
		instance, _, err := t.create(n)
		return instance, err
	})
}

// Run creates an instance and waits for it to complete, as Await does. The
// Result names the instance also if the waiting fails.
func (e *Engine) Run(ctx context.Context, n NewInstance) (Result, error) {
	waiter := newEndWaiter()
	defer e.awaiting.remove(waiter)
	instance, err := ask(ctx, e, request{startsWork: true, bytes: n.Variables.Size()}, func(t *transaction) (Instance, error) {
		instance, in, err := t.create(n)
		if err == nil {
			t.awaitEnd(in, waiter)
		}
		return instance, err
	})
	if err != nil {
		return Result{}, err
	}
	result, err := e.waitForEnd(ctx, instance.Key, waiter)
	result.Instance = instance
	return result, err
}

// create starts an instance, or finds the one that its idempotency key has started.
func (t *transaction) create(n NewInstance) (Instance, *persistence.Instance, error) {
	if n.IdempotencyKey != "" {
		root, key, err := t.tx.Created(n.IdempotencyKey, t.now)
		if err != nil {
			return Instance{}, nil, err
		}
		if root != 0 {
			return t.createdBefore(root, key)
		}
	}
	definition, err := t.findDefinition(n)
	if err != nil {
		return Instance{}, nil, err
	}
	in, err := t.tx.NewInstance()
	if err != nil {
		return Instance{}, nil, err
	}
	instance, err := t.start(in, interpreter.Start{
		Definition: definition, Variables: n.Variables, Before: n.StartBefore, StopAfter: n.TerminateAfter, Tags: n.Tags, BusinessID: n.BusinessID,
	})
	if err == nil && n.IdempotencyKey != "" {
		err = t.tx.RememberCreated(n.IdempotencyKey, instance.Key, definition.Key, t.now+idempotencyWindow.Milliseconds())
	}
	return instance, in, err
}

func (t *transaction) createdBefore(root, key Key) (Instance, *persistence.Instance, error) {
	definition, err := t.catalog.Definition(key)
	if err != nil {
		return Instance{}, nil, err
	}
	in, err := t.instance(root)
	return instanceOf(root, definition), in, err
}

func (t *transaction) findDefinition(n NewInstance) (definition *interpreter.Definition, err error) {
	switch {
	case (n.Definition == 0) == (n.ProcessID == ""):
		return nil, refuse(InvalidArgument, "give either a process id or a process definition key")
	case n.Definition != 0:
		if definition, err = t.catalog.FindProcessByKey(n.Definition); definition == nil && err == nil {
			err = refuse(NotFound, "no process definition has the key %d", n.Definition)
		}
		return definition, err
	}
	definition, err = t.catalog.process(t.catalog.choose(persistence.Choice{Kind: ProcessKind, ID: n.ProcessID, Version: max(n.Version, 0)}))
	switch {
	case definition != nil || err != nil:
		return definition, err
	case n.Version > 0:
		return nil, refuse(NotFound, "version %d of the process %q is not deployed", n.Version, n.ProcessID)
	}
	return nil, refuse(NotFound, "no process with the id %q is deployed", n.ProcessID)
}
