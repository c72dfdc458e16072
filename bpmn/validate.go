package bpmn

import (
	"slices"

	"github.com/belay-bpmn/belay/internal/xmldoc"
)

// validate applies the rules that concern n's place in the finished graph.
func (r *reader) validate(n *Node) {
	e := r.source[n]
	if advice := whyNoIncoming(n); advice != "" && len(n.Incoming) > 0 {
		r.refuse(e, "has the incoming flow %s, but %s; remove the flow", n.Incoming[0].ID, advice)
	}
	if advice := whyNoOutgoing(n); advice != "" && len(n.Outgoing) > 0 {
		r.refuse(e, "has the outgoing flow %s, but %s; remove the flow", n.Outgoing[0].ID, advice)
	}
	if n.ForCompensation && len(n.Boundaries) > 0 {
		r.refuse(e, "is a compensation handler, so it cannot have the boundary event %s; make the handler a subprocess and catch events inside it",
			n.Boundaries[0].ID)
	}
	if (n.Kind == ReceiveTask || n.Kind == EventBasedGateway) && r.flag(e, "instantiate", false) {
		r.refuse(e, `has instantiate="true", but only start events start a process; use a message start event`)
	}
	switch {
	case n.Kind.IsScope():
		r.validateScope(n)
	case n.Kind == ExclusiveGateway || n.Kind == InclusiveGateway:
		r.validateBranches(n)
	case n.Kind == EventBasedGateway:
		r.validateEventGateway(n)
	case n.Kind.IsEvent():
		r.validateEvent(n)
	}
	// A receive task waits for its message beside its boundary events.
	if len(n.Boundaries) > 0 {
		r.refuseRivals(append([]*Node{n}, n.Boundaries...))
	}
}

func whyNoIncoming(n *Node) string {
	switch {
	case n.Kind == StartEvent || n.Kind == BoundaryEvent || n.Kind == EventSubprocess:
		return "a flow cannot lead to it"
	case n.Kind == CatchEvent && n.Event.Type == LinkEvent:
		return "only its link leads to it"
	case n.ForCompensation:
		return "a compensation handler runs only when compensation is thrown"
	}
	return ""
}

func whyNoOutgoing(n *Node) string {
	switch {
	case n.Kind == EndEvent || n.Kind == EventSubprocess:
		return "its path ends with it"
	case n.Kind == ThrowEvent && n.Event.Type == LinkEvent:
		return "its path goes on at the link's catch event"
	case n.Kind == BoundaryEvent && n.Event.Type == CompensationEvent:
		return "it needs an association to its handler instead"
	case n.ForCompensation:
		return "a compensation handler is a single activity, which may be a subprocess"
	}
	return ""
}

func (r *reader) validateScope(n *Node) {
	e, starts := r.source[n], n.childrenOf(StartEvent)
	switch {
	case n.Kind == AdHocSubprocess:
		for _, event := range append(starts, n.childrenOf(EndEvent)...) {
			r.refuse(r.source[event], "is in an ad-hoc subprocess, whose elements are started directly and need no end; remove it")
		}
		if !slices.ContainsFunc(n.Children, func(child *Node) bool { return child.Kind.IsActivity() }) {
			r.refuse(e, "has no activity; add one")
		}
	case len(starts) == 0:
		r.refuse(e, "has no start event; add one")
	case n.Kind == ProcessScope:
		for _, start := range starts {
			if start.Event.Type == NoEvent && start != n.Start {
				r.refuse(r.source[start], "is a second none start event, after %s; keep one, or give the others a trigger", n.Start.ID)
			}
		}
		r.refuseRivals(starts)
	case len(starts) > 1:
		r.refuse(e, "has %d start events; keep one", len(starts))
	}
	var triggers []*Node
	for _, subprocess := range n.EventSubprocesses {
		if subprocess.Start != nil {
			triggers = append(triggers, subprocess.Start)
		}
	}
	r.refuseRivals(triggers)
}

