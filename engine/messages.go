package engine

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// Message is a message for whatever waits for its name and correlation key.
type Message struct {
	Name           string
	CorrelationKey string
	Variables      Variables
	// TimeToLive is how long the message is kept for later subscriptions; with
	// 0 it reaches only those that are open.
	TimeToLive time.Duration
	// ID, if not empty, has a repeat refused while this message is kept.
	ID string
}

// Correlation says where a message went.
type Correlation struct {
	Message Key
	// Instance is the first process instance that took the message, or 0.
	Instance Key
}

// Publish sends a message to one waiting instance of each process, or starts one.
func (e *Engine) Publish(ctx context.Context, m Message) (Correlation, error) {
	if m.Name == "" {
		return Correlation{}, refuse(InvalidArgument, "a message needs a name")
	}
	if err := e.checkSize(m.Variables); err != nil {
		return Correlation{}, err
	}
	return ask(ctx, e, request{bytes: m.Variables.Size()}, func(t *transaction) (Correlation, error) { return t.publish(m) })
}

// Correlate is Publish for a message that is never kept. If nothing takes it, the error is NotFound.
func (e *Engine) Correlate(ctx context.Context, m Message) (Correlation, error) {
	m.TimeToLive, m.ID = 0, ""
	correlation, err := e.Publish(ctx, m)
	if err == nil && correlation.Instance == 0 {
		err = refuse(NotFound, "nothing waits for a message named %q with the correlation key %q", m.Name, m.CorrelationKey)
	}
	return correlation, err
}

func (t *transaction) publish(m Message) (c Correlation, err error) {
	stored, err := t.accept(m)
	if err != nil {
		return c, err
	}
	c.Message = stored.Key
	// All are found before any is triggered, so that the message does not reach a subscription that it opened.
	subscribers, err := t.firstSubscribers(stored.Topic)
	if err != nil {
		return c, err
	}
	reached := map[string]bool{}
	for _, first := range subscribers {
		instance, err := t.deliverToProcess(stored, m.Variables, first)
		if err != nil {
			return c, err
		}
		reached[first.Process], c.Instance = instance != 0, cmp.Or(c.Instance, instance)
	}
	starts, err := t.catalog.startEvents(bpmn.MessageEvent, m.Name)
	for _, event := range starts {
		if err == nil && !reached[event.Process] {
			var instance Key
			instance, err = t.startByMessage(event, stored, m.CorrelationKey, m.Variables)
			c.Instance = cmp.Or(c.Instance, instance)
		}
	}
	return c, err
}

// accept gives a message its key, and buffers it if it is to be kept.
func (t *transaction) accept(m Message) (stored *persistence.Message, err error) {
	stored = &persistence.Message{Topic: persistence.MessageTopic(m.Name, m.CorrelationKey), Name: m.Name, ID: m.ID}
	// Subscribing takes the same lock, so one of the two always sees the other.
	if err := t.tx.Lock(string(stored.Topic)); err != nil {
		return nil, err
	}
	if m.ID != "" {
		if repeated, err := t.tx.IsBuffered(stored.Topic, m.ID, t.now); err != nil {
			return nil, err
		} else if repeated {
			return nil, refuse(AlreadyExists, "a message named %q with the id %q has already been published, and is still kept", m.Name, m.ID)
		}
	}
	if stored.Key, err = t.tx.NextKey(); err != nil || m.TimeToLive < time.Millisecond {
		return stored, err
	}
	stored.Expires, stored.Variables = t.now+m.TimeToLive.Milliseconds(), m.Variables.JSON()
	return stored, t.tx.Buffer(stored)
}

// firstSubscribers lists each process's first subscription to a topic.
func (t *transaction) firstSubscribers(topic persistence.Topic) (firsts []persistence.Subscriber, err error) {
	for after := (persistence.Subscriber{}); ; {
		next, err := t.tx.NextSubscribers(topic, after)
		if err != nil || len(next) < 2 {
			return append(firsts, next...), err
		}
		firsts, after = append(firsts, next[0]), persistence.Subscriber{Process: next[0].Process, Key: math.MaxInt64}
	}
}

