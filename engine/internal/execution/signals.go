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
	if err := t.admit(sending(name)); err != nil {
		return 0, err
	}
	f := &followUp{Kind: broadcastSignal, Name: name, Variables: variables, Actor: t.Actor()}
	t.later(f)
	return t.keyOf(f)
}

func (t *Tx) broadcastStep(f *followUp) (cost int, done bool, err error) {
	if !f.Begun {
		err = t.beginBroadcast(f)
	} else if f.Process != "" {
		err = t.startNextProcesses(f)
	}
	if err != nil || f.Process != "" {
		return 1, false, err
	}
	subscriptions, err := t.Store.Items(f.key, t.stepSize())
	if err != nil {
		return 0, false, err
	}
	if len(subscriptions) < t.stepSize() && f.Audience != nil {
		return 1, false, t.listAudience(f)
	}
	// Those that are away keep their items, and do not hold up the ones behind them.
	var reached [][2]api.Key
	hasRoom, isNewRun, wasAway := t.share(), true, false
	err = t.visit(subscriptions, func(key api.Key) (bool, error) {
		_, err := t.trigger(interpreter.Trigger{Subscription: key, Variables: f.Variables, Chain: t.checked(f.Chain)})
		if errors.Is(err, persistence.ErrAway) {
			isNewRun, wasAway = true, true
			return true, nil
		}
		if isNewRun {
			reached, isNewRun = append(reached, [2]api.Key{key}), false
		}
		reached[len(reached)-1][1], cost = key, cost+1
		return hasRoom(), err
	})
	for i := 0; i < len(reached) && err == nil; i++ {
		err = t.Store.DeleteItems(f.key, reached[i][0], reached[i][1])
	}
	if err == nil && cost == 0 && wasAway {
		err = persistence.ErrAway
	}
	return cost, cost == len(subscriptions) && cost < t.stepSize(), err
}

// beginBroadcast fixes who gets the signal, so that a subscription which it
// causes to open does not get it too.
func (t *Tx) beginBroadcast(f *followUp) error {
	f.Begun = true
	if _, err := t.keyOf(f); err != nil {
		return err
	}
	if err := t.listAudience(f); err != nil {
		return err
	}
	return t.startNextProcesses(f)
}

// One listing serves stepsPerListing steps, since listing a subscriber costs little beside reaching it.
const stepsPerListing = 4

func (t *Tx) listAudience(f *followUp) (err error) {
	f.Audience, err = t.Store.ListAudience(f.key, persistence.SignalTopic(f.Name), f.Audience, stepsPerListing*t.stepSize())
	return err
}

// startNextProcesses starts a step's share of the processes, in the order of their ids. The follow-up's Process is the next, if any is left.
func (t *Tx) startNextProcesses(f *followUp) error {
	starts, err := t.node.catalog.StartEvents(bpmn.SignalEvent, f.Name)
	from, hasRoom := f.Process, t.share()
	f.Process = ""
	for i := 0; i < len(starts) && err == nil; i++ {
		if starts[i].Process < from {
			continue
		}
		if i == 0 || starts[i].Process != starts[i-1].Process {
			if err = t.awaitDefinition(starts[i].Definition); err != nil || !hasRoom() {
				f.Process = starts[i].Process
				break
			}
		}
		_, err = t.startByEvent(starts[i], f.Variables, t.checked(f.Chain), "")
		if errors.Is(err, interpreter.ErrMismatch) || refuse.Is(err) {
			// It is set aside alone, so that all others get the signal.
			err = t.storeNew(&followUp{Kind: startBySignal, Name: f.Name, Process: starts[i].Process, Variables: f.Variables, Chain: f.Chain, Actor: f.Actor})
		}
	}
	return err
}

// startBySignal starts the one process that a broadcast could not.
func (t *Tx) startBySignal(f *followUp) error {
	starts, err := t.node.catalog.StartEvents(bpmn.SignalEvent, f.Name)
	for _, event := range starts {
		if event.Process == f.Process {
			_, err = t.startByEvent(event, f.Variables, t.checked(f.Chain), "")
			break
		}
	}
	if errors.Is(err, interpreter.ErrMismatch) {
		return refuse.With(api.Internal, "the signal %q cannot start the process %q: %v", f.Name, f.Process, err)
	}
	return err
}

// trigger delivers a message or a signal, and returns the process instance that
// took it, or 0 if the subscription has closed, or its instance is set aside or has no room.
func (t *Tx) trigger(command interpreter.Trigger) (api.Key, error) {
	result, err := t.Do(command)
	if err != nil {
		return 0, refuse.Unless(err)
	}
	return takerOf(result), nil
}

// takerOf is for the result of a Trigger, which is empty if that could not be run.
func takerOf(result interpreter.Result) api.Key {
	if len(result.Records) == 0 {
		return 0
	}
	if subscription, isTaken := result.Records[0].Entity.(*state.Subscription); isTaken {
		return subscription.Element.Instance.Key
	}
	return 0
}
