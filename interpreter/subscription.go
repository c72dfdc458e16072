package interpreter

import (
	"fmt"
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/boundary"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/state"
)

// waitsForEvent reports whether the element's own work is to wait for an event.
func waitsForEvent(e *state.Element) bool {
	switch node := e.Node; node.Kind {
	case bpmn.EventBasedGateway:
		return true
	case bpmn.CatchEvent, bpmn.ReceiveTask:
		return e.Role != state.Body && !e.Fulfilled && node.Event.Type != bpmn.LinkEvent
	}
	return false
}

// catchers lists the events that an element of this node listens for while it is active.
func catchers(e *state.Element, node *bpmn.Node) []*bpmn.Node {
	var events []*bpmn.Node
	if node.Kind == bpmn.EventBasedGateway {
		for _, flow := range node.Outgoing {
			events = append(events, flow.Target)
		}
	} else if waitsForEvent(e) {
		events = append(events, node)
	}
	if ownsBoundaries(e) {
		events = append(events, node.Boundaries...)
	}
	if ownsSettings(e) && !e.Interrupted {
		for _, subprocess := range node.EventSubprocesses {
			events = append(events, subprocess.Start)
		}
	}
	return events
}

// planOpening evaluates the subscriptions that open with the element's work.
func (x *run) planOpening(e *state.Element) (planned []*state.Subscription, failure *state.Failure) {
	// A scope subscribes after its start event, whose mappings may supply a correlation key.
	// A process always has one, though its Start is nil if only events start it.
	startEventWill := (e.Node.Start != nil || e.Process != nil) && e.Role != state.Body && !e.Fulfilled
	if !startEventWill {
		if planned, failure = x.plan(e, catchers(e, e.Node)); failure != nil {
			return nil, failure
		}
	}
	deadline, failure := x.planDeadline(e)
	return append(planned, deadline...), failure
}

func (x *run) planDeadline(e *state.Element) ([]*state.Subscription, *state.Failure) {
	if !ownsBoundaries(e) || e.Node.Policy.Deadline == nil {
		return nil, nil
	}
	millis, failure := x.limit(e, e.Node.Policy.Deadline, "belay.deadline")
	return []*state.Subscription{x.planLimit(api.ForDeadline, millis)}, failure
}

// planLimit counts a limit that starts during a suspension from that
// suspension's start, since resuming moves every limit by its whole length.
func (x *run) planLimit(kind api.SubscriptionKind, millis int64) *state.Subscription {
	from := x.now
	if x.state.Suspended() {
		from = x.state.Root().Process.SuspendedAt
	}
	return &state.Subscription{Kind: kind, Due: from + millis, Anchor: from}
}

func (x *run) subscribeScope(scope *state.Element) *state.Failure {
	planned, failure := x.plan(scope, catchers(scope, scope.Node))
	if failure == nil {
		x.subscribe(scope, planned)
	}
	return failure
}

// plan evaluates the subscriptions for some events. Errors, escalations and
// compensation need none, since their throwers search for them.
func (x *run) plan(e *state.Element, events []*bpmn.Node) ([]*state.Subscription, *state.Failure) {
	var planned []*state.Subscription
	bytes := 0
	for _, node := range events {
		b, failure := x.planEvent(e, &node.Event)
		if b != nil && failure == nil && state.BulkOf(b.Bytes()) > 0 {
			bytes += b.Bytes()
			x.affordBytes(bytes)
			failure = x.checkSettings(bytes)
		}
		if failure != nil {
			if node != e.Node {
				failure.Message = "event " + quote(node.ID) + ": " + failure.Message
			}
			return nil, failure
		}
		if b != nil {
			b.EventID = node.ID
			planned = append(planned, b)
		}
	}
	return planned, nil
}

