package bpmn

import (
	"strings"

	"github.com/beevik/etree"

	"github.com/belay-bpmn/belay/internal/xmldoc"
)

var kindByTag = map[string]Kind{
	"process": ProcessScope, "subProcess": Subprocess, "adHocSubProcess": AdHocSubprocess, "transaction": Transaction,
	"callActivity": CallActivity, "task": PlainTask, "manualTask": ManualTask, "serviceTask": ServiceTask, "sendTask": SendTask,
	"receiveTask": ReceiveTask, "userTask": HumanTask, "scriptTask": ScriptTask, "businessRuleTask": BusinessRuleTask,
	"startEvent": StartEvent, "intermediateCatchEvent": CatchEvent, "intermediateThrowEvent": ThrowEvent,
	"boundaryEvent": BoundaryEvent, "endEvent": EndEvent,
	"exclusiveGateway": ExclusiveGateway, "inclusiveGateway": InclusiveGateway, "parallelGateway": ParallelGateway,
	"eventBasedGateway": EventBasedGateway,
}

// partsOfScope holds the children of a scope that describe the scope itself.
var partsOfScope = setOf(`documentation extensionElements incoming outgoing completionCondition
	multiInstanceLoopCharacteristics standardLoopCharacteristics auditing monitoring categoryValueRef
	ioSpecification ioBinding property dataInputAssociation dataOutputAssociation supports supportedInterfaceRef
	correlationSubscription resourceRole performer humanPerformer potentialOwner`)

// onlyDrawn holds the children of a scope that no token ever reaches.
var onlyDrawn = setOf(`laneSet dataObject dataObjectReference dataStoreReference textAnnotation association group`)

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// kindOf returns the kind of node that e describes, or "".
func kindOf(e *etree.Element) Kind {
	if e.Space != xmldoc.BPMN {
		return ""
	}
	kind := kindByTag[e.Tag]
	if kind == Subprocess && xmldoc.Flag(e, "triggeredByEvent", false) {
		return EventSubprocess
	}
	return kind
}

// readProcess works in passes, because each needs the whole of the one before:
// an element may refer to any other, and policies depend on who is a handler.
func (r *reader) readProcess(e *etree.Element) *Process {
	p := &Process{Nodes: map[string]*Node{}, Flows: map[string]*Flow{}, Forms: map[string]string{}}
	p.VersionTag = r.attr(r.extension(e, "versionTag"), "value", "version tag").text
	for form := range xmldoc.Children(xmldoc.Child(e, xmldoc.BPMN, "extensionElements"), xmldoc.Zeebe, "userTaskForm") {
		r.used[form] = true
		p.Forms[xmldoc.Attr(form, "id")] = xmldoc.Text(form)
	}
	r.attr(e, "id", "id").required("give it one")
	p.Root = r.readNode(e, p, nil)
	p.ID, p.Name = p.Root.ID, p.Root.Name
	flows := r.flowsByScope(p)
	connect := func(n *Node) { r.connect(n, flows[n]) }
	for _, pass := range []func(*Node){connect, r.linkHandlers, r.readPolicy, r.validate, r.readConnectors, r.advise} {
		for n := range p.All() {
			pass(n)
		}
	}
	return p
}

func (r *reader) readNode(e *etree.Element, p *Process, parent *Node) *Node {
	n := &Node{ID: xmldoc.Attr(e, "id"), Name: xmldoc.Attr(e, "name"), Kind: kindOf(e), Process: p, Parent: parent}
	p.Nodes[n.ID], r.source[n] = n, e
	n.Documentation = xmldoc.Text(xmldoc.Child(e, xmldoc.BPMN, "documentation"))
	switch {
	case n.Kind.IsEvent():
		r.readEvent(n, e)
		r.readMappings(n, e)
	case n.Kind.IsActivity():
		r.readWork(n, e)
		r.readLoop(n, e)
		r.readMappings(n, e)
	}
	r.readListeners(n, e)
	if n.Kind.IsScope() {
		r.readChildren(n, e)
	}
	return n
}

func (r *reader) readChildren(scope *Node, e *etree.Element) {
	for child := range e.ChildElementsSeq() {
		if child.Space == xmldoc.BPMN && (partsOfScope[child.Tag] || onlyDrawn[child.Tag] || child.Tag == "sequenceFlow") {
			continue
		}
		if !r.isRunnable(child) {
			r.refused[xmldoc.Attr(child, "id")], r.broken[scope] = true, true
			continue
		}
		n := r.readNode(child, scope.Process, scope)
		scope.Children = append(scope.Children, n)
		switch {
		case n.Kind == EventSubprocess:
			scope.EventSubprocesses = append(scope.EventSubprocesses, n)
		case n.Kind == StartEvent && scope.Start == nil && (n.Event.Type == NoEvent || scope.Kind == EventSubprocess):
			scope.Start = n
		}
	}
}

// isRunnable reports whether e can become a node, and otherwise refuses it.
func (r *reader) isRunnable(e *etree.Element) bool {
	switch kind := kindOf(e); {
	case xmldoc.Is(e, xmldoc.BPMN, "complexGateway"):
		r.refuse(e, "Belay does not run complex gateways; use an exclusive, inclusive or parallel gateway")
	case kind == "" || kind == ProcessScope:
		r.refuse(e, "Belay does not run <%s> inside a process; remove it, or use a task, an event or a gateway", clip(e.Tag))
	default:
		return r.hasOwnID(e)
	}
	return false
}

// hasOwnID refuses an element without an id. One that shares its id has been
// refused already.
func (r *reader) hasOwnID(e *etree.Element) bool {
	r.attr(e, "id", "id").required("give it one")
	return r.byID[xmldoc.Attr(e, "id")] == e
}

