package interpreter

import (
	"slices"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/state"
)

// childrenPerStep bounds the children that one step starts or stops.
const childrenPerStep = 256

// newElement makes an element for a node inside scope. The caller adds what the
// element is to start with, and then passes it to enter or hold.
func (x *run) newElement(scope *state.Element, node *bpmn.Node) *state.Element {
	e := &state.Element{Key: x.newKey(), ScopeKey: scope.Key, Definition: scope.Definition, ID: node.ID, Node: node}
	if node.Loop != nil {
		e.Role = state.Body
	}
	return e
}

// enter activates an element.
func (x *run) enter(e *state.Element) {
	e.Phase, e.Entered, e.StartedAt = max(e.Phase, state.Activating), true, x.now
	x.recordElement(state.ElementActivated, e)
	x.schedule(e)
	if scope := e.FlowScope(); scope != nil && scope.Total == 0 {
		scope.Hops++
		if !scope.Hopped {
			scope.Hopped = true
			x.hopped = append(x.hopped, scope)
		}
	}
}

// hold adds an element that is to be entered once others have terminated.
func (x *run) hold(e *state.Element) { x.recordElement(state.ElementUpdated, e) }

// release lets the successor of an element go on.
func (x *run) release(e *state.Element) {
	successor := x.state.Element(e.Successor)
	e.Successor, e.Ousts, e.OustsToUndo = 0, 0, false
	switch {
	case successor == nil || x.doomed(successor):
	case successor.Phase == state.Held:
		x.enter(successor)
	default:
		x.schedule(successor)
	}
}

// step takes an element through its phases until it has to wait or has ended.
func (x *run) step(e *state.Element) {
	x.terminateIfDoomed(e)
	if failure := e.Deferred; failure != nil {
		e.Deferred = nil
		x.answer(e, failure)
	}
	for !e.Ended() {
		if x.state.Suspended() {
			x.schedule(e)
			return
		}
		if e.Ousts != 0 {
			x.oust(e)
		}
		if e.Incident != nil {
			// The incident holds up the element, but what is inside has been told to stop.
			if e.Phase > state.Waiting {
				x.stopChildren(e)
			}
			return
		}
		phase := e.Phase
		x.touch(e)
		failure, ran := x.tryPhase(e)
		if !ran {
			x.leaveForLater(e)
			return
		}
		if failure != nil {
			x.fail(e, failure)
			x.checkConditions()
			return
		}
		x.checkConditions()
		if e.Phase == phase {
			return
		}
		x.terminateIfDoomed(e)
	}
}

// leaveForLater is for an element whose phase has been put off. It keeps its place before the others.
func (x *run) leaveForLater(e *state.Element) {
	// The element's own conditional events are about to close, so only other scopes hear of its writes.
	x.writes = slices.DeleteFunc(x.writes, func(w write) bool { return w.scope == e })
	if e.Phase == state.Completing {
		x.unsubscribe(e) // its result has come in time, and no event may discard it meanwhile
	}
	x.schedule(e)
	rest := x.agenda[x.next:]
	copy(rest[1:], rest[:slices.Index(rest, e)])
	rest[0] = e
	x.checkConditions()
}

// runPhase does the element's present phase, and moves it to the next unless it
// has to wait. A phase that fails is run again when its incident is resolved.
func (x *run) runPhase(e *state.Element) *state.Failure {
	switch e.Phase {
	case state.Activating:
		return x.activate(e)
	case state.Starting:
		return x.runListeners(e, startListeners(e), state.Opening)
	case state.Opening:
		return x.open(e)
	case state.Waiting:
		return x.advance(e)
	case state.Completing:
		return x.complete(e)
	case state.Ending:
		return x.runListeners(e, endListeners(e), state.Leaving)
	case state.Leaving:
		return x.leave(e)
	case state.Terminating:
		x.startStopping(e)
	case state.Stopping:
		return x.stop(e)
	}
	return nil
}

// ownsSettings reports whether the node's mappings, conditions and listeners
// apply to this element, and not to the iterations or the subprocess near it.
func ownsSettings(e *state.Element) bool { return e.Role == state.Plain || e.Role == state.Iteration }

// ownsBoundaries reports whether the element stands for its activity as a whole.
func ownsBoundaries(e *state.Element) bool { return e.Role == state.Plain || e.Role == state.Body }

func (x *run) activate(e *state.Element) *state.Failure {
	if x.isRunaway(e) {
		return nil
	}
	if ownsSettings(e) {
		if failure := x.mapInputs(e); failure != nil {
			return failure
		}
		if failure := x.demand(e, e.Node.Policy.Require, "belay.require"); failure != nil {
			return failure
		}
	}
	e.Phase = state.Starting
	return nil
}

// open evaluates all that can fail before it opens or starts anything.
func (x *run) open(e *state.Element) *state.Failure {
	planned, failure := x.planOpening(e)
	if failure != nil {
		return failure
	}
	e.Phase = state.Waiting
	if failure := x.startWork(e); failure != nil {
		e.Phase = state.Opening
		return failure
	}
	if e.Going() {
		x.subscribe(e, planned)
	}
	return nil
}