func (x *run) planEvent(e *state.Element, event *bpmn.Event) (*state.Subscription, *state.Failure) {
	switch event.Type {
	case bpmn.MessageEvent:
		name, failure := x.name(e, event.Name, "the message name")
		if failure != nil {
			return nil, failure
		}
		key, failure := convert(x, e, event.CorrelationKey, "the correlation key", correlationKey)
		return &state.Subscription{Kind: api.ForMessage, Name: name, CorrelationKey: key}, failure
	case bpmn.SignalEvent:
		name, failure := x.name(e, event.Name, "the signal name")
		return &state.Subscription{Kind: api.ForSignal, Name: name}, failure
	case bpmn.ConditionalEvent:
		b, u := &state.Subscription{Kind: api.ForCondition, Reads: event.Condition.Names()}, undecoded{}
		u.add(e, b.Reads)
		x.affordDecoding(u)
		return b, nil
	case bpmn.TimerEvent:
		return convert(x, e, event.Timer, "the timer", func(value expressions.Value) (*state.Subscription, error) {
			firing, fires, err := boundary.FirstFiring(event.TimerType, value, x.now)
			if !fires {
				return nil, err
			}
			return &state.Subscription{Kind: api.ForTimer, Due: firing.Due, Anchor: firing.Anchor, Left: firing.Left}, err
		})
	}
	return nil, nil
}

func correlationKey(value expressions.Value) (string, error) {
	switch value := value.(type) {
	case string:
		return value, nil
	case expressions.Number:
		return value.Truncate().String(), nil
	}
	return "", expected("a string or a number", value)
}

func (x *run) subscribe(e *state.Element, planned []*state.Subscription) {
	for _, b := range planned {
		b.Key = x.newKey()
		b.Own(e)
		x.recordSubscription(state.SubscriptionOpened, b)
		if b.Kind == api.ForCondition {
			x.unchecked = append(x.unchecked, b)
		}
	}
}

// stepsPerReader is the work of noting, or forgetting, that a condition reads a name.
const stepsPerReader = 16

func (x *run) recordSubscription(intent state.Intent, b *state.Subscription) {
	b.UpdatedAt = x.now
	x.meter.usage.Steps += stepsPerReader * int64(len(b.Reads))
	x.setDueTimer = x.setDueTimer || b.Kind >= api.ForTimer && !b.Closed && b.Due <= x.now
	if b.Kind == api.ForMessage {
		b.ProcessID = b.Element.Node.Process.ID
	}
	x.writer.Record(intent, b)
}

func (x *run) closeWhere(e *state.Element, matches func(*state.Subscription) bool) {
	for i := len(e.Subscriptions) - 1; i >= 0; i-- {
		if b := e.Subscriptions[i]; matches(b) {
			b.Closed, b.Triggered = true, false
			x.recordSubscription(state.SubscriptionClosed, b)
		}
	}
}

func (x *run) unsubscribe(e *state.Element) {
	x.closeWhere(e, func(*state.Subscription) bool { return true })
}

func (x *run) closeLimits(e *state.Element) {
	x.closeWhere(e, func(b *state.Subscription) bool { return b.Kind.IsLimit() })
}

func (x *run) closeEventSubprocesses(scope *state.Element) {
	x.closeWhere(scope, func(b *state.Subscription) bool { return !b.Kind.IsLimit() && eventOf(b).Kind == bpmn.StartEvent })
}

// setPickup starts the limit for being offered afresh, or stops it if millis is 0.
func (x *run) setPickup(e *state.Element, millis int64) {
	x.closeWhere(e, func(b *state.Subscription) bool { return b.Kind == api.ForPickup })
	if millis > 0 {
		x.subscribe(e, []*state.Subscription{x.planLimit(api.ForPickup, millis)})
	}
}

func hasDeadline(e *state.Element) bool {
	return slices.ContainsFunc(e.Subscriptions, func(b *state.Subscription) bool { return b.Kind == api.ForDeadline })
}

func eventOf(b *state.Subscription) *bpmn.Node { return b.Element.Node.Process.Nodes[b.EventID] }

