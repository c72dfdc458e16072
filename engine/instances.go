package engine

import (
	"context"

	"github.com/belay-bpmn/belay/engine/internal/copies"
	"github.com/belay-bpmn/belay/engine/internal/execution"
	"github.com/belay-bpmn/belay/engine/internal/loop"
	"github.com/belay-bpmn/belay/engine/internal/waiters"
	"github.com/belay-bpmn/belay/internal/tracecontext"
	"github.com/belay-bpmn/belay/interpreter"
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

// Start creates an instance, and returns once it has reached its first wait states.
func (e *Engine) Start(ctx context.Context, n NewInstance) (Instance, error) {
	return e.start(ctx, n, nil)
}

// Run creates an instance and waits for it to complete, as Await does. The
// Result names the instance also if the waiting fails.
func (e *Engine) Run(ctx context.Context, n NewInstance) (Result, error) {
	waiter := waiters.New()
	defer e.waiters.Remove(waiter)
	instance, err := e.start(ctx, n, waiter)
	if err != nil {
		return Result{}, err
	}
	result, err := e.waitForEnd(ctx, instance.Key, waiter)
	result.Instance = instance
	return result, err
}

// start has the waiter, unless it is nil, told of the instance's end.
func (e *Engine) start(ctx context.Context, n NewInstance, waiter *waiters.Waiter) (Instance, error) {
	n, load, err := copies.In(n)
	if err != nil {
		return Instance{}, err
	}
	leave, err := e.makeRoom(ctx, load)
	defer leave()
	if err != nil {
		return Instance{}, err
	}
	trace, prepare := tracecontext.Of(ctx), new(execution.Prepare)
	defer e.loop.Clean(ctx, prepare)
	return loop.Ask(ctx, e.loop, loop.Request{IsStart: true, StartsWork: true, KeepsShare: true, Bytes: execution.Weight(load)}, func(t *execution.Tx) (Instance, error) {
		command := interpreter.Start{Variables: n.Variables, Before: n.StartBefore, StopAfter: n.TerminateAfter, Tags: n.Tags, BusinessID: n.BusinessID, Trace: trace}
		started, err := t.StartOnce(n.Definition, n.ProcessID, n.Version, command, n.IdempotencyKey, prepare)
		if err != nil {
			return Instance{}, err
		}
		if waiter != nil {
			t.AwaitEnd(started.Instance, waiter)
		}
		return instanceOf(started.Key(), started.Definition), nil
	})
}

// EvaluateConditions starts an instance for each conditional start event that
// these variables make true: of one definition, or of all latest ones if it is 0.
// The key that it returns identifies the evaluation.
func (e *Engine) EvaluateConditions(ctx context.Context, definition Key, variables Variables) (key Key, instances []Instance, _ error) {
	variables, visible, err := e.takeForExpressions(variables)
	if err != nil {
		return 0, nil, err
	}
	var started []execution.Started
	key, err = loop.Ask(ctx, e.loop, loop.Request{StartsWork: true, Bytes: weightOf(variables)}, func(t *execution.Tx) (_ Key, err error) {
		if started, err = t.StartByConditions(definition, variables, visible, tracecontext.Of(ctx)); err != nil {
			return 0, err
		}
		return t.Store.NextKey()
	})
	for i := 0; err == nil && i < len(started); i++ {
		instances = append(instances, instanceOf(started[i].Key(), started[i].Definition))
	}
	return key, instances, err
}
