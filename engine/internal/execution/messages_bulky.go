package execution

import (
	"cmp"
	"slices"

	"github.com/belay-bpmn/belay/engine/internal/copies"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// A bulky message for one instance is an errand on that instance, and one that starts one instance is a bulky start.
// It is accepted only in the transaction that takes the instance in, if it is then still for that one alone.

// PublishOrSend is Publish for a caller who can wait for an *Underway, or Run p.Prepare. Either way it
// calls published in the transaction in which the message counts, which an error from that spoils.
func (t *Tx) PublishOrSend(p *Publication, published func(*Tx, Receipt) error) error {
	if err := t.admit(sending(p.Name)); err != nil {
		return err
	}
	a, err := t.address(p, p.Sender)
	if err != nil {
		return err
	}
	r := a.earlier
	switch isBulky := t.isBulky(copies.LoadOf(p.Variables)); {
	case a.isRepeat():
	case isBulky && t.onlyTriggers(a) && p.errands < mostBulkyErrands:
		return t.sendMessage(a, p, published)
	case isBulky && len(a.subscribers) == 0 && len(a.starts) == 1:
		r, err = t.startByBulkyMessage(a, p)
	default:
		r, err = t.publishTo(a, p)
	}
	if err != nil {
		return err
	}
	return published(t, r)
}

// onlyTriggers reports whether all that a message does is to trigger its first subscriber, if that is still open.
func (t *Tx) onlyTriggers(a addressed) bool {
	return len(a.subscribers) == 1 && !t.looksInBuffer(a.subscribers[0]) &&
		!slices.ContainsFunc(a.starts, func(e persistence.StartEvent) bool { return e.Process != a.subscribers[0].Process })
}

func (t *Tx) sendMessage(a addressed, p *Publication, published func(*Tx, Receipt) error) error {
	if err := t.awaitSubscribers(a.subscribers, p.Variables); err != nil {
		return err
	}
	subscriber := a.subscribers[0]
	in, err := t.Instance(subscriber.Key)
	if Spoils(err) {
		return err
	} else if err != nil || in.Ended() {
		p.errands = mostBulkyErrands // the instance is set aside, and the message is for the next subscriber
		return t.PublishOrSend(p, published)
	}
	key, err := t.Store.NextKey()
	if err != nil {
		return err
	}
	trigger := interpreter.Trigger{Subscription: subscriber.Key, Variables: p.Variables, MessageKey: key, Trace: p.Trace, Chain: t.checked(a.stored.Chain)}
	return t.sendForCaller(t.sendBulky, in, trigger, &p.errands, func(t *Tx, errand *Errand, apply func() error) error {
		defer t.ActAs(t.ActAs(errand.actor))
		now, err := t.address(p, 0) // the sender may be in the instance that is away
		// Whatever else the message has to do is for the next try, as is the next subscriber if this one did not take it.
		if err != nil || !t.onlyTriggers(now) || now.subscribers[0] != subscriber || errand.refusal != nil || takerOf(errand.result) == 0 {
			return cmp.Or(refuse.Unless(err), persistence.ErrAway)
		}
		if err := apply(); err != nil {
			return err
		}
		r := Receipt{key, takerOf(errand.result)}
		now.stored.Chain = a.stored.Chain
		if err := t.acceptAsUsed(now.stored, p, r, subscriber.Process); err != nil {
			return err
		}
		return published(t, r)
	})
}

func (t *Tx) startByBulkyMessage(a addressed, p *Publication) (r Receipt, _ error) {
	event := a.starts[0]
	slot := persistence.StartSlot{Process: event.Process, CorrelationKey: p.CorrelationKey}
	if slot.CorrelationKey != "" {
		if isTaken, err := t.Store.LockSlots(slot.CorrelationKey, slot.Process); err != nil {
			return r, err
		} else if isTaken[slot.Process] {
			return t.publishTo(a, p)
		}
	}
	started, err := t.startInSlot(slot, event, a.stored, p.Variables, &p.Prepare)
	if err != nil {
		return r, err
	}
	r.Instance = started
	if r.Message, err = t.Store.NextKey(); err != nil {
		return r, err
	}
	return r, t.acceptAsUsed(a.stored, p, r, event.Process)
}

func (t *Tx) acceptAsUsed(m *persistence.Message, p *Publication, r Receipt, process string) error {
	if err := t.accept(m, r.Message, p); err != nil {
		return err
	}
	if err := t.use(m, process); err != nil {
		return err
	}
	return t.rememberPublished(p, r)
}
