package interpreter

import (
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/state"
)

// noteOutcome makes an end event the outcome of its instance, until another is reached. One
// that ends only a part, such as a subprocess or an event subprocess that interrupted nothing, is none.
func (x *run) noteOutcome(e *state.Element) {
	instance, scope := e.Instance, e.Scope
	if e.Node.Kind != bpmn.EndEvent || instance.Process.Outcome == e.ID {
		return
	}
	if scope == instance || scope.Node.Kind == bpmn.EventSubprocess && scope.Scope == instance && instance.Interrupted {
		instance.Process.Outcome = e.ID
		x.touch(instance)
	}
}

// dropOutcome is for an instance that is terminated. Only an end event that throws can have brought that about.
func dropOutcome(instance *state.Element) {
	end := instance.Node.Process.Nodes[instance.Process.Outcome]
	if end == nil || end.Event.Type != bpmn.ErrorEvent && end.Event.Type != bpmn.EscalationEvent {
		instance.Process.Outcome = ""
	}
}
