package execution

import (
	"errors"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// Broadcast sends a signal, and returns its key.
func (t *Tx) Broadcast(name string, variables api.Variables) (api.Key, error) {
	f := &followUp{Kind: broadcastSignal, Name: name, Variables: variables}
	t.later(f)
	return t.keyOf(f)
}

func (t *Tx) broadcastStep(f *followUp) (cost int, done bool, err error) {
	if !f.Begun {
		if err := t.beginBroadcast(f); err != nil {
			return 0, false, err
		}
	}
	subscriptions, err := t.Store.TakeItems(f.key, t.stepSize())
	if err == nil {
		err = t.visit(subscriptions, func() bool { return true }, func(key api.Key) error {
			_, err := t.trigger(interpreter.Trigger{Subscription: key, Variables: f.Variables, Chain: t.checked(f.Chain)})
			return err
		})
	}
	return len(subscriptions), len(subscriptions) < t.stepSize(), err
}

// beginBroadcast fixes who gets the signal, so that a subscription which it
// causes to open does not get it too.
func (t *Tx) beginBroadcast(f *followUp) error {
	f.Begun = true
	key, err := t.keyOf(f)
	if err != nil {
		return err
	}
	if err := t.Store.ListSubscribers(key, persistence.SignalTopic(f.Name)); err != nil {
		return err
	}
	starts, err := t.node.catalog.StartEvents(bpmn.SignalEvent, f.Name)
	for _, event := range starts {
		if err == nil {
			_, err = t.startByEvent(event, f.Variables, t.checked(f.Chain))
		}
	}
	return refuse.Unless(err)
}

// trigger delivers a message or a signal, and returns the process instance that
// took it, or 0 if the subscription has closed.
func (t *Tx) trigger(command interpreter.Trigger) (api.Key, error) {
	result, err := t.Do(command)
	if errors.Is(err, persistence.ErrDamaged) {
		return 0, nil // one damaged instance must not keep the others from theirs
	}
	if err != nil {
		return 0, refuse.Unless(err)
	}
	return result.Records[0].Entity.(*state.Subscription).Element.Instance.Key, nil
}