// startWork starts what is particular to the element's kind. An element that
// has nothing to wait for moves on to Completing.
func (x *run) startWork(e *state.Element) *state.Failure {
	x.noteOutcome(e)
	switch node := e.Node; {
	case e.Role == state.Body:
		return x.startLoop(e)
	case node.Kind == bpmn.AdHocSubprocess:
		return x.startAdHoc(e)
	case node.Kind.IsScope():
		x.startScope(e)
	case node.Job != nil:
		return x.startJob(e, x.elementJob)
	case node.UserTask != nil:
		return x.startUserTask(e)
	case node.Call != nil:
		return x.startCall(e)
	case node.Script != nil:
		return x.runScript(e)
	case node.Decision != nil:
		return x.runDecision(e)
	case node.Kind == bpmn.ThrowEvent || node.Kind == bpmn.EndEvent:
		return x.throw(e)
	case !waitsForEvent(e):
		e.Phase = state.Completing
	}
	return nil
}

// advance looks whether a waiting element can go on.
func (x *run) advance(e *state.Element) *state.Failure {
	switch node := e.Node; {
	case e.Role == state.Body:
		x.advanceLoop(e)
	case undoes(e):
		x.advanceUndoing(e)
	case node.Kind == bpmn.AdHocSubprocess && e.Role != state.AdHocFlow:
		return x.advanceAdHoc(e)
	case node.Kind.IsScope():
		x.advanceScope(e)
	case e.Task != nil:
		return x.advanceUserTask(e)
	}
	return nil
}

// finishWork gives a waiting element its result.
func (x *run) finishWork(e *state.Element, payload state.Variables) {
	e.Payload, e.PayloadBy, e.Phase, e.Listener, e.Failed = payload, nil, state.Completing, 0, false
	if e.ChildCount() > 0 {
		x.stopping, x.sound = true, nil
	}
	x.closeLimits(e)
	x.closeEventSubprocesses(e)
	if x.state.Suspended() {
		// The work ended first, so no event that arrives before the instance resumes may interrupt it.
		x.unsubscribe(e)
	}
	x.schedule(e)
}

func (x *run) complete(e *state.Element) *state.Failure {
	if !x.stopChildren(e) {
		return nil
	}
	x.discardTokens(e)
	if failure := x.takeResult(e); failure != nil {
		return failure
	}
	if e.Node.Kind == bpmn.StartEvent {
		if failure := x.subscribeScope(e.Scope); failure != nil {
			return failure
		}
	}
	x.unsubscribe(e)
	if e.Node.Kind != bpmn.EventBasedGateway {
		e.Payload, e.PayloadBy = nil, nil
	}
	e.Phase = state.Ending
	return nil
}

// leave ends an element normally and sends its token on.
func (x *run) leave(e *state.Element) *state.Failure {
	var flows []*bpmn.Flow
	var failure *state.Failure
	switch e.Role {
	case state.Iteration:
		failure = x.finishIteration(e)
	case state.AdHocFlow:
		failure = x.finishAdHocFlow(e)
	default:
		flows, failure = x.chooseFlows(e)
	}
	if failure != nil {
		return failure
	}
	x.affordWriting(len(flows))
	if forgetsAtEnd(e) {
		x.affordForgetting(e)
	}
	payload := e.Payload
	x.rememberCompleted(e)
	if e.Process != nil {
		e.Process.Cause = nil
	}
	e.Payload, e.Phase, e.EndedAt = nil, state.Completed, x.now
	x.recordElement(state.ElementCompleted, e)
	if !x.stopsInstance(e) {
		x.passOn(e, flows, payload)
	}
	x.childEnded(e)
	return nil
}

// passOn starts whatever follows a completed element.
func (x *run) passOn(e *state.Element, flows []*bpmn.Flow, payload state.Variables) {
	switch node := e.Node; {
	case node.Kind == bpmn.EventBasedGateway:
		next := x.newElement(e.Scope, flows[0].Target)
		next.Via, next.Payload, next.Fulfilled = flows[0].ID, payload, true
		x.enter(next)
	case node.Kind == bpmn.ThrowEvent && node.Event.Type == bpmn.LinkEvent:
		x.enter(x.newElement(e.Scope, node.Event.Target))
	case node.Event.Type == bpmn.TerminateEvent:
		x.noteOutcome(e) // another may have been reached while its listeners ran
		x.interruptScope(e.Scope, nil, false)
	default:
		for _, flow := range flows {
			x.take(e.Scope, flow)
		}
	}
}

// stopsInstance terminates the instance if its creator asked for that after this element.
func (x *run) stopsInstance(e *state.Element) bool {
	stops := ownsBoundaries(e) && e.Process == nil && slices.Contains(e.Instance.Process.StopAfter, e.ID)
	if stops {
		x.terminate(e.Instance)
	}
	return stops
}

// childEnded tells the element around one that has just ended.
func (x *run) childEnded(child *state.Element) {
	scope := child.Scope
	if child.Throw != 0 {
		x.handlerEnded(child)
	}
	switch {
	case scope == nil:
	case scope.Phase > state.Waiting:
		if scope.ChildCount() == 0 {
			x.schedule(scope)
		}
	case child.Process != nil:
		x.callEnded(scope, child)
	case scope.Role == state.Body:
		x.iterationEnded(scope, child)
	case scope.Successor != 0 && scope.ChildCount() == 1:
		x.touch(scope)
		x.release(scope)
	case scope.ChildCount() == 0:
		scope.Failed = child.Failed
		x.schedule(scope)
	case len(scope.Tokens()) > 0 && len(scope.Node.InclusiveJoins) > 0:
		x.schedule(scope)
	}
	if scope != nil && scope.Phase == state.Waiting && scope.Node.Kind == bpmn.AdHocSubprocess && ownsSettings(scope) {
		x.adHocPathEnded(scope)
	}
}