// flowsByScope lists the sequence flows of each scope, in document order. As on
// Zeebe, a flow belongs to the scope that holds both of its ends, wherever in
// the process it is written.
func (r *reader) flowsByScope(p *Process) map[*Node][]*etree.Element {
	flows := map[*Node][]*etree.Element{}
	var collect func(written *Node)
	collect = func(written *Node) {
		for e := range r.source[written].ChildElementsSeq() {
			if xmldoc.Is(e, xmldoc.BPMN, "sequenceFlow") {
				scope, from, to := written, p.Nodes[xmldoc.Ref(e, "sourceRef")], p.Nodes[xmldoc.Ref(e, "targetRef")]
				if from != nil && to != nil && from.Parent != nil && from.Parent == to.Parent {
					scope = from.Parent
				}
				flows[scope] = append(flows[scope], e)
			} else if n := p.Nodes[xmldoc.Attr(e, "id")]; n != nil && n.Kind.IsScope() && r.source[n] == e {
				collect(n)
			}
		}
	}
	collect(p.Root)
	return flows
}

// connect joins the nodes of a scope by their flows, attachments and links.
func (r *reader) connect(scope *Node, flows []*etree.Element) {
	if !scope.Kind.IsScope() {
		return
	}
	for _, e := range flows {
		r.readFlow(scope, e)
	}
	for _, n := range scope.Children {
		if n.Kind == BoundaryEvent {
			r.attach(n)
		}
		if n.Kind == InclusiveGateway && len(n.Incoming) > 1 {
			scope.InclusiveJoins = append(scope.InclusiveJoins, n)
		}
		r.readDefault(n)
	}
	r.joinLinks(scope)
}

// sibling returns the node inside scope that an attribute of e refers to, or
// refuses e and returns nil.
func (r *reader) sibling(scope *Node, e *etree.Element, attribute, role string) *Node {
	id := xmldoc.Ref(e, attribute)
	n := scope.Process.Nodes[id]
	switch {
	case id == "":
		r.refuse(e, "has no %s; connect it or remove it", role)
	case n != nil && n.Parent == scope:
		return n
	case r.refused[id]:
	case r.byID[id] != nil:
		r.refuse(e, "has the %s %q, which is not an activity, event or gateway directly in the same process or subprocess; "+
			"connect it to one that is", role, clip(id))
	default:
		r.refuse(e, "has the %s %q, which does not exist; connect it or remove it", role, clip(id))
	}
	r.broken[scope] = true
	return nil
}

func (r *reader) readFlow(scope *Node, e *etree.Element) {
	f := &Flow{ID: xmldoc.Attr(e, "id"), Name: xmldoc.Attr(e, "name")}
	f.Source, f.Target = r.sibling(scope, e, "sourceRef", "source"), r.sibling(scope, e, "targetRef", "target")
	if !r.hasOwnID(e) || f.Source == nil || f.Target == nil {
		r.refused[f.ID], r.broken[scope] = true, true
		return
	}
	scope.Process.Flows[f.ID] = f
	f.Source.Outgoing = append(f.Source.Outgoing, f)
	f.Target.Incoming = append(f.Target.Incoming, f)
	condition := r.content(e, "conditionExpression", "condition")
	switch {
	case condition.text == "":
	case !choosesFlows(f.Source):
		r.refuse(e, "has a condition, but leaves the %s %s, which takes no notice of conditions; "+
			"remove it, or branch at an exclusive or inclusive gateway", words(r.source[f.Source]), f.Source.ID)
	case xmldoc.Ref(r.source[f.Source], "default") != f.ID:
		f.Condition = condition.feel()
	}
}

// choosesFlows reports whether n's outgoing flows may have conditions and a default.
func choosesFlows(n *Node) bool {
	return n.Kind == ExclusiveGateway || n.Kind == InclusiveGateway || n.Kind.IsActivity()
}

func (r *reader) readDefault(n *Node) {
	id := xmldoc.Ref(r.source[n], "default")
	if id == "" || r.refused[id] || !choosesFlows(n) {
		return
	}
	if f := n.Process.Flows[id]; f != nil && f.Source == n {
		n.Default = f
		return
	}
	r.refuse(r.source[n], "has the default flow %q, which is not one of its outgoing flows; choose one that is", clip(id))
}

func (r *reader) attach(n *Node) {
	host := r.sibling(n.Parent, r.source[n], "attachedToRef", "activity")
	if host == nil {
		return
	}
	if !host.Kind.IsActivity() || host.Kind == EventSubprocess {
		r.refuse(r.source[n], "is attached to the %s %s; attach it to a task, a subprocess or a call activity", words(r.source[host]), host.ID)
		r.broken[n.Parent] = true
		return
	}
	n.AttachedTo, host.Boundaries = host, append(host.Boundaries, n)
}

// joinLinks gives each link throw event in scope its catch event.
func (r *reader) joinLinks(scope *Node) {
	catches := map[string]*Node{}
	for _, kind := range []Kind{CatchEvent, ThrowEvent} {
		for _, n := range scope.Children {
			if n.Kind != kind || n.Event.Type != LinkEvent {
				continue
			}
			e := r.source[n]
			name := r.attr(r.definitionOf(e), "name", "link name").reportedAt(e).required("give the throw and catch event the same one").text
			switch catch := catches[name]; {
			case name == "":
				r.broken[scope] = true
			case kind == CatchEvent && catch == nil:
				catches[name] = n
			case kind == CatchEvent:
				r.refuse(e, "catches the link %q, as %s already does; give each link catch event its own name", clip(name), catch.ID)
			case catch == nil:
				r.refuse(e, "throws the link %q, which nothing in the same process or subprocess catches; add a link catch event of that name", clip(name))
			default:
				n.Event.Target = catch
			}
		}
	}
}
