package bpmn

import (
	"slices"
	"strings"

	"github.com/beevik/etree"

	"github.com/belay-bpmn/belay/internal/xmldoc"
)

var eventTypeByTag = map[string]EventType{
	"messageEventDefinition": MessageEvent, "timerEventDefinition": TimerEvent, "errorEventDefinition": ErrorEvent,
	"escalationEventDefinition": EscalationEvent, "signalEventDefinition": SignalEvent,
	"conditionalEventDefinition": ConditionalEvent, "compensateEventDefinition": CompensationEvent,
	"cancelEventDefinition": CancelEvent, "linkEventDefinition": LinkEvent, "terminateEventDefinition": TerminateEvent,
}

// allowedEvents returns the types that an event may have where n stands.
func allowedEvents(n *Node) []EventType {
	switch {
	case n.Kind == CatchEvent:
		return []EventType{MessageEvent, TimerEvent, SignalEvent, ConditionalEvent, LinkEvent}
	case n.Kind == ThrowEvent:
		return []EventType{NoEvent, MessageEvent, SignalEvent, EscalationEvent, CompensationEvent, LinkEvent}
	case n.Kind == EndEvent:
		return []EventType{NoEvent, MessageEvent, SignalEvent, ErrorEvent, EscalationEvent, CompensationEvent, CancelEvent, TerminateEvent}
	case n.Kind == BoundaryEvent:
		return []EventType{MessageEvent, TimerEvent, SignalEvent, ConditionalEvent, ErrorEvent, EscalationEvent, CompensationEvent, CancelEvent}
	case n.Parent.Kind == ProcessScope:
		return []EventType{NoEvent, MessageEvent, TimerEvent, SignalEvent, ConditionalEvent}
	case n.Parent.Kind == EventSubprocess:
		return []EventType{MessageEvent, TimerEvent, SignalEvent, ConditionalEvent, ErrorEvent, EscalationEvent, CompensationEvent}
	}
	return []EventType{NoEvent}
}

func eventTypeName(t EventType) string {
	if t == NoEvent {
		return "none"
	}
	return string(t)
}

// throws reports whether n is an event that throws, rather than catches.
func throws(n *Node) bool { return n.Kind == ThrowEvent || n.Kind == EndEvent }

func startsProcess(n *Node) bool { return n.Kind == StartEvent && n.Parent.Kind == ProcessScope }

// definitionsOf returns the event definitions of e, be they inside it or only
// referred to. A reference that leads nowhere stands for itself.
func (r *reader) definitionsOf(e *etree.Element) []*etree.Element {
	var definitions []*etree.Element
	for child := range e.ChildElementsSeq() {
		if child.Space != xmldoc.BPMN {
			continue
		}
		if child.Tag == "eventDefinitionRef" {
			if target := r.byID[xmldoc.LocalName(xmldoc.Text(child))]; target != nil {
				child = target
			}
			definitions = append(definitions, child)
		} else if strings.HasSuffix(child.Tag, "EventDefinition") {
			definitions = append(definitions, child)
		}
	}
	return definitions
}

// definitionOf returns the first event definition of e, or nil.
func (r *reader) definitionOf(e *etree.Element) *etree.Element {
	if definitions := r.definitionsOf(e); len(definitions) > 0 {
		return definitions[0]
	}
	return nil
}

func (r *reader) readEvent(n *Node, e *etree.Element) {
	if !r.readEventType(n, e) {
		return
	}
	r.readInterrupting(n, e)
	if startsProcess(n) {
		// Any start event may have a form without a warning, but only the none start event shows it.
		form := r.extension(e, "formDefinition")
		if n.Event.Type == NoEvent {
			n.Process.StartFormID, n.Process.StartFormKey = xmldoc.Attr(form, "formId"), xmldoc.Attr(form, "formKey")
		}
	}
	switch definition := r.definitionOf(e); n.Event.Type {
	case MessageEvent:
		if throws(n) {
			r.readJob(n, e)
		} else {
			r.readMessage(n, definition)
		}
	case SignalEvent:
		if signal := r.referred(n, definition, "signal", true); signal != nil {
			n.Event.Name = r.exactAttr(e, signal, "name", "signal name").required("name its signal").textOrFEEL()
		}
	case ErrorEvent, EscalationEvent:
		r.readCode(n, definition)
	case TimerEvent:
		r.readTimer(n, definition)
	case ConditionalEvent:
		r.readCondition(n, definition)
	case CompensationEvent:
		if throws(n) && !r.flag(definition, "waitForCompletion", true) {
			r.warn(e, `has waitForCompletion="false", but a throw always waits for its handlers; put it on a parallel path to go on meanwhile`)
		}
	}
}