// deliverToProcess triggers the first of a process's subscriptions that is still open.
func (t *transaction) deliverToProcess(m *persistence.Message, variables Variables, first persistence.Subscriber) (Key, error) {
	for next := []persistence.Subscriber{first}; len(next) > 0 && next[0].Process == first.Process; {
		instance, err := t.trigger(interpreter.Trigger{Subscription: next[0].Key, Variables: variables, MessageKey: m.Key})
		if instance != 0 {
			return instance, t.use(m, first.Process)
		}
		if err == nil {
			next, err = t.tx.NextSubscribers(m.Topic, next[0])
		}
		if err != nil {
			return 0, err
		}
	}
	return 0, nil
}

// use notes that a message has reached a process, which it does only once.
func (t *transaction) use(m *persistence.Message, process string) error {
	if m.Position == 0 {
		return nil
	}
	return t.tx.UseMessage(m.Position, process)
}

// takeBufferedMessage gives a subscription the oldest message that waits for it,
// and reports whether that is all that it can take.
func (t *transaction) takeBufferedMessage(key Key) (done bool, err error) {
	in, err := t.instance(key)
	if errors.Is(err, persistence.ErrDamaged) {
		// A stored follow-up that fails is tried again, ahead of every timer.
		t.log.Error("a subscription cannot look for buffered messages", "subscription", key, "error", err)
		return true, nil
	}
	if err != nil {
		return false, err
	}
	subscription := state.Find[*state.Subscription](in.State, key)
	if subscription == nil {
		return true, nil
	}
	topic, process := persistence.TopicOf(subscription), subscription.ProcessID
	if err := t.tx.Lock(string(topic)); err != nil {
		return false, err
	}
	m, err := t.tx.NextMessage(topic, process, t.now)
	if m == nil {
		return true, err
	}
	variables, err := state.ParseVariables(m.Variables)
	if err != nil {
		return false, err
	}
	instance, err := t.trigger(interpreter.Trigger{Subscription: key, Variables: variables, MessageKey: m.Key})
	if instance == 0 {
		return true, err
	}
	return subscription.Closed, t.use(m, process)
}

// startByMessage starts an instance, unless one that a message with the same
// correlation key has started is still running; a buffered message then waits in line.
func (t *transaction) startByMessage(event persistence.StartEvent, m *persistence.Message, correlationKey string, variables Variables) (Key, error) {
	definition, err := t.catalog.Definition(event.Definition)
	if err != nil {
		return 0, err
	}
	if correlationKey != "" {
		slot := persistence.StartSlot{Process: event.Process, CorrelationKey: correlationKey}
		if taken, err := t.tx.TakeSlot(slot); err != nil || !taken && m.Position == 0 {
			return 0, err
		} else if !taken {
			return 0, t.tx.JoinLine(slot, m.Position)
		}
	}
	instance, err := t.startNew(interpreter.Start{Definition: definition, Event: event.Element, Variables: variables, StartKey: correlationKey})
	if err != nil {
		return 0, err
	}
	return instance.Key, t.use(m, event.Process)
}

// passOnStartSlot gives the slot of an instance that has ended to the next
// message in line, or frees it. It reports false if that message was of no use any more.
func (t *transaction) passOnStartSlot(f *followUp) (done bool, err error) {
	slot := persistence.StartSlot{Process: f.Process, CorrelationKey: f.CorrelationKey}
	m, err := t.tx.LeaveLine(slot)
	if err != nil {
		return false, err
	}
	if m == nil {
		return true, t.tx.FreeSlot(slot)
	}
	event, err := t.tx.StartEventFor(m, f.Process, t.now)
	if event == nil {
		return false, err
	}
	variables, err := state.ParseVariables(m.Variables)
	if err != nil {
		return false, err
	}
	// The limit may have been lowered since the message was accepted, and nobody is there to be refused.
	if refusal := t.checkSize(variables); refusal != nil {
		t.log.Error("a buffered message cannot start its process", "message", m.Key, "process", f.Process, "error", refusal)
		return false, nil
	}
	if err := t.tx.FreeSlot(slot); err != nil {
		return false, err
	}
	_, err = t.startByMessage(*event, m, f.CorrelationKey, variables)
	return true, err
}
