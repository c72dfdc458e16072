package bpmn

import (
	"maps"
	"slices"

	"github.com/beevik/etree"

	"github.com/belay-bpmn/belay/internal/xmldoc"
)

var executionEvents = map[string]ListenerEvent{"start": OnStart, "end": OnEnd, "beforeAll": OnBeforeAll, "cancel": OnCancel}

// taskEvents includes the names that early versions of Modeler wrote.
var taskEvents = map[string]ListenerEvent{
	"creating": OnCreating, "assigning": OnAssigning, "updating": OnUpdating, "completing": OnCompleting, "canceling": OnCanceling,
	"create": OnCreating, "assignment": OnAssigning, "update": OnUpdating, "complete": OnCompleting, "cancel": OnCanceling,
}

func (r *reader) readListeners(n *Node, e *etree.Element) {
	r.readListenerList(n, r.extension(e, "executionListeners"), "executionListener", executionEvents)
	r.readListenerList(n, r.extension(e, "taskListeners"), "taskListener", taskEvents)
}

func (r *reader) readListenerList(n *Node, list *etree.Element, tag string, events map[string]ListenerEvent) {
	if list == nil {
		return
	}
	elementHeaders := headers(r.extension(r.source[n], "taskHeaders"))
	seen := map[[2]string]bool{}
	for e := range xmldoc.Children(list, xmldoc.Zeebe, tag) {
		name, err := oneOf(xmldoc.Attr(e, "eventType"), "an event type", slices.Sorted(maps.Keys(events)))
		if err != nil {
			r.refuse(e, "has a bad listener: %v", err)
			continue
		}
		event := events[name]
		if reason := whyNoListener(n, event); reason != "" {
			r.refuse(e, "cannot have a listener for %q: %s", name, reason)
		}
		jobType := r.exactAttr(e, e, "type", "job type for a listener").required("set the listener's type")
		if key := [2]string{string(event), jobType.text}; seen[key] {
			r.refuse(e, "has two listeners for %q with the job type %q; remove one", name, clip(jobType.text))
		} else {
			seen[key] = true
		}
		job := &Job{Type: jobType.textOrFEEL(), Retries: r.retries(e), Headers: elementHeaders}
		if own := headers(xmldoc.Child(e, xmldoc.Zeebe, "taskHeaders")); r.affordHeaders(e, elementHeaders) && len(own) > 0 {
			job.Headers = maps.Clone(elementHeaders)
			maps.Copy(job.Headers, own)
		}
		if n.Listeners == nil {
			n.Listeners = map[ListenerEvent][]*Job{}
		}
		n.Listeners[event] = append(n.Listeners[event], job)
	}
}

// whyNoListener returns the reason why n cannot have a listener for event, or "".
func whyNoListener(n *Node, event ListenerEvent) string {
	switch isTaskEvent := event != OnStart && event != OnEnd && event != OnBeforeAll && event != OnCancel; {
	case isTaskEvent && (n.UserTask == nil || n.Job != nil):
		return "only a Camunda user task (zeebe:userTask) has task listeners; change the task's implementation, or remove the listener"
	case event == OnCancel && n.Kind != ProcessScope:
		return "only a process has cancel listeners; move it there, or use a boundary event"
	case n.Kind == BoundaryEvent && n.Event.Type == CompensationEvent:
		return "no token passes a compensation boundary event; put the listener on the handler"
	case event == OnStart && (n.Kind == StartEvent || n.Kind == BoundaryEvent):
		return "start and boundary events have only end listeners; use one of those"
	case event == OnEnd && n.Kind.IsGateway():
		return "gateways have only start listeners; use one of those"
	case event == OnEnd && n.Kind == EndEvent && n.Event.Type == ErrorEvent:
		return "an error end event never completes; use a start listener"
	case event == OnBeforeAll && (n.Loop == nil || n.Loop.While != nil):
		return "it is not multi-instance; use a start listener"
	}
	return ""
}
