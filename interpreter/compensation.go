package interpreter

import (
	"slices"
	"strconv"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/boundary"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/state"
)

// undoes reports whether the element's work is to run compensation handlers.
func undoes(e *state.Element) bool {
	throws := e.Node.Kind == bpmn.ThrowEvent || e.Node.Kind == bpmn.EndEvent
	return e.Role == state.Undoer || throws && (e.Node.Event.Type == bpmn.CompensationEvent || e.Node.Event.Type == bpmn.CancelEvent)
}

// compensateInstance stops all work, undoes what was done, and terminates the
// root. cause is the failure for which a policy does so.
func (x *run) compensateInstance(cause *state.Failure) {
	root := x.state.Root()
	x.abandonSuspension()
	x.closeIncident(root)
	x.unsubscribe(root)
	root.Phase, root.Deferred, root.Process.Undoing, root.Process.Cause = state.Waiting, nil, true, cause
	undoer := x.newElement(root, root.Node)
	undoer.Role, undoer.Phase = state.Undoer, state.Waiting
	x.hold(undoer)
	x.interruptScope(root, undoer, true)
}

// advanceUndoing runs a throw's next handler, or lets it go on once all have run.
func (x *run) advanceUndoing(e *state.Element) {
	if e.Scope.Successor == e.Key {
		return // the scope's other work is still stopping
	}
	if !e.Fulfilled {
		x.affordWriting(x.state.CountHeldWithin(e.ScopeKey, x.meter.Writes))
		e.Fulfilled = true
		x.claim(e)
	}
	for started := 0; x.state.ClaimCount(e.Key) > 0 && x.mayStartHandler(e); started++ {
		if started == childrenPerStep {
			x.schedule(e)
			return
		}
		x.startHandlerOf(e, x.nextClaimed(e))
	}
	if e.Done < e.Created || x.state.ClaimCount(e.Key) > 0 {
		return
	}
	switch {
	case e.Role == state.Undoer:
		x.terminateRoot(e.Scope.Process.Cause)
	case e.Node.Event.Type == bpmn.CancelEvent:
		x.cancelTransaction(e)
	default:
		e.Phase = state.Completing
	}
}

// mayStartHandler lets parallel handlers take turns once their copies of locals have filled the instance.
func (x *run) mayStartHandler(throw *state.Element) bool {
	return throw.Done == throw.Created || throw.Node.Event.Parallel && x.checkRoomForNew(0, 0) == nil
}

func (x *run) cancelTransaction(e *state.Element) {
	host := e.Scope
	if host.Role == state.Iteration {
		host = host.Scope
	}
	if event := boundary.Catcher(host.Node, bpmn.CancelEvent, "", false, true); event != nil {
		x.catch(host, event, nil, nil)
	} else {
		e.Phase = state.Completing
	}
}

// claim reserves for a throw the completions that it is to undo.
func (x *run) claim(e *state.Element) {
	todo := x.state.Held(e.ScopeKey)
	if scope := e.Scope; scope.Node.Kind == bpmn.EventSubprocess {
		parent := scope.ScopeKey
		if undone := state.Find[*state.Completion](x.state, scope.Undoes); undone != nil {
			parent = undone.Of
		}
		todo = append(todo, x.state.Held(parent)...)
	}
	if target := e.Node.Event.Target; target != nil {
		todo = slices.DeleteFunc(todo, func(m *state.Completion) bool { return m.ID != target.ID })
	}
	for i := 0; i < len(todo); i++ {
		m := todo[i]
		if m.Sealed && e.Role != state.Undoer {
			continue
		}
		// A compensation event subprocess decides for itself what inside is undone,
		// and a call activity's handler stands for the whole called process.
		entered := true
		if m.Pending {
			node := x.nodeOf(m.Definition, m.ID)
			entered = node.Call == nil && node.Handler.Kind != bpmn.EventSubprocess
		}
		if entered {
			todo = append(todo, x.state.Held(m.Of)...)
		}
		if m.Pending && m.Claim == 0 {
			m.Claim = e.Key
			x.writer.Record(state.CompletionChanged, m)
		}
	}
}

