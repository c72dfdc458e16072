package explore

import (
	"slices"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/state"
)

// maxRacing is the most branches that are tried in every order where the order matters.
const maxRacing = 4

// inSomeOrder makes those of a state's moves that cannot as well be made later.
//
// Of branches that cannot affect each other before they join, only one goes on
// at a time, so n branches cost n times one, and not 2^n. What can happen to
// the scopes around them is tried at every step.
func (x *explorer) inSomeOrder(from *point, s *state.State, moves []move, try func(move) []*point) (arrivals []*point) {
	var branches []*state.Element
	movesOf, tried := map[*state.Element][]move{}, map[*state.Element][]*point{}
	for _, m := range moves {
		if e := s.Element(m.element); e != nil && e.ChildCount() == 0 {
			branches, movesOf[e] = addOnce(branches, e), append(movesOf[e], m)
		} else {
			arrivals = append(arrivals, try(m)...)
		}
	}
	// goesOn reports whether a branch can get further, and leave the others as they are.
	// One that only goes round in a circle must not keep them waiting.
	goesOn := func(e *state.Element) bool {
		for _, m := range movesOf[e] {
			tried[e] = append(tried[e], try(m)...)
		}
		delete(movesOf, e)
		return len(branches) == 1 || slices.ContainsFunc(tried[e], func(a *point) bool {
			return !a.isLast() && !a.disturbs && !a.move.repeats() && !from.hasPassed(a.key)
		})
	}
	for _, e := range branches {
		races := slices.ContainsFunc(branches, func(other *state.Element) bool { return other != e && x.race(e, other) })
		if !races && !x.isShortening && goesOn(e) {
			x.hasReduced = x.hasReduced || len(branches) > 1
			return append(tried[e], arrivals...)
		}
	}
	var own []*point
	for _, e := range branches {
		isEnough := goesOn(e) && len(branches) > maxRacing && !x.isShortening
		if own = append(own, tried[e]...); isEnough {
			x.cut("more than %d branches affect each other, and only some of their orders were tried", maxRacing)
			break
		}
	}
	return append(own, arrivals...)
}

func (p *point) hasPassed(k key) bool {
	for p != nil && p.key != k {
		p = p.parent
	}
	return p != nil
}

// race reports whether it can matter which of two elements goes on first.
func (x *explorer) race(a, b *state.Element) bool {
	for _, ofA := range x.prospects(a, b) {
		for _, ofB := range x.prospects(b, a) {
			if ofA.affects(ofB) || ofB.affects(ofA) {
				return true
			}
		}
	}
	return x.undoes && (x.mayBeUndone(a, b) || x.mayBeUndone(b, a))
}

// prospects lists what an element, and the scopes that it does not share with another, may do before a join.
func (x *explorer) prospects(e, other *state.Element) (outlooks []*outlook) {
	for ; !encloses(e, other); e = e.Scope {
		outlooks = append(outlooks, x.outlook(e.Node, toJoin))
	}
	return outlooks
}

func encloses(scope, e *state.Element) bool {
	for e != nil && e != scope {
		e = e.Scope
	}
	return e != nil
}

// mayBeUndone reports whether an element has work to undo, in a scope that a handler of the other's errors may undo.
func (x *explorer) mayBeUndone(e, other *state.Element) bool {
	if !x.outlook(e.Node, toJoin).isUndoable {
		return false
	}
	for scope := other.Scope; scope != nil; scope = scope.Scope {
		for _, handler := range slices.Concat(scope.Node.EventSubprocesses, scope.Node.Boundaries) {
			if handler.Event.Type != bpmn.CompensationEvent && x.outlook(handler, toJoin).undoes {
				return true
			}
		}
	}
	return false
}
