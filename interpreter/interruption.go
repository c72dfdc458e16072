package interpreter

import (
	"cmp"

	"github.com/belay-bpmn/belay/internal/state"
)

// interruptScope stops all work in a scope, but for successor, which goes on
// once it is alone. The scope's boundary events stay armed.
func (x *run) interruptScope(scope, successor *state.Element, unwinding bool) {
	scope.Interrupted, scope.Successor = true, 0
	x.touch(scope)
	x.closeEventSubprocesses(scope)
	x.discardTokens(scope)
	x.cancelJob(scope)
	told, most := 0, min(childrenPerStep, cmp.Or(x.meter.Writes, childrenPerStep))
	for child := range scope.Children() {
		if child == successor {
			continue
		}
		// A child that was already failing no longer decides how the scope ends.
		if isTold := told < most && child.Going(); isTold || child.Failed || !child.Going() && unwinding && !child.Unwinding {
			child.Unwinding, child.Failed = child.Unwinding || unwinding, false
			x.touch(child)
			x.terminate(child)
			told++
		}
	}
	if told >= most {
		scope.Ousts, scope.OustsToUndo = x.newKey(), scope.OustsToUndo || unwinding
		x.stopping, x.sound = true, nil
		x.schedule(scope)
	}
	if successor == nil {
		return
	}
	scope.Successor = successor.Key
	if scope.ChildCount() == 1 {
		x.release(scope)
	}
}

// isOusted reports whether an element's scope has been interrupted, and has yet to get round to all its children.
func isOusted(e *state.Element) bool {
	return e.Scope != nil && e.Key < e.Scope.Ousts && e.Key != e.Scope.Successor
}

// oust goes on with an interruption of a scope that has very many children.
func (x *run) oust(scope *state.Element) {
	if x.stopSome(scope, isOusted) {
		scope.Ousts, scope.OustsToUndo = 0, false
		x.touch(scope)
	}
}