// repeats reports whether an event can trigger again for the same element.
func repeats(event *bpmn.Node) bool {
	return (event.Kind == bpmn.BoundaryEvent || event.Kind == bpmn.StartEvent) && !event.Event.Interrupting
}

func (c Trigger) run(x *run) *Rejection {
	b := state.Find[*state.Subscription](x.state, c.Subscription)
	if b == nil || b.Kind > api.ForSignal || x.doomed(b.Element) {
		return reject(api.NotFound, "no open subscription has the key %d", c.Subscription)
	}
	// Nobody is there to be refused if it is a signal, or a message from the buffer.
	if rejection := x.checkWaitingResults(c.Variables); rejection != nil {
		failure := failed(bpmn.FailureConstraint, api.MessageSizeExceeded, "the signal or message %s was not taken, since %s", quote(b.Name), rejection.Message)
		failure.Running = true
		x.failWithIncident(b.Element, failure)
		return nil
	}
	b.MessageKey, x.result.Chain = c.MessageKey, c.Chain
	x.joinTrace(c.Trace)
	x.fire(b, c.Variables, repeats(eventOf(b)))
	return nil
}

func (x *run) fire(b *state.Subscription, payload state.Variables, staysOpen bool) {
	b.Triggered, b.Closed = true, !staysOpen
	x.recordSubscription(state.SubscriptionTriggered, b)
	x.catch(b.Element, eventOf(b), payload, nil)
}

// timeDue fires a timer or a time limit.
func (x *run) timeDue(b *state.Subscription) {
	e := b.Element
	switch {
	case x.terminateIfDoomed(e):
	case x.extendsPickup(b):
	case b.Kind.IsLimit():
		b.Triggered, b.Closed = true, true
		x.recordSubscription(state.SubscriptionTriggered, b)
		x.fail(e, limitPassed(b))
	case b.Left == 0 || !repeats(eventOf(b)):
		x.fire(b, nil, false)
	default:
		again, failure := x.rescheduleCycle(b)
		x.fire(b, nil, again)
		if failure != nil {
			x.fail(e, failure)
		}
	}
}

// rescheduleCycle moves a cycle to its next firing, and reports whether it stays open.
func (x *run) rescheduleCycle(b *state.Subscription) (bool, *state.Failure) {
	again, failure := convert(x, b.Element, eventOf(b).Event.Timer, "the timer", func(value expressions.Value) (bool, error) {
		next, again, err := boundary.NextFiring(value, boundary.Firing{Due: b.Due, Anchor: b.Anchor, Left: b.Left}, x.now)
		if err == nil && again {
			b.Due, b.Anchor, b.Left = next.Due, next.Anchor, next.Left
		}
		return again, err
	})
	b.Broken = failure != nil
	if b.Broken {
		failure.Message, failure.Running = "event "+quote(b.EventID)+": "+failure.Message, true
	}
	return again || b.Broken, failure
}

// repairCycles tries again to schedule the element's cycles whose expression failed.
func (x *run) repairCycles(e *state.Element) {
	for _, b := range slices.Clone(e.Subscriptions) {
		if b.Broken && !b.Closed {
			again, failure := x.rescheduleCycle(b)
			b.Closed = !again
			x.recordSubscription(state.SubscriptionUpdated, b)
			if failure != nil {
				x.fail(e, failure)
			}
		}
	}
}

func limitPassed(b *state.Subscription) *state.Failure {
	limit := expressions.DurationText(b.Due - b.Anchor)
	failure := failed(bpmn.FailureTimeout, api.UnknownError, "expected %q to finish within its deadline of %s, but it is still running", b.Element.ID, limit)
	if b.Kind == api.ForPickup {
		who := "somebody to claim the task"
		if job := b.Element.Job; job != nil {
			who = fmt.Sprintf("a worker to take the job of type %q", job.Type)
		}
		failure = failed(bpmn.FailureUnavailable, api.UnknownError, "expected %s within %s, but nobody has", who, limit)
	}
	failure.Running = true
	return failure
}