// nextClaimed is the latest completion that the throw has yet to undo.
func (x *run) nextClaimed(e *state.Element) *state.Completion {
	for {
		if len(e.Plan) == 0 {
			e.Plan = x.state.Claimed(e.Key)
		}
		m := e.Plan[len(e.Plan)-1]
		e.Plan = e.Plan[:len(e.Plan)-1]
		if m.Claim == e.Key && !m.Gone {
			return m
		}
	}
}

func (x *run) nodeOf(definition state.Key, id string) *bpmn.Node {
	return must(x.Catalog.Definition(definition)).Process.Nodes[id]
}

func (x *run) startHandlerOf(throw *state.Element, m *state.Completion) {
	node := x.nodeOf(m.Definition, m.ID)
	locals := x.localsOf(m)
	undo, known := true, true
	if m.Unsure {
		undo, known = x.undoIfUnknown(throw, node, locals)
	}
	if !undo {
		x.note(throw, &state.Note{Action: bpmn.ActionContinue, Policy: "belay.undoIfUnknown", PolicyElement: m.ID,
			Reason: "the outcome of " + quote(m.ID) + " is unknown, and it is not undone"})
		x.useUp(m)
		return
	}
	handler := x.newElement(throw.Scope, node.Handler)
	handler.Definition, handler.Undoes, handler.UndoesID, handler.Throw = m.Definition, m.Key, m.ID, throw.Key
	x.enter(handler)
	x.setLocals(handler, locals)
	throw.Created++
	m.Claim = handler.Key
	x.writer.Record(state.CompletionChanged, m)
	if !known {
		x.failWithIncident(handler, failed(bpmn.FailureUnknown, api.UnknownError,
			"%q timed out or was stopped part-way, so it may or may not have taken effect. Resolve this incident to undo it with %q, "+
				"or apply the action complete to leave it; belay.undoIfUnknown decides this in the diagram", m.ID, handler.ID))
	}
}

func (x *run) undoIfUnknown(throw *state.Element, node *bpmn.Node, locals state.Variables) (undo, known bool) {
	setting := node.Policy.UndoIfUnknown
	value, _ := x.evaluate(pending{locals, throw}, setting, "belay.undoIfUnknown")
	return readSwitch(value)
}

func readSwitch(value expressions.Value) (on, known bool) {
	switch value := value.(type) {
	case bool:
		return value, true
	case string:
		if on, err := strconv.ParseBool(value); err == nil {
			return on, true
		}
	}
	return true, false
}

// localsOf is what a completed activity saw that has ended with it and its scopes.
func (x *run) localsOf(m *state.Completion) state.Variables {
	locals := slices.Clone(m.Locals)
	seen := map[string]bool{}
	for _, pair := range locals {
		seen[pair.Name] = true
	}
	for around := x.state.CompletionOf(m.Holder); around != nil; around = x.state.CompletionOf(around.Holder) {
		for _, pair := range around.Locals {
			if !seen[pair.Name] {
				seen[pair.Name] = true
				locals = append(locals, pair)
			}
		}
	}
	return locals
}

func (x *run) handlerEnded(handler *state.Element) {
	if m := state.Find[*state.Completion](x.state, handler.Undoes); m != nil {
		if handler.Unwinding && !handler.Worked {
			x.unclaim(m) // stopped so that everything can be undone, and this is not yet
		} else {
			if handler.Node.Kind == bpmn.EventSubprocess {
				x.forget(m.Of)
			}
			x.useUp(m)
		}
	}
	if throw := x.state.Element(handler.Throw); throw != nil {
		throw.Done++
		x.schedule(throw)
	}
}

// releaseClaims frees what a stopped throw had not begun to undo, for a later throw.
// A handler keeps its own claim until it has ended.
func (x *run) releaseClaims(e *state.Element) {
	if !undoes(e) {
		return
	}
	for _, m := range x.state.Claimed(e.Key) {
		x.unclaim(m)
	}
}

func (x *run) unclaim(m *state.Completion) {
	m.Claim = 0
	x.writer.Record(state.CompletionChanged, m)
}

// isCompensating reports whether the element is part of undoing something.
func (x *run) isCompensating(e *state.Element) bool {
	for ; e != nil; e = e.Scope {
		if e.Undoes != 0 {
			return true
		}
	}
	return x.state.Root().Process.Undoing
}
