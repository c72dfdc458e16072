package engine

import (
	"context"
	"errors"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// Broadcast sends a signal to every subscription that is open now, and to every
// signal start event, and returns the signal's key. With many subscribers it
// returns before all have had it; the rest get it even after a restart.
func (e *Engine) Broadcast(ctx context.Context, name string, variables Variables) (Key, error) {
	if name == "" {
		return 0, refuse(InvalidArgument, "a signal needs a name")
	}
	if err := e.checkSize(variables); err != nil {
		return 0, err
	}
	return ask(ctx, e, request{startsWork: true, bytes: variables.Size()}, func(t *transaction) (Key, error) {
		f := &followUp{Kind: broadcastSignal, Name: name, Variables: variables}
		t.later(f)
		return t.keyOf(f)
	})
}

func (t *transaction) broadcastStep(f *followUp) (cost int, done bool, err error) {
	if !f.Begun {
		if err := t.beginBroadcast(f); err != nil {
			return 0, false, err
		}
	}
	subscriptions, err := t.tx.TakeItems(f.key, itemsPerStep)
	if err == nil {
		err = t.tx.Prefetch(subscriptions)
	}
	if err == nil {
		err = t.visit(subscriptions, func(key Key) error {
			_, err := t.trigger(interpreter.Trigger{Subscription: key, Variables: f.Variables})
			return err
		})
	}
	return len(subscriptions), len(subscriptions) < itemsPerStep, err
}

// beginBroadcast fixes who gets the signal, so that a subscription which it
// causes to open does not get it too.
func (t *transaction) beginBroadcast(f *followUp) error {
	f.Begun = true
	key, err := t.keyOf(f)
	if err != nil {
		return err
	}
	if err := t.tx.ListSubscribers(key, persistence.SignalTopic(f.Name)); err != nil {
		return err
	}
	starts, err := t.catalog.startEvents(bpmn.SignalEvent, f.Name)
	for _, event := range starts {
		if err == nil {
			_, err = t.startByEvent(event, f.Variables)
		}
	}
	return unlessRefused(err)
}

// trigger delivers a message or a signal, and returns the process instance that
// took it, or 0 if the subscription has closed.
func (t *transaction) trigger(command interpreter.Trigger) (Key, error) {
	result, err := t.do(command)
	if errors.Is(err, persistence.ErrDamaged) {
		return 0, nil // one damaged instance must not keep the others from theirs
	}
	if err != nil {
		return 0, unlessRefused(err)
	}
	return result.Records[0].Entity.(*state.Subscription).Element.Instance.Key, nil
}
