package state

import (
	"slices"

	"github.com/belay-bpmn/belay/api"
)

// Subscription is an element's wait for a message, a signal, a condition or a time.
type Subscription struct {
	header
	owned
	Key  Key
	Kind api.SubscriptionKind
	// EventID is the catch event or receive task; empty for a time limit.
	EventID string
	// Name is the name of the message or signal.
	Name           string
	CorrelationKey string
	// ProcessID is set for a message, which reaches each process once.
	ProcessID string
	// Reads lists the variables that a condition reads.
	Reads []string
	// Due, Anchor and Left are a timer's next firing. A time limit has only Due.
	Due, Anchor int64
	Left        int
	// Broken is set on a cycle whose next firing could not be computed.
	Broken bool
	// Closed is final. Triggered tells whether the event came, and MessageKey
	// which message came last.
	Closed     bool
	Triggered  bool
	MessageKey Key
	UpdatedAt  int64

	Listing Listing
	alarm   alarm
}

// Correlation is a subscription as it was when a message reached it. It is no
// record's entity: it appears among the changes, since the next message would
// overwrite the subscription's own fields.
type Correlation struct{ Subscription }

func (b *Subscription) key() Key { return b.Key }

func (b *Subscription) fields(c *codec) {
	c.key(1, &b.Key)
	c.key(2, &b.ElementKey)
	choice(c, 3, &b.Kind, api.ForPickup)
	text(c, 4, &b.EventID)
	text(c, 5, &b.Name)
	text(c, 6, &b.CorrelationKey)
	c.texts(7, &b.Reads)
	c.time(8, &b.Due)
	c.time(9, &b.Anchor)
	number(c, 10, &b.Left)
	c.flag(11, &b.Broken)
	c.flag(12, &b.Closed)
	c.flag(13, &b.Triggered)
	number(c, 14, &b.MessageKey)
	c.time(15, &b.UpdatedAt)
	text(c, 16, &b.ProcessID)
}

func (b *Subscription) apply(s *State, isNew bool) bool {
	if !b.link(s) {
		return false
	}
	b.bulk.weigh(&s.settingBytes, b.Bytes(), !b.Closed)
	s.alarms.set(&b.alarm, b, b.Due, b.Kind >= api.ForTimer && !b.Closed && !b.Broken)
	if isNew {
		b.Element.Subscriptions = append(b.Element.Subscriptions, b)
		for _, name := range b.Reads {
			s.readers.add(name, b.Key, b)
		}
	}
	if b.Closed {
		at := slices.Index(b.Element.Subscriptions, b)
		b.Element.Subscriptions = slices.Delete(b.Element.Subscriptions, at, at+1)
		for _, name := range b.Reads {
			s.readers.remove(name, b.Key)
		}
		delete(s.entities, b.Key)
	}
	return true
}
