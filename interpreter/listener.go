package interpreter

import (
	"cmp"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/state"
)

func startListeners(e *state.Element) bpmn.ListenerEvent {
	if e.Role == state.Body {
		return bpmn.OnBeforeAll
	}
	return bpmn.OnStart
}

func endListeners(e *state.Element) bpmn.ListenerEvent {
	if ownsSettings(e) {
		return bpmn.OnEnd
	}
	return ""
}

// runListeners runs the execution listeners of an event, and then moves the element to the next phase.
func (x *run) runListeners(e *state.Element, event bpmn.ListenerEvent, next state.Phase) *state.Failure {
	done, failure := x.nextListener(e, event, api.ExecutionListenerJob)
	if done {
		e.Phase = next
	}
	return failure
}

// nextListener creates the job of the next listener, or reports that all have run.
func (x *run) nextListener(e *state.Element, event bpmn.ListenerEvent, kind api.JobKind) (done bool, failure *state.Failure) {
	if e.Job != nil {
		return false, nil
	}
	listeners := e.Node.Listeners[event]
	if e.Listener >= len(listeners) {
		e.Listener = 0
		return true, nil
	}
	job, failure := x.planJob(e, listeners[e.Listener])
	if failure == nil {
		job.Kind, job.Event = kind, event
		if kind == api.TaskListenerJob {
			job.Headers = append(job.Headers, listenerHeaders(taskDelivery(e.Task), *e.Task.Proposed)...)
		}
		x.createJob(e, job)
	}
	return false, failure
}

func (x *run) listenerCompleted(e *state.Element, variables state.Variables) {
	if e.Phase == state.Starting {
		x.setLocals(e, variables)
	} else {
		x.propagate(cmp.Or(e.FlowScope(), e), variables)
	}
	e.Listener++
	x.schedule(e)
}