// readEventType reports whether the event has one type, which it may have.
func (r *reader) readEventType(n *Node, e *etree.Element) bool {
	definitions := r.definitionsOf(e)
	if len(definitions) > 0 {
		n.Event.Type = eventTypeByTag[definitions[0].Tag]
	}
	switch allowed := allowedEvents(n); {
	case len(definitions) > 1:
		r.refuse(e, "has %d event definitions, and Belay does not run multiple events; draw one event for each", len(definitions))
	case len(definitions) == 1 && n.Event.Type == NoEvent:
		r.refuse(e, "has an <%s> that is no event definition of BPMN 2.0 in this file; choose the event's type again", clip(definitions[0].Tag))
	case !slices.Contains(allowed, n.Event.Type):
		names := make([]string, len(allowed))
		for i, t := range allowed {
			names[i] = eventTypeName(t)
		}
		r.refuse(e, "cannot be of the type %s here; change it to: %s", eventTypeName(n.Event.Type), strings.Join(names, ", "))
	default:
		return true
	}
	return false
}

func (r *reader) readInterrupting(n *Node, e *etree.Element) {
	switch {
	case n.Event.Type == CompensationEvent:
		return
	case n.Kind == BoundaryEvent:
		n.Event.Interrupting = r.flag(e, "cancelActivity", true)
	case n.Kind == StartEvent && n.Parent.Kind == EventSubprocess:
		n.Event.Interrupting = r.flag(e, "isInterrupting", true)
	default:
		return
	}
	if !n.Event.Interrupting && (n.Event.Type == ErrorEvent || n.Event.Type == CancelEvent) {
		r.refuse(e, "is non-interrupting, but %s events always interrupt; make it interrupting, or use an escalation", n.Event.Type)
	}
}

// referred returns the message, signal, error or escalation that holder names
// for n, or nil.
func (r *reader) referred(n *Node, holder *etree.Element, tag string, required bool) *etree.Element {
	id := xmldoc.Ref(holder, tag+"Ref")
	switch target := r.byID[id]; {
	case xmldoc.Is(target, xmldoc.BPMN, tag):
		return target
	case id != "":
		r.refuse(r.source[n], "refers to the %s %q, which is not in this file; choose or create one", tag, clip(id))
	case required:
		r.refuse(r.source[n], "refers to no %s; choose or create one (%sRef)", tag, tag)
	}
	return nil
}

func (r *reader) readMessage(n *Node, holder *etree.Element) {
	message := r.referred(n, holder, "message", true)
	if message == nil {
		return
	}
	e := r.source[n]
	n.Event.Name = r.exactAttr(e, message, "name", "message name").required("name its message").textOrFEEL()
	if !startsProcess(n) {
		key := r.attr(r.extension(message, "subscription"), "correlationKey", "correlation key").reportedAt(e)
		n.Event.CorrelationKey = key.required("set one on its message (zeebe:subscription), such as =orderId").feel()
	}
}

func (r *reader) readCode(n *Node, definition *etree.Element) {
	tag, e := string(n.Event.Type), r.source[n]
	target := r.referred(n, definition, tag, throws(n))
	if target == nil {
		return
	}
	code := r.exactAttr(e, target, tag+"Code", tag+" code")
	if throws(n) {
		code.required("set " + tag + "Code on its " + tag)
	} else if code.isFEEL() {
		r.refuse(e, "catches the %s %q, but only a thrown code may be an expression; give a fixed code, or none to catch all", code.what, clip(code.text))
	}
	n.Event.Code = code.textOrFEEL()
}

var timerTags = []struct {
	tag       string
	timerType TimerType
}{{"timeDate", TimerDate}, {"timeDuration", TimerDuration}, {"timeCycle", TimerCycle}}

func (r *reader) readTimer(n *Node, definition *etree.Element) {
	e, count := r.source[n], 0
	for _, t := range timerTags {
		if v := r.content(definition, t.tag, "timer "+string(t.timerType)); v.text != "" {
			n.Event.TimerType, n.Event.Timer = t.timerType, v.textOrFEEL()
			count++
		}
	}
	switch {
	case count == 0:
		r.refuse(e, "has no timer value; set a date, a duration or a cycle")
	case count > 1:
		r.refuse(e, "has %d timer values; keep one of date, duration and cycle", count)
	case n.Event.TimerType == TimerDuration && startsProcess(n):
		r.refuse(e, "has a duration, but before the process starts there is nothing to count from; use a date, or a cycle such as R1/PT10M")
	case n.Event.TimerType == TimerCycle && (n.Kind == CatchEvent || n.Event.Interrupting):
		r.refuse(e, "has a cycle, but can fire only once; use a date or a duration, or a non-interrupting event")
	}
}

func (r *reader) readCondition(n *Node, definition *etree.Element) {
	n.Event.Condition = r.content(definition, "condition", "condition").required("set one, such as =total > 100").feel()
	filter := r.extension(definition, "conditionalFilter")
	if xmldoc.Attr(filter, "variableNames") != "" {
		r.warn(filter, "lists variableNames, but the condition is checked whenever a variable in it changes; remove the list")
	}
	changes := strings.Fields(strings.ReplaceAll(xmldoc.Attr(filter, "variableEvents"), ",", " "))
	for _, change := range changes {
		if _, err := oneOf(change, "a change of a variable", []string{"create", "update"}); err != nil {
			r.refuse(filter, "has bad variableEvents: %v", err)
		}
	}
	n.Event.OnCreate = len(changes) == 0 || slices.Contains(changes, "create")
	n.Event.OnUpdate = len(changes) == 0 || slices.Contains(changes, "update")
}
