package engine

import (
	"context"
	"time"

	"github.com/belay-bpmn/belay/engine/internal/copies"
	"github.com/belay-bpmn/belay/engine/internal/execution"
	"github.com/belay-bpmn/belay/engine/internal/loop"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/tracecontext"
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
	// IdempotencyKey makes a repeat within 24 hours give the first result, and send nothing.
	IdempotencyKey string
	// Sender is the job of the send-message connector that sends it, if any. By that, messages that keep causing each other are noticed.
	Sender Key
}

// Correlation says where a message went.
type Correlation struct {
	Message Key
	// Instance is the first process instance that took the message, or 0.
	Instance Key
}

// Publish sends a message to one waiting instance of each process, or starts one.
func (e *Engine) Publish(ctx context.Context, m Message) (Correlation, error) {
	return e.publish(ctx, m, false)
}

// Correlate is Publish for a message that is never kept. If nothing takes it, the error is NotFound.
func (e *Engine) Correlate(ctx context.Context, m Message) (Correlation, error) {
	m.TimeToLive, m.ID = 0, ""
	correlation, err := e.publish(ctx, m, true)
	if err == nil && correlation.Instance == 0 {
		err = refuse.NotFound("nothing waits for a message named %q with the correlation key %q", m.Name, m.CorrelationKey)
	}
	return correlation, err
}

func (e *Engine) publish(ctx context.Context, m Message, mustBeTaken bool) (Correlation, error) {
	if m.Name == "" {
		return Correlation{}, refuse.Invalid("a message needs a name")
	}
	variables, err := e.take(m.Variables)
	if err != nil {
		return Correlation{}, err
	}
	leave, err := e.makeRoom(ctx, copies.LoadOf(variables))
	defer leave()
	if err != nil {
		return Correlation{}, err
	}
	p := &execution.Publication{
		Name: m.Name, CorrelationKey: m.CorrelationKey, ID: m.ID, Variables: variables, TimeToLive: m.TimeToLive,
		Trace: tracecontext.Of(ctx), Sender: m.Sender, IdempotencyKey: m.IdempotencyKey, MustBeTaken: mustBeTaken,
	}
	defer e.loop.Clean(ctx, &p.Prepare)
	about := loop.Request{
		Topic: persistence.MessageTopic(m.Name, m.CorrelationKey), KeepsShare: true,
		Bytes: weightOf(variables) + len(m.Name) + len(m.CorrelationKey) + len(m.ID),
	}
	var receipt execution.Receipt
	err = e.loop.Do(ctx, about, func(t *execution.Tx) error {
		return t.PublishOrSend(p, func(_ *execution.Tx, r execution.Receipt) error { receipt = r; return nil })
	})
	if err != nil {
		return Correlation{}, err
	}
	return Correlation(receipt), nil
}

// Deliver is Correlate for the one open subscription with this key, however many others wait for the same
// name and correlation key. It starts no instance.
func (e *Engine) Deliver(ctx context.Context, subscription Key, variables Variables) error {
	variables, err := e.take(variables)
	if err != nil {
		return err
	}
	return e.loop.Do(ctx, loop.Request{Key: subscription, Bytes: weightOf(variables)}, func(t *execution.Tx) error {
		message, err := t.Store.NextKey()
		if err == nil {
			_, err = t.Do(interpreter.Trigger{Subscription: subscription, Variables: variables, MessageKey: message, Trace: tracecontext.Of(ctx)})
		}
		return err
	})
}

// Broadcast sends a signal to every subscription that is open now, and to every
// signal start event, and returns the signal's key. With many subscribers it
// returns before all have had it; the rest get it even after a restart.
func (e *Engine) Broadcast(ctx context.Context, name string, variables Variables) (Key, error) {
	if name == "" {
		return 0, refuse.Invalid("a signal needs a name")
	}
	variables, err := e.take(variables)
	if err != nil {
		return 0, err
	}
	about := loop.Request{StartsWork: true, KeepsShare: true, Bytes: weightOf(variables)}
	return loop.Ask(ctx, e.loop, about, func(t *execution.Tx) (Key, error) { return t.Broadcast(name, variables) })
}
