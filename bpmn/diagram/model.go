package diagram

import (
	"cmp"
	"strings"

	"github.com/beevik/etree"

	"github.com/belay-bpmn/belay/internal/xmldoc"
)

// kind is a family of elements that are drawn alike.
type kind uint8

const (
	invisible kind = iota
	process
	pool
	lane
	task
	subprocess
	event
	gateway
	dataObject
	dataStore
	annotation
	group
	sequenceFlow
	messageFlow
	association
)

var kinds = map[string]kind{
	"process": process, "participant": pool, "lane": lane,

	"task": task, "serviceTask": task, "userTask": task, "manualTask": task, "scriptTask": task,
	"businessRuleTask": task, "sendTask": task, "receiveTask": task, "callActivity": task,
	"choreographyTask": task, "subChoreography": task, "callChoreography": task,
	"subProcess": subprocess, "transaction": subprocess, "adHocSubProcess": subprocess,

	"startEvent": event, "endEvent": event, "boundaryEvent": event,
	"intermediateCatchEvent": event, "intermediateThrowEvent": event,

	"exclusiveGateway": gateway, "parallelGateway": gateway, "inclusiveGateway": gateway,
	"eventBasedGateway": gateway, "complexGateway": gateway,

	"dataObject": dataObject, "dataObjectReference": dataObject, "dataInput": dataObject, "dataOutput": dataObject,
	"dataStore": dataStore, "dataStoreReference": dataStore,
	"textAnnotation": annotation, "group": group,

	"sequenceFlow": sequenceFlow, "messageFlow": messageFlow,
	"association": association, "dataInputAssociation": association, "dataOutputAssociation": association,
}

func (k kind) isActivity() bool   { return k == task || k == subprocess }
func (k kind) isFlowNode() bool   { return k.isActivity() || k == event || k == gateway }
func (k kind) isConnection() bool { return k == sequenceFlow || k == messageFlow || k == association }

// element is as much of a BPMN element as shows in a picture.
type element struct {
	id, name, tag string
	kind          kind
	parent        *element
	children      []*element
	depth         int

	// symbol names the icon of an event or gateway.
	symbol string
	// markers names the icons along the bottom edge.
	markers []string
	// image is the icon of an element template, as a data URI.
	image string

	host            *element
	nonInterrupting bool
	byEvent         bool
	blackBox        bool

	source, target           *element
	conditional, isDefault   bool
	arrowAtStart, arrowAtEnd bool
	// message is what a message flow carries.
	message *element
}

type model struct {
	// elements is in document order, so a parent comes before its children.
	elements []*element
	byID     map[string]*element
	xml      map[*element]*etree.Element
}

func readModel(root *etree.Element) *model {
	m := &model{byID: map[string]*element{}, xml: map[*element]*etree.Element{}}
	m.collect(root, nil, 0)
	for _, e := range m.elements {
		m.describe(e, m.xml[e])
	}
	return m
}

func (m *model) collect(container *etree.Element, parent *element, depth int) {
	for x := range container.ChildElementsSeq() {
		if x.Space != xmldoc.BPMN || x.Tag == "extensionElements" {
			continue
		}
		id := strings.TrimSpace(xmldoc.Attr(x, "id"))
		if id == "" && kinds[x.Tag] == invisible {
			m.collect(x, parent, depth)
			continue
		}
		e := &element{
			id: id, name: strings.TrimSpace(xmldoc.Attr(x, "name")), tag: x.Tag, kind: kinds[x.Tag],
			parent: parent, depth: depth,
		}
		m.elements, m.xml[e] = append(m.elements, e), x
		if id != "" && m.byID[id] == nil {
			m.byID[id] = e
		}
		if parent != nil {
			parent.children = append(parent.children, e)
		}
		m.collect(x, e, depth+1)
	}
}

func (m *model) ref(x *etree.Element, attribute string) *element {
	return m.byID[xmldoc.Ref(x, attribute)]
}

func child(x *etree.Element, tag string) *etree.Element { return xmldoc.Child(x, xmldoc.BPMN, tag) }

func (m *model) describe(e *element, x *etree.Element) {
	if image := xmldoc.AttrIn(x, xmldoc.Zeebe, "modelerTemplateIcon"); strings.HasPrefix(image, "data:image/") {
		e.image = image
	}
	switch e.kind {
	case task, subprocess:
		e.markers, e.byEvent = activityMarkers(x), xmldoc.Flag(x, "triggeredByEvent", false)
	case event:
		e.symbol = eventSymbol(x)
		e.nonInterrupting = !xmldoc.Flag(x, "cancelActivity", true) || !xmldoc.Flag(x, "isInterrupting", true)
		if host := m.ref(x, "attachedToRef"); host != nil && host.kind.isActivity() && host.parent == e.parent {
			e.host = host
		}
	case gateway:
		e.symbol = gatewaySymbol(x)
	case pool:
		e.blackBox = xmldoc.Attr(x, "processRef") == ""
		if child(x, "participantMultiplicity") != nil {
			e.markers = []string{"parallel"}
		}
	case dataObject:
		if xmldoc.Flag(cmp.Or(m.xml[m.ref(x, "dataObjectRef")], x), "isCollection", false) {
			e.markers = []string{"parallel"}
		}
	case annotation:
		e.name = xmldoc.Text(child(x, "text"))
	case group:
		e.name = xmldoc.Attr(m.xml[m.ref(x, "categoryValueRef")], "value")
	case sequenceFlow, messageFlow, association:
		m.describeConnection(e, x)
	}
}

func (m *model) describeConnection(e *element, x *etree.Element) {
	e.source, e.target, e.message = m.ref(x, "sourceRef"), m.ref(x, "targetRef"), m.ref(x, "messageRef")
	direction := xmldoc.Attr(x, "associationDirection")
	e.arrowAtStart = direction == "Both"
	e.arrowAtEnd = e.tag != "association" || direction == "One" || direction == "Both"
	if e.kind == sequenceFlow && e.source != nil {
		e.isDefault = m.ref(m.xml[e.source], "default") == e
		// Out of a gateway, the gateway itself says that there is a condition.
		e.conditional = e.source.kind.isActivity() && child(x, "conditionExpression") != nil
	}
}

func activityMarkers(x *etree.Element) (markers []string) {
	if xmldoc.Flag(x, "isForCompensation", false) {
		markers = append(markers, "compensation")
	}
	if loop := child(x, "multiInstanceLoopCharacteristics"); xmldoc.Flag(loop, "isSequential", false) {
		markers = append(markers, "sequential")
	} else if loop != nil {
		markers = append(markers, "parallel")
	} else if child(x, "standardLoopCharacteristics") != nil {
		markers = append(markers, "loop")
	}
	if x.Tag == "adHocSubProcess" {
		markers = append(markers, "adHoc")
	}
	return markers
}

func eventSymbol(x *etree.Element) (symbol string) {
	for definition := range x.ChildElementsSeq() {
		name, ok := strings.CutSuffix(definition.Tag, "EventDefinition")
		switch {
		case !ok:
		case symbol == "":
			symbol = name
		case xmldoc.Flag(x, "parallelMultiple", false):
			return "parallelMultiple"
		default:
			return "multiple"
		}
	}
	return symbol
}

func gatewaySymbol(x *etree.Element) string {
	if xmldoc.Attr(x, "eventGatewayType") == "Parallel" {
		return "parallelStartGateway"
	}
	if xmldoc.Flag(x, "instantiate", false) {
		return "exclusiveStartGateway"
	}
	return x.Tag
}