// refuseRivals refuses catchers that wait side by side for the same thing.
func (r *reader) refuseRivals(catchers []*Node) {
	type trigger struct {
		eventType EventType
		name      string
		literal   bool
	}
	first := map[trigger]*Node{}
	for _, n := range catchers {
		t, name := trigger{eventType: n.Event.Type}, n.Event.Name
		if t.eventType == ErrorEvent || t.eventType == EscalationEvent || t.eventType == CancelEvent {
			name = n.Event.Code
		} else if name == nil {
			continue
		}
		if name != nil {
			_, t.literal = name.Literal()
			t.name = name.Source()
		}
		switch rival := first[t]; {
		case rival == nil:
			first[t] = n
		case name == nil:
			r.refuse(r.source[n], "catches every %s event, as %s beside it already does; remove one", t.eventType, rival.ID)
		default:
			r.refuse(r.source[n], "catches the %s %q, as %s beside it already does; remove or change one", t.eventType, clip(t.name), rival.ID)
		}
	}
}

func (r *reader) validateBranches(gateway *Node) {
	if len(gateway.Outgoing) < 2 {
		return
	}
	for _, f := range gateway.Outgoing {
		if f.Condition == nil && f != gateway.Default {
			r.refuse(r.byID[f.ID], "is a branch of the %s %s, but has no condition; give it one, or make it the default flow",
				words(r.source[gateway]), gateway.ID)
		}
	}
}

func (r *reader) validateEventGateway(gateway *Node) {
	e := r.source[gateway]
	if xmldoc.Attr(e, "eventGatewayType") == "Parallel" {
		r.refuse(e, "Belay does not run parallel event-based gateways; use a parallel gateway before the events")
	}
	if len(gateway.Outgoing) < 2 && !r.broken[gateway.Parent] {
		r.refuse(e, "needs two or more events to choose from; add another, or remove the gateway")
	}
	var targets []*Node
	for _, f := range gateway.Outgoing {
		switch n := f.Target; {
		case n.Kind != ReceiveTask && (n.Kind != CatchEvent || n.Event.Type == LinkEvent):
			r.refuse(e, "leads to the %s %s; each of its flows must lead to a message, timer, signal or conditional catch event, or a receive task",
				words(r.source[n]), n.ID)
		case len(n.Incoming) > 1:
			r.refuse(r.source[n], "follows the event-based gateway %s, so no other flow may lead to it; give the other flow an event of its own", gateway.ID)
		case len(n.Boundaries) > 0 || n.Loop != nil:
			r.refuse(r.source[n], "follows the event-based gateway %s, so it can have no boundary event or loop; "+
				"add events to the gateway instead", gateway.ID)
		default:
			targets = append(targets, n)
		}
	}
	r.refuseRivals(targets)
}

func (r *reader) validateEvent(n *Node) {
	e, host := r.source[n], n.AttachedTo
	switch t := n.Event.Type; {
	case t == CompensationEvent && throws(n):
		r.readActivityRef(n)
	case t == EscalationEvent && host != nil && !host.Kind.IsScope() && host.Kind != CallActivity:
		r.refuse(e, "is attached to the %s %s, which cannot escalate; attach it to a subprocess or a call activity", words(r.source[host]), host.ID)
	case t == CancelEvent && host != nil && host.Kind != Transaction:
		r.refuse(e, "is a cancel event on the %s %s; attach it to a transaction", words(r.source[host]), host.ID)
	case t == CancelEvent && n.Kind == EndEvent && n.Parent.Kind != Transaction:
		r.refuse(e, "is a cancel event that is not directly in a transaction; move it into one, or use an error end event")
	case t == CancelEvent && n.Kind == EndEvent && !slices.ContainsFunc(n.Parent.Boundaries, isCancel):
		r.refuse(e, "cancels the transaction %s, which has no cancel boundary event; add one, to say what happens next", n.Parent.ID)
	}
}

func isCancel(n *Node) bool { return n.Event.Type == CancelEvent }
