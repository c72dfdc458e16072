package interpreter

import (
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/state"
)

// terminate tells an element to stop. From here on it takes no command or
// event; its children stop in later steps, and it ends after them.
func (x *run) terminate(e *state.Element) {
	if !e.Going() {
		return
	}
	if e.Phase == state.Held {
		x.endTerminated(e)
		return
	}
	if e.Scope != nil && e.Scope.Unwinding || isOusted(e) && e.Scope.OustsToUndo {
		e.Unwinding = true
	}
	if e.Unwinding {
		x.rememberInterrupted(e)
	}
	e.Phase, e.Deferred, e.Payload = state.Terminating, nil, nil
	x.stopping, x.sound = true, nil
	x.unsubscribe(e)
	x.cancelJob(e)
	// Only a person ends a suspension, so an event that arrives during one waits behind its incident.
	if e.Incident != nil && !e.Incident.Suspends {
		x.closeIncident(e)
	}
	x.schedule(e)
}

// terminateIfDoomed stops an element ahead of its turn, and reports whether it
// did. The scopes in between go first, since each passes on whether its work is
// to be undone.
func (x *run) terminateIfDoomed(e *state.Element) bool {
	if !e.Going() || !x.doomed(e) {
		return false
	}
	var path []*state.Element
	inside := 0
	for at := e; at.Scope != nil; at = at.Scope {
		path = append(path, at)
		if at.Scope.Phase > state.Waiting || isOusted(at) {
			inside = len(path)
		}
	}
	for _, at := range slices.Backward(path[:inside]) {
		x.terminate(at)
	}
	return true
}

// doomed reports whether the element is terminating or inside a scope that has
// yet to tell it to.
func (x *run) doomed(e *state.Element) bool {
	if !e.Going() {
		return true
	}
	// A scope with children still to stop is on the agenda or has a turn, so
	// the usual command does not pay for the climb.
	if !x.stopping && x.state.NextTurn() == nil {
		return false
	}
	for at := e; at.Scope != nil; at = at.Scope {
		if at.Scope.Phase > state.Waiting || isOusted(at) {
			return true
		} else if x.sound[at.Scope] {
			break
		}
	}
	if e.Instance.Process.Depth > shallowCalls {
		x.noteSound(e.Scope)
	}
	return false
}

// shallowCalls is the depth of calls to which climbing is cheaper than remembering.
const shallowCalls = 16

func (x *run) noteSound(scope *state.Element) {
	if x.sound == nil {
		x.sound = map[*state.Element]bool{}
	}
	for ; scope != nil && !x.sound[scope]; scope = scope.Scope {
		x.sound[scope] = true
	}
}

func (x *run) startStopping(e *state.Element) {
	x.discardTokens(e)
	x.releaseClaims(e)
	if e.Task != nil {
		x.changeTask(e.Task, api.TaskIsCanceling, e.Task.TaskAttributes, "")
	}
	e.Phase, e.Listener = state.Stopping, 0
}

func (x *run) stop(e *state.Element) *state.Failure {
	if e.Task != nil {
		if failure := x.advanceUserTask(e); failure != nil {
			return failure
		}
	}
	if !x.stopChildren(e) || e.Task != nil {
		return nil
	}
	if !e.Unwinding || forgetsAtEnd(e) {
		x.affordForgetting(e)
	}
	done := true
	var failure *state.Failure
	if hasCancelListeners(e) {
		done, failure = x.nextListener(e, bpmn.OnCancel, api.ExecutionListenerJob)
	}
	if done {
		x.endTerminated(e)
	}
	return failure
}

// stopChildren terminates a bounded number of children, and reports whether none is left.
func (x *run) stopChildren(e *state.Element) bool {
	x.stopSome(e, func(*state.Element) bool { return true })
	return e.ChildCount() == 0
}

// stopSome terminates a step's worth of some children, and reports whether those were all. If not, the element gets another step.
func (x *run) stopSome(e *state.Element, isToStop func(*state.Element) bool) bool {
	stopped := 0
	for child := range e.Children() {
		if stopped == childrenPerStep {
			x.schedule(e)
			return false
		}
		if child.Going() && isToStop(child) {
			x.terminate(child)
			stopped++
		}
	}
	return true
}

func (x *run) endTerminated(e *state.Element) {
	if e.Unwinding {
		x.rememberScope(e)
	} else {
		x.forget(e.Key)
	}
	if e.Scope == nil {
		x.rootTerminated(e)
	}
	if e.Process != nil {
		dropOutcome(e)
	}
	e.Phase, e.EndedAt = state.Terminated, x.now
	if e.Entered {
		x.recordElement(state.ElementTerminated, e)
		x.stopsInstance(e)
	} else {
		x.recordElement(state.ElementDropped, e)
	}
	if e.Successor != 0 {
		x.release(e)
	}
	x.childEnded(e)
}

func (x *run) onCancel(c api.Cancel) *Rejection {
	// As on Zeebe, canceling a second time gives up the instance's cancel listeners.
	if root := x.state.Element(c.Instance); root != nil && root.Scope == nil && awaitsCanceling(root) {
		x.note(root, &state.Note{Action: api.ActionCancel, Actor: x.actor(c.Actor)})
		x.terminateWithoutWaiting()
		return nil
	}
	e, rejection := x.liveInstance(c.Instance)
	if rejection != nil {
		return rejection
	}
	if e.Scope != nil {
		return reject(api.InvalidState, "process instance %d was called by another; cancel its root, %d", c.Instance, x.state.Key())
	}
	x.note(e, &state.Note{Action: api.ActionCancel, Actor: x.actor(c.Actor)})
	x.terminateRoot(nil)
	return nil
}

// terminateRoot ends the whole instance. cause is the failure for which a policy does so.
func (x *run) terminateRoot(cause *state.Failure) {
	root := x.state.Root()
	root.Process.Cause, root.Failed = cause, cause != nil
	x.touch(root)
	x.abandonSuspension()
	x.terminate(root)
}

// rootTerminated starts the handler of the failure that has ended the instance, if one has.
func (x *run) rootTerminated(root *state.Element) {
	if !root.Failed {
		root.Process.Cause = nil
	}
	if cause := root.Process.Cause; cause != nil {
		x.startHandler(root, cause)
	}
}
