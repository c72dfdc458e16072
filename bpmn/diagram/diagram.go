// Package diagram draws a BPMN file as SVG, the way its author laid it out, and
// marks on it what has happened there. It checks nothing, so it also draws a
// file that cannot be deployed.
package diagram

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/belay-bpmn/belay/internal/xmldoc"
)

// Diagram is a file that is ready to draw. It never changes, so it can be
// cached and used from many goroutines.
type Diagram struct {
	// planes is never empty, and a plane comes just before those inside it.
	planes  []*plane
	byID    map[string]*plane
	showing map[string]*plane
}

// Plane is one picture: a top level of the file, or the inside of a collapsed
// subprocess.
type Plane struct {
	// ID is that of the collaboration, process or subprocess shown.
	ID string
	// Name is that element's name, or else its id.
	Name string
	// Parent is the plane that shows the collapsed subprocess, or "" at the top.
	Parent string
}

type plane struct {
	Plane
	parent  *plane
	depth   int
	figures []*figure
	// bounds holds every figure and label.
	bounds box
}

// Read prepares a BPMN file for drawing, and lays out whatever has no layout.
// It fails only if data is not BPMN at all; the error starts with name.
func Read(name string, data []byte) (*Diagram, error) {
	document, err := xmldoc.Parse(data)
	if err != nil {
		if fault, ok := errors.AsType[*xmldoc.Error](err); ok && fault.Line > 0 {
			name = fmt.Sprintf("%s:%d", name, fault.Line)
		}
		return nil, fmt.Errorf("%s: cannot be read as XML: %w", name, err)
	}
	root := document.Root
	if !xmldoc.Is(root, xmldoc.BPMN, "definitions") {
		return nil, fmt.Errorf("%s: is not BPMN 2.0: expected \"definitions\" in %s, found %q in %q",
			name, xmldoc.BPMN, root.Tag, root.Space)
	}
	b := newBuilder(readModel(root))
	b.readLayout(root)
	b.completeLayout()
	return b.finish(), nil
}

// Planes lists the pictures, each followed by those inside it. There is at
// least one, and the first is the main one.
func (d *Diagram) Planes() []Plane {
	planes := make([]Plane, len(d.planes))
	for i, p := range d.planes {
		planes[i] = p.Plane
	}
	return planes
}

// PlaneOf returns the plane that shows an element, or for a process the plane
// that shows its contents.
func (d *Diagram) PlaneOf(elementID string) (Plane, bool) {
	if p := cmp.Or(d.showing[elementID], d.byID[elementID]); p != nil {
		return p.Plane, true
	}
	return Plane{}, false
}

// builder gathers the figures of a model on planes.
type builder struct {
	*model
	planes []*plane
	// inside is the plane that an element, such as a subprocess, has to itself.
	inside map[*element]*plane
	// placed is the first figure of each element.
	placed map[*element]*figure
}

func newBuilder(m *model) *builder {
	return &builder{model: m, inside: map[*element]*plane{}, placed: map[*element]*figure{}}
}

func (b *builder) newPlane(id, name string) *plane {
	id = cmp.Or(id, "diagram")
	p := &plane{Plane: Plane{ID: id, Name: cmp.Or(name, id)}}
	b.planes = append(b.planes, p)
	return p
}

func (b *builder) planeInside(scope *element) *plane {
	if b.inside[scope] == nil {
		b.inside[scope] = b.newPlane(scope.id, scope.name)
	}
	return b.inside[scope]
}

func (b *builder) add(p *plane, f *figure) {
	f.plane = p
	f.label = labelOf(f)
	if len(p.figures) == 0 {
		p.bounds = f.bounds
	}
	p.bounds = p.bounds.union(f.bounds)
	if len(f.label.lines) > 0 {
		p.bounds = p.bounds.union(f.label.extent())
	}
	p.figures = append(p.figures, f)
	if b.placed[f.element] == nil {
		b.placed[f.element] = f
	}
}

func (b *builder) finish() *Diagram {
	b.planes = slices.DeleteFunc(b.planes, func(p *plane) bool { return len(p.figures) == 0 })
	if len(b.planes) == 0 {
		b.newPlane("", "")
	}
	d := &Diagram{byID: map[string]*plane{}, showing: map[string]*plane{}}
	for i, p := range b.planes {
		for d.byID[p.ID] != nil {
			p.ID = fmt.Sprintf("%s-%d", p.ID, i+1)
		}
		d.byID[p.ID] = p
		slices.SortStableFunc(p.figures, paintOrder)
	}
	d.list(nil, b.nestPlanes())
	for _, e := range b.elements {
		if f := b.placed[e]; f != nil {
			d.show(e.id, f.plane)
			if e.parent != nil && e.parent.kind == process {
				d.show(e.parent.id, f.plane)
			}
		}
	}
	return d
}

// nestPlanes ties each subprocess's plane to the plane that shows the
// subprocess, and returns the planes by parent.
func (b *builder) nestPlanes() map[*plane][]*plane {
	for _, e := range b.elements {
		f, p := b.placed[e], b.inside[e]
		if e.kind != subprocess || f == nil || p == nil || len(p.figures) == 0 || f.plane.within(p) {
			continue
		}
		f.opens, p.parent, p.Parent = p, f.plane, f.plane.ID
	}
	children := map[*plane][]*plane{}
	for _, p := range b.planes {
		children[p.parent] = append(children[p.parent], p)
	}
	return children
}

// within reports whether p is outer or lies inside it. Planes nested deeper
// than XML can be come from a broken layout, and count as inside everything.
func (p *plane) within(outer *plane) bool {
	for depth := 0; p != nil; p, depth = p.parent, depth+1 {
		if p == outer || depth > xmldoc.MaxDepth {
			return true
		}
	}
	return false
}

func (d *Diagram) list(parent *plane, children map[*plane][]*plane) {
	for _, p := range children[parent] {
		if parent != nil {
			p.depth = parent.depth + 1
		}
		d.planes = append(d.planes, p)
		d.list(p, children)
	}
}

func (d *Diagram) show(id string, p *plane) {
	if id != "" && d.showing[id] == nil {
		d.showing[id] = p
	}
}
