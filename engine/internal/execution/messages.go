package execution

import (
	"cmp"
	"slices"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// Publish sends a message, which is kept for timeToLive. It returns the message's
// key, and that of the first process instance that took it, or 0. sender is the job that sends it, or 0.
func (t *Tx) Publish(name, correlationKey, id string, variables api.Variables, timeToLive time.Duration, trace string, sender api.Key) (message, first api.Key, err error) {
	stored := &persistence.Message{Topic: persistence.MessageTopic(name, correlationKey), Name: name, ID: id, Actor: t.Actor(), Trace: trace}
	if stored.Chain, err = t.chainFrom(sender, name); err != nil {
		return 0, 0, err
	}
	// Subscribing takes the same lock, so one of the two always sees the other.
	if err := t.Store.Lock(string(stored.Topic)); err != nil {
		return 0, 0, err
	}
	// This comes before any other refusal, which would say that the message has not been delivered.
	if err := t.checkIsNew(stored); err != nil {
		return 0, 0, err
	}
	// All are found before any is triggered, so that the message does not reach a subscription that it opened.
	subscribers, err := t.Store.FirstSubscribers(stored.Topic, t.node.MaxReach)
	if err == nil {
		err = t.checkReach(name, correlationKey, subscribers, variables)
	}
	if err == nil {
		err = t.awaitSubscribers(subscribers, variables)
	}
	if err == nil {
		err = t.accept(stored, variables, timeToLive)
	}
	if err == nil {
		t.countMessage(stored, variables)
		err = t.Store.Insist(func() (err error) {
			first, err = t.deliver(stored, subscribers, correlationKey, variables)
			return err
		})
	}
	return stored.Key, first, err
}

// checkReach refuses a message that may reach too many processes, or is too large for their number, since
// all get it in one commit. It has the message wait for those that it may start to be compiled.
func (t *Tx) checkReach(name, correlationKey string, subscribers []persistence.Subscriber, variables api.Variables) error {
	starts, err := t.node.catalog.StartEvents(bpmn.MessageEvent, name)
	if err != nil {
		return err
	}
	if len(subscribers) > t.node.MaxReach || len(starts) > t.node.MaxReach {
		return refuse.Invalid("more than %d processes wait for the message %q, or start by it, which is the limit (MaxReach); use a signal, which has none", t.node.MaxReach, name)
	}
	if err := bpmn.CheckLabel(correlationKey); err != nil && len(starts) > 0 {
		return refuse.Invalid("the correlation key is too long for a message that starts a process: %v", err)
	}
	if err := t.checkCopies(len(subscribers)+len(starts), variables); err != nil {
		return err
	}
	return t.awaitStarts(starts)
}

// awaitSubscribers is the last moment at which a message can wait for an instance that is away, or be refused for one that has no room.
func (t *Tx) awaitSubscribers(subscribers []persistence.Subscriber, variables api.Variables) error {
	keys := make([]api.Key, len(subscribers))
	for i, subscriber := range subscribers {
		keys[i] = subscriber.Key
	}
	err := t.Store.Prefetch(keys)
	for i := 0; i < len(keys) && err == nil; i++ {
		if in, failure := t.Instance(keys[i]); failure != nil || in.Ended() {
			err = refuse.Unless(failure)
		} else {
			err = interpreter.CheckMessage(in.State, t.node.Limits, variables)
		}
	}
	return err
}

// deliver gives a message to each process that waits for it, and starts the others that it can start.
func (t *Tx) deliver(stored *persistence.Message, subscribers []persistence.Subscriber, correlationKey string, variables api.Variables) (first api.Key, _ error) {
	reached := map[string]bool{}
	for _, subscriber := range subscribers {
		instance, err := t.deliverToProcess(stored, variables, subscriber)
		if err != nil {
			return 0, err
		}
		reached[subscriber.Process], first = instance != 0, cmp.Or(first, instance)
	}
	starts, err := t.node.catalog.StartEvents(bpmn.MessageEvent, stored.Name)
	if err != nil {
		return 0, err
	}
	starts = slices.DeleteFunc(slices.Clone(starts), func(event persistence.StartEvent) bool { return reached[event.Process] })
	started, err := t.startByMessage(starts, stored, correlationKey, variables)
	return cmp.Or(first, started), err
}

func (t *Tx) checkIsNew(m *persistence.Message) error {
	if m.ID == "" {
		return nil
	}
	repeated, err := t.Store.IsBuffered(m.Topic, m.ID, t.Now)
	if repeated {
		return refuse.With(api.AlreadyExists, "a message named %q with the id %q has already been published, and is still kept", m.Name, m.ID)
	}
	return err
}

// accept gives a message its key, and buffers it if it is to be kept.
func (t *Tx) accept(m *persistence.Message, variables api.Variables, timeToLive time.Duration) (err error) {
	if m.Key, err = t.Store.NextKey(); err != nil || timeToLive < time.Millisecond {
		return err
	}
	m.Expires, m.Variables = t.Now+timeToLive.Milliseconds(), variables.JSON()
	return t.Store.Buffer(m)
}

// deliverToProcess triggers the first of a process's subscriptions that is still open.
func (t *Tx) deliverToProcess(m *persistence.Message, variables api.Variables, first persistence.Subscriber) (api.Key, error) {
	for next := []persistence.Subscriber{first}; len(next) > 0 && next[0].Process == first.Process; {
		if waits, err := t.waitsItsTurn(m, next[0]); waits || err != nil {
			return 0, err
		}
		instance, err := t.trigger(interpreter.Trigger{Subscription: next[0].Key, Variables: variables, MessageKey: m.Key, Trace: m.Trace, Chain: t.checked(m.Chain)})
		if instance != 0 {
			return instance, t.use(m, first.Process)
		}
		if err == nil {
			next, err = t.Store.NextSubscribers(m.Topic, next[0])
		}
		if err != nil {
			return 0, err
		}
	}
	return 0, nil
}

// waitsItsTurn reports whether a message must stay in the buffer, since a subscription has yet to take an older one from there.
func (t *Tx) waitsItsTurn(m *persistence.Message, s persistence.Subscriber) (bool, error) {
	if m.Position == 0 || !s.HasFollowUp && !slices.ContainsFunc(t.followUps, func(f *followUp) bool { return f.Subscription == s.Key }) {
		return false, nil
	}
	oldest, goesOn, err := t.Store.NextMessage(m.Topic, s.Process, t.Now)
	return goesOn || oldest != nil && oldest.Position < m.Position, err
}

// use notes that a message has reached a process, which it does only once.
func (t *Tx) use(m *persistence.Message, process string) error {
	if m.Position == 0 {
		return nil
	}
	return t.Store.UseMessage(m.Position, process)
}

// takeBufferedMessage gives a subscription the oldest message that waits for it,
// and reports whether that is all that it can take.
func (t *Tx) takeBufferedMessage(key api.Key, opener *state.Chain) (done bool, err error) {
	in, err := t.Instance(key)
	if err != nil {
		return false, err
	}
	subscription := state.Find[*state.Subscription](in.State, key)
	if subscription == nil {
		return true, nil
	}
	topic, process := persistence.TopicOf(subscription), subscription.ProcessID
	if err := t.Store.Lock(string(topic)); err != nil {
		return false, err
	}
	m, goesOn, err := t.Store.NextMessage(topic, process, t.Now)
	if m == nil {
		return !goesOn, err
	}
	t.work += int64(len(m.Variables)) / 4 // it is read even if it changes nothing
	variables, err := api.ParseVariables(m.Variables)
	if err != nil {
		_ = t.node.Store.SetAside(m.Key, "buffered message", err)
		return false, t.use(m, process)
	}
	defer t.ActAs(t.ActAs(m.Actor))
	chain := t.checked(t.chainOfBuffered(m, opener))
	instance, err := t.trigger(interpreter.Trigger{Subscription: key, Variables: variables, MessageKey: m.Key, Trace: m.Trace, Chain: chain})
	if instance == 0 {
		return true, err
	}
	return subscription.Closed, t.use(m, process)
}
