package interpreter

import (
	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/state"
)

// This file keeps the record of what may have to be undone; compensation.go uses it.

func hasHandler(e *state.Element) bool { return e.Node.Handler != nil && undoneAsOne(e) }

// undoneAsOne reports whether the node's handler is for this element. One that
// is attached to a repeated activity undoes the whole; one inside it, each pass.
func undoneAsOne(e *state.Element) bool {
	if e.Node.Handler.Kind == bpmn.EventSubprocess {
		return ownsSettings(e)
	}
	return ownsBoundaries(e)
}

// wasDone reports whether a finished element's work really happened.
func wasDone(e *state.Element) bool {
	return !e.Skipped && (e.Role != state.Body || e.Worked || e.Forced || e.Created == 0)
}

func (x *run) rememberCompleted(e *state.Element) {
	e.Worked = wasDone(e)
	if hasHandler(e) && e.Worked && e.Undoes == 0 {
		x.remember(e, true, false)
	} else {
		x.rememberScope(e)
	}
}

// rememberInterrupted is for an element that is stopped so that the work so far can be undone.
func (x *run) rememberInterrupted(e *state.Element) {
	finished := e.Phase > state.Waiting
	unsure := x.state.Root().Process.Undoing && mayHaveWorked(e)
	e.Worked = finished && wasDone(e)
	if hasHandler(e) && e.Undoes == 0 && (e.Worked || unsure) {
		x.remember(e, true, !e.Worked)
	}
}

// rememberUnsureError is for a job whose BPMN error is caught and leaves its outcome unknown. BPMN
// undoes no task that an error has ended, so the diagram must ask for it with belay.undoIfUnknown.
func (x *run) rememberUnsureError(e *state.Element) {
	if hasHandler(e) && e.Undoes == 0 && e.Node.Policy.UndoIfUnknown != nil {
		x.remember(e, true, true)
	}
}

// mayHaveWorked reports whether an unfinished element may have had its effect, or a part of it.
func mayHaveWorked(e *state.Element) bool {
	if e.Role == state.Body {
		for iteration := range e.Children() {
			if iteration.Phase > state.Waiting || mayHaveWorked(iteration) {
				return true
			}
		}
		return e.Worked
	}
	job := e.Job
	return job != nil && job.Kind == api.ElementJob && (job.Unsure || job.State == api.JobLocked)
}

// rememberScope keeps the completions inside a scope that ends, if anything can still undo them.
func (x *run) rememberScope(e *state.Element) {
	switch {
	case !x.state.Holds(e.Key) || x.state.CompletionOf(e.Key) != nil:
	case forgetsAtEnd(e):
		x.forget(e.Key)
	default:
		x.remember(e, false, false)
	}
}

func (x *run) remember(e *state.Element, pending, unsure bool) {
	m := &state.Completion{
		Key: x.newKey(), Holder: e.ScopeKey, Of: e.Key, Definition: e.Definition, ID: e.ID, Pending: pending, Unsure: unsure,
		Sealed: e.Process != nil || e.Node.Kind == bpmn.EventSubprocess,
	}
	// A body's output collection would otherwise be copied to the handler of every iteration.
	if pending || e.Role != state.Body {
		m.Locals = e.Locals()
	}
	x.writer.Record(state.CompletionChanged, m)
}

// forgetsAtEnd reports whether nothing can undo what a scope holds, once that has ended.
func forgetsAtEnd(e *state.Element) bool { return e.Scope == nil || e.Undoes != 0 }

// affordForgetting puts the phase off rather than drop very many completions.
func (x *run) affordForgetting(e *state.Element) {
	x.affordWriting(x.state.CountHeldWithin(e.Key, x.meter.Writes))
}

// forget drops all completions inside a scope.
func (x *run) forget(scope state.Key) {
	for todo := x.state.Held(scope); len(todo) > 0; todo = todo[1:] {
		todo = append(todo, x.state.Held(todo[0].Of)...)
		x.drop(todo[0])
	}
}

// useUp marks a completion as undone, and drops what is then no longer needed.
func (x *run) useUp(m *state.Completion) {
	m.Pending, m.Claim = false, 0
	if x.nodeOf(m.Definition, m.ID).Call != nil {
		x.forget(m.Of)
	}
	if x.state.Holds(m.Of) {
		x.writer.Record(state.CompletionChanged, m)
	}
	for ; m != nil && !m.Pending && !x.state.Holds(m.Of); m = x.state.CompletionOf(m.Holder) {
		x.drop(m)
	}
}

func (x *run) drop(m *state.Completion) {
	m.Gone, m.Locals = true, nil
	x.writer.Record(state.CompletionChanged, m)
}
