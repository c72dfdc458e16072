package bpmn

import (
	"github.com/beevik/etree"

	"github.com/belay-bpmn/belay/internal/xmldoc"
)

// advise warns of what runs but is probably not what its author meant.
func (r *reader) advise(n *Node) {
	e := r.source[n]
	if n.Kind.IsScope() && !r.broken[n] {
		r.adviseScope(n)
	}
	for _, f := range n.Outgoing {
		if f.Target == n {
			r.warn(e, "has the flow %s to itself; to repeat it, loop through an exclusive gateway", f.ID)
		}
	}
	if n.Kind == BoundaryEvent && n.Event.Type != CompensationEvent && len(n.Outgoing) == 0 && !r.broken[n.Parent] {
		r.warn(e, "has no outgoing flow, so nothing follows when it fires; connect it")
	}
	for _, quantity := range []string{"startQuantity", "completionQuantity"} {
		if count := xmldoc.Attr(e, quantity); count != "" && count != "1" {
			r.warn(e, "has %s=%q, but an activity always takes and gives one token; use a parallel gateway", quantity, clip(count))
		}
	}
	r.adviseUnused(e)
}

func (r *reader) adviseScope(scope *Node) {
	if scope.Kind != AdHocSubprocess {
		if len(scope.childrenOf(StartEvent)) == 0 {
			return // That is an error, and nothing is reachable.
		}
		if len(scope.childrenOf(EndEvent)) == 0 {
			r.warn(r.source[scope], "has no end event; add one where each path is meant to stop")
		}
	}
	reached := reachable(scope)
	for _, n := range scope.Children {
		switch e := r.source[n]; {
		case reached[n] || n.Kind == BoundaryEvent: // Its activity is reported.
		case r.flag(e, "isForCompensation", false):
			r.warn(e, "is marked for compensation, but can never run; associate it with the compensation boundary event of an activity that does")
		default:
			r.warn(e, "cannot be reached from any start event; connect it or remove it")
		}
	}
}

// reachable returns the children of scope that a token can get to.
func reachable(scope *Node) map[*Node]bool {
	reached := map[*Node]bool{}
	var queue []*Node
	reach := func(n *Node) {
		if n != nil && n.Parent == scope && !reached[n] {
			reached[n], queue = true, append(queue, n)
		}
	}
	for _, n := range scope.Children {
		if n.Kind == StartEvent || n.Kind == EventSubprocess || scope.Kind == AdHocSubprocess && len(n.Incoming) == 0 {
			reach(n)
		}
	}
	for len(queue) > 0 {
		n := queue[0]
		queue = queue[1:]
		for _, f := range n.Outgoing {
			reach(f.Target)
		}
		for _, event := range n.Boundaries {
			reach(event)
		}
		reach(n.Handler)
		if n.Event.Type == LinkEvent {
			reach(n.Event.Target)
		}
	}
	return reached
}

// adviseUnused warns of the zeebe: settings of e that nothing has read: those
// left behind when an element's type was changed, repeated ones, and those of
// a newer Camunda.
func (r *reader) adviseUnused(e *etree.Element) {
	for extensions := range xmldoc.Children(e, xmldoc.BPMN, "extensionElements") {
		for setting := range extensions.ChildElementsSeq() {
			isEmpty := len(setting.Attr) == 0 && len(setting.ChildElements()) == 0
			if setting.Space == xmldoc.Zeebe && !r.used[setting] && !isEmpty {
				r.warn(setting, "has a zeebe:%s, which has no effect here; remove it, or change the element's type", clip(setting.Tag))
			}
		}
	}
}
