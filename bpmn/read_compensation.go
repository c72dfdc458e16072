package bpmn

import "github.com/belay-bpmn/belay/internal/xmldoc"

// linkHandlers finds the compensation handler of n.
func (r *reader) linkHandlers(n *Node) {
	for _, event := range n.Boundaries {
		if event.Event.Type == CompensationEvent {
			r.setHandler(n, r.associatedHandler(event))
		}
	}
	for _, subprocess := range n.EventSubprocesses {
		if subprocess.Start == nil || subprocess.Start.Event.Type != CompensationEvent {
			continue
		}
		if n.Kind == ProcessScope || n.Kind == EventSubprocess {
			r.refuse(r.source[subprocess], "is a compensation event subprocess directly in the %s %s, which nothing can compensate; "+
				"put it and the work that it undoes into a subprocess", words(r.source[n]), n.ID)
			continue
		}
		r.setHandler(n, subprocess)
	}
}

func (r *reader) setHandler(n, handler *Node) {
	if handler == nil {
		return
	}
	handler.ForCompensation = true
	if n.Handler != nil {
		r.refuse(r.source[n], "has two compensation handlers, %s and %s; keep one, and make it a subprocess if it has several steps",
			n.Handler.ID, handler.ID)
		return
	}
	n.Handler = handler
}

// associatedHandler returns the activity that a compensation boundary event
// points to, or nil. Associations with notes and data do not count.
func (r *reader) associatedHandler(event *Node) *Node {
	var handler *Node
	for _, id := range r.associated[event.ID] {
		other := event.Process.Nodes[id]
		if other == nil || other == handler {
			continue
		}
		if handler != nil {
			r.refuse(r.source[event], "is associated with both %s and %s; keep one handler", handler.ID, other.ID)
			break
		}
		handler = other
	}
	switch e := r.source[event]; {
	case handler == nil:
		r.refuse(e, "has no compensation handler; draw an association from it to the activity that undoes the work")
	case !canCompensate(handler.Kind):
		r.refuse(e, "is associated with the %s %s, which cannot be a compensation handler; "+
			"use a service, user, send, script, manual or plain task, a subprocess or a call activity", words(r.source[handler]), handler.ID)
	case handler.Parent != event.Parent:
		r.refuse(e, "is associated with %s, which is in another process or subprocess; move the handler beside the activity", handler.ID)
	default:
		return handler
	}
	r.broken[event.Parent] = true
	return nil
}

func canCompensate(k Kind) bool {
	return k.IsActivity() && k != EventSubprocess && k != ReceiveTask && k != BusinessRuleTask
}

// readActivityRef finds the one activity that a compensation throw undoes.
func (r *reader) readActivityRef(n *Node) {
	e := r.source[n]
	id := xmldoc.Ref(r.definitionOf(e), "activityRef")
	if id == "" || r.refused[id] {
		return
	}
	target, scope := n.Process.Nodes[id], n.Parent
	switch {
	case target == nil || target.Parent != scope && (scope.Kind != EventSubprocess || target.Parent != scope.Parent):
		r.refuse(e, "compensates %q, which is not in its own process or subprocess (or, from an event subprocess, in the one around it); "+
			"choose an activity that is", clip(id))
	case target.Handler == nil && target.Kind != Subprocess && target.Kind != Transaction && target.Kind != AdHocSubprocess:
		r.refuse(e, "compensates %s, which has no compensation handler; attach a compensation boundary event to it", target.ID)
	default:
		n.Event.Target = target
	}
}
