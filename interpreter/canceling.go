package interpreter

import (
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/state"
)

// A user task's canceling listeners and a process's cancel listeners hold up a
// termination for as long as they fail or have no worker. This file lets an
// operator go on without them.

// pastCanceling lists the actions that apply to such an element.
var pastCanceling = []bpmn.Action{bpmn.ActionComplete, bpmn.ActionTerminate}

func awaitsCanceling(e *state.Element) bool {
	return e.Phase == state.Stopping && (e.Task != nil || hasCancelListeners(e) && e.ChildCount() == 0)
}

// hasCancelListeners leaves out the Undoer, which shares the node of its process.
func hasCancelListeners(e *state.Element) bool {
	return e.Process != nil && len(e.Node.Listeners[bpmn.OnCancel]) > 0
}

func (x *run) passCanceling(c api.Intervene, e *state.Element) *Rejection {
	if !slices.Contains(pastCanceling, c.Action) {
		return reject(api.InvalidState, "element instance %d (%s) is being terminated and waits for a canceling listener; "+
			"only complete and terminate apply, which go on without it", e.Key, e.ID)
	}
	note := &state.Note{Action: c.Action, Actor: x.actor(c.Actor), Reason: clipped(c.Reason)}
	if e.Incident != nil {
		failure := e.Incident.Failure
		note.Failure = &failure
	}
	x.note(e, note)
	if c.Action == bpmn.ActionTerminate {
		x.terminateWithoutWaiting()
	} else {
		x.giveUpCanceling(e)
	}
	return nil
}

// terminateWithoutWaiting ends the instance, and gives up the canceling listeners that are under way.
func (x *run) terminateWithoutWaiting() {
	root := x.state.Root()
	for e := range root.Tree() {
		if awaitsCanceling(e) {
			x.giveUpCanceling(e)
		}
	}
	x.abandonSuspension()
	if root.Going() {
		x.terminateRoot(nil)
	}
}

func (x *run) giveUpCanceling(e *state.Element) {
	x.withdraw(e)
	e.Listener = len(e.Node.Listeners[bpmn.OnCancel])
	x.schedule(e)
}
