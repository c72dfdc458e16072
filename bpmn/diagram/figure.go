package diagram

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/beevik/etree"

	"github.com/belay-bpmn/belay/internal/xmldoc"
)

// The namespaces in which modelers save colours.
const (
	standardColours = "http://www.omg.org/spec/BPMN/non-normative/color/1.0"
	bpmnIOColours   = "http://bpmn.io/schema/bpmn/biocolor/1.0"
)

// figure is an element at its place on a plane.
type figure struct {
	*element
	plane  *plane
	bounds box
	// path is the course of a connection: at least two points.
	path []point

	expanded, vertical, hideSymbol bool
	// opens is the plane inside a collapsed subprocess.
	opens *plane

	// The colours are "" unless the author chose them.
	stroke, fill, textColour string
	// labelBounds is where the author put the label, if anywhere.
	labelBounds *box
	labelAbove  bool
	label       label
}

func newConnection(e *element, path []point) *figure {
	return &figure{element: e, path: path, bounds: boxOf(path)}
}

// paintOrder puts containers under their contents.
func paintOrder(a, b *figure) int {
	return cmp.Or(cmp.Compare(a.layer(), b.layer()), cmp.Compare(a.depth, b.depth))
}

// isContainer reports whether f is an activity with its contents drawn inside it.
func (f *figure) isContainer() bool {
	return f.expanded && (f.kind == subprocess || f.tag == "callActivity")
}

func (f *figure) layer() int {
	switch {
	case f.kind == pool:
		return 0
	case f.kind == lane:
		return 1
	case f.isContainer():
		return 2
	case f.kind == group:
		return 3
	case f.kind.isConnection():
		return 6
	case f.tag == "boundaryEvent":
		return 5
	}
	return 4
}

// readLayout adds the shapes and edges that the file gives.
func (b *builder) readLayout(root *etree.Element) {
	for picture := range xmldoc.Children(root, xmldoc.BPMNDI, "BPMNDiagram") {
		x := xmldoc.Child(picture, xmldoc.BPMNDI, "BPMNPlane")
		if x == nil {
			continue
		}
		subject := cmp.Or(b.ref(x, "bpmnElement"), &element{id: xmldoc.Attr(picture, "id")})
		p := b.newPlane(subject.id, cmp.Or(subject.name, xmldoc.Attr(picture, "name"), mainPoolName(subject)))
		b.inside[subject] = cmp.Or(b.inside[subject], p)
		b.readPlane(p, x)
	}
}

// mainPoolName names a collaboration, which seldom has a name, after its
// first pool that has a process.
func mainPoolName(collaboration *element) string {
	for _, e := range collaboration.children {
		if e.kind == pool && !e.blackBox {
			return e.name
		}
	}
	return ""
}

func (b *builder) readPlane(p *plane, x *etree.Element) {
	var figures []*figure
	collapsed := map[*element]bool{}
	for item := range x.ChildElementsSeq() {
		if f := readFigure(item, b.ref(item, "bpmnElement")); f != nil {
			figures = append(figures, f)
			if f.kind == subprocess && !f.expanded {
				collapsed[f.element] = true
			}
		}
	}
	for _, f := range figures {
		// Older files keep the contents of a collapsed subprocess beside it.
		scope := f.parent
		for scope != nil && !collapsed[scope] {
			scope = scope.parent
		}
		if scope == nil {
			b.add(p, f)
		} else {
			b.add(b.planeInside(scope), f)
		}
	}
}

// readFigure returns nil for a shape or edge that cannot be drawn.
func readFigure(x *etree.Element, e *element) *figure {
	if e == nil || e.kind == invisible || e.kind == process {
		return nil
	}
	var f *figure
	if e.kind.isConnection() {
		path := readPath(x)
		if len(path) < 2 {
			return nil
		}
		f = newConnection(e, path)
	} else {
		bounds, ok := readBounds(x)
		if !ok {
			return nil
		}
		f = &figure{
			element: e, bounds: bounds,
			expanded:   xmldoc.Flag(x, "isExpanded", false),
			vertical:   !xmldoc.Flag(x, "isHorizontal", true),
			hideSymbol: e.tag == "exclusiveGateway" && !xmldoc.Flag(x, "isMarkerVisible", false),
		}
	}
	text := xmldoc.Child(x, xmldoc.BPMNDI, "BPMNLabel")
	if bounds, ok := readBounds(text); ok {
		f.labelBounds = &bounds
	}
	f.stroke = cmp.Or(colour(x, standardColours, "border-color"), colour(x, bpmnIOColours, "stroke"))
	f.fill = cmp.Or(colour(x, standardColours, "background-color"), colour(x, bpmnIOColours, "fill"))
	f.textColour = cmp.Or(colour(text, standardColours, "color"), f.stroke)
	return f
}

func readPath(x *etree.Element) (path []point) {
	for waypoint := range xmldoc.Children(x, xmldoc.DI, "waypoint") {
		path = append(path, point{coordinate(waypoint, "x"), coordinate(waypoint, "y")})
	}
	return slices.Compact(path)
}

func readBounds(parent *etree.Element) (box, bool) {
	x := xmldoc.Child(parent, xmldoc.DC, "Bounds")
	b := box{coordinate(x, "x"), coordinate(x, "y"), coordinate(x, "width"), coordinate(x, "height")}
	return b, b.w > 0 && b.h > 0
}

// maxCoordinate is far beyond any real diagram.
const maxCoordinate = 1e8

// coordinate returns 0 for anything but a usable number.
func coordinate(x *etree.Element, name string) float64 {
	value, err := strconv.ParseFloat(strings.TrimSpace(xmldoc.Attr(x, name)), 64)
	if err != nil || math.IsNaN(value) || math.Abs(value) > maxCoordinate {
		return 0
	}
	return value
}

// plainColour leaves out url(), with which a file could make a browser fetch something.
var plainColour = regexp.MustCompile(`^(#[0-9a-fA-F]{3,8}|[a-zA-Z]+|(rgb|hsl)a?\([0-9.,% ]+\))$`)

// usualColour matches black for a line and white for a fill. Some tools write
// these on everything, which must not stop a page from giving its own.
var usualColour = regexp.MustCompile(`(?i)^((border-color|stroke|color)=(black|#000|#000000)|(background-color|fill)=(white|#fff|#ffffff))$`)

func colour(x *etree.Element, space, name string) string {
	value := strings.TrimSpace(xmldoc.AttrIn(x, space, name))
	if plainColour.MatchString(value) && !usualColour.MatchString(name+"="+value) {
		return value
	}
	return ""
}
