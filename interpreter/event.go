package interpreter

import (
	"fmt"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/boundary"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/state"
)

// catch lets an event that host listens for happen. caught is set for an error.
func (x *run) catch(host *state.Element, event *bpmn.Node, payload state.Variables, caught *state.Failure) {
	switch event.Kind {
	case bpmn.BoundaryEvent:
		e := x.newElement(host.Scope, event)
		x.place(e, event, caught)
		if caught == nil {
			e.Payload = payload
		} else {
			x.setLocals(e, payload)
		}
		if event.Event.Interrupting {
			host.Successor = e.Key
			x.terminate(host)
		}
	case bpmn.StartEvent:
		e := x.newElement(host, event.Parent)
		x.place(e, event, caught)
		e.Payload = payload
		if event.Event.Interrupting {
			x.interruptScope(host, e, false)
		}
	default:
		if host.Node.Kind == bpmn.EventBasedGateway {
			host.Trigger = event.ID
			x.unsubscribe(host)
		}
		x.finishWork(host, payload)
	}
}

// place adds the element by which a caught event goes on.
func (x *run) place(e *state.Element, event *bpmn.Node, caught *state.Failure) {
	if event.Event.Interrupting {
		x.hold(e)
	} else {
		x.enter(e)
	}
	x.touch(e)
	if caught != nil {
		x.setLocals(e, x.caughtError(caught))
	}
}

// findCatcher searches from an element outward, through calling processes too.
func (x *run) findCatcher(from *state.Element, t bpmn.EventType, code string) (host *state.Element, event *bpmn.Node) {
	var below *bpmn.Node
	for e := from; e != nil; below, e = e.Node, e.Scope {
		x.meter.usage.Steps += int64(len(e.Node.Boundaries)+len(e.Node.EventSubprocesses)) / 8
		inside := ownsSettings(e) && e.Phase == state.Waiting && !e.Interrupted
		event = boundary.Catcher(e.Node, t, code, inside, ownsBoundaries(e))
		if event != nil && event.Kind == bpmn.StartEvent && event.Parent == below {
			event = boundary.Catcher(e.Node, t, code, false, ownsBoundaries(e)) // an event subprocess does not catch its own throw
		}
		if event != nil {
			return e, event
		}
	}
	return nil, nil
}

// businessError is the kind that caughtError gives for an ordinary BPMN error.
const businessError bpmn.FailureKind = "business"

// throwError hands a BPMN error to its catcher, or returns the failure that there is none.
func (x *run) throwError(e *state.Element, thrown state.Failure, variables state.Variables) *state.Failure {
	x.locate(e, &thrown)
	host, event := x.findCatcher(e, bpmn.ErrorEvent, thrown.Code)
	if event == nil {
		failure := failed(bpmn.FailureUncaught, api.UnhandledErrorEvent,
			"expected an error boundary event or error event subprocess to catch the code %q, but found none", thrown.Code)
		failure.Code = thrown.Code
		if thrown.Message != "" {
			failure.Message += fmt.Sprintf("; the error's message is: %s", thrown.Message)
		}
		return failure
	}
	x.note(e, &state.Note{Failure: &thrown, Action: api.ActionCatch, Target: event.ID})
	x.catch(host, event, variables, &thrown)
	return nil
}

// throw does the work of a throw or end event that needs no job.
func (x *run) throw(e *state.Element) *state.Failure {
	switch event := &e.Node.Event; event.Type {
	case bpmn.ErrorEvent:
		code, failure := x.name(e, event.Code, "the error code")
		if failure != nil {
			return failure
		}
		return x.throwError(e, state.Failure{Kind: businessError, Code: code}, nil)
	case bpmn.EscalationEvent:
		return x.escalate(e)
	case bpmn.SignalEvent:
		name, failure := x.name(e, event.Name, "the signal name")
		if failure != nil {
			return failure
		}
		x.result.Signals = append(x.result.Signals, Signal{name, e.Locals(), x.result.Chain.Then(e.Key, name)})
	case bpmn.CompensationEvent:
		return nil
	case bpmn.CancelEvent:
		x.interruptScope(e.Scope, e, true)
		return nil
	}
	e.Phase = state.Completing
	return nil
}

func (x *run) escalate(e *state.Element) *state.Failure {
	code, failure := x.name(e, e.Node.Event.Code, "the escalation code")
	if failure != nil {
		return failure
	}
	host, event := x.findCatcher(e, bpmn.EscalationEvent, code)
	if event == nil || !event.Event.Interrupting {
		e.Phase = state.Completing
	}
	if event != nil {
		x.catch(host, event, nil, nil)
	}
	return nil
}
