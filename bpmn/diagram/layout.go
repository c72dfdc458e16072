package diagram

import (
	"math"
	"slices"
)

// The measures of automatic layout, which are Camunda Modeler's.
const (
	eventSize    = 36
	gatewaySize  = 50
	taskWidth    = 100
	taskHeight   = 80
	scopePadding = 40
	// boundaryPitch is the distance between boundary events, which leaves room for their labels.
	boundaryPitch = 80
)

// block is a set of figures that are laid out together, from the origin.
type block struct {
	figures []*figure
	w, h    float64
}

func (k *block) moveBy(dx, dy float64) {
	for _, f := range k.figures {
		f.bounds.x, f.bounds.y = f.bounds.x+dx, f.bounds.y+dy
		for i, p := range f.path {
			f.path[i] = point{p.x + dx, p.y + dy}
		}
	}
}

// completeLayout gives a place to every flow node and flow that has none.
func (b *builder) completeLayout() {
	for _, e := range b.elements {
		if e.kind == process || e.kind == subprocess {
			b.completeScope(e)
		}
	}
	for _, e := range b.elements {
		from, to := b.placed[e.source], b.placed[e.target]
		if b.placed[e] == nil && from != nil && to != nil && from.plane == to.plane && !e.isUndrawnAssociation() {
			b.add(from.plane, newConnection(e, connect(from.bounds, to.bounds)))
		}
	}
}

// isUndrawnAssociation reports whether e is an association that does not tie a
// compensation handler to its event, and so need not be seen.
func (e *element) isUndrawnAssociation() bool {
	return e.kind == association && e.source.symbol != "compensate"
}

// completeScope puts the missing nodes of a scope under what is already drawn.
func (b *builder) completeScope(scope *element) {
	var p *plane
	var missing []*element
	taken := map[*element]float64{}
	for _, e := range scope.children {
		f, host := b.placed[e], b.placed[e.host]
		switch {
		case !e.kind.isFlowNode():
		case f != nil:
			p = f.plane
		case host != nil:
			at := point{host.bounds.right() - taken[e.host], host.bounds.bottom()}
			taken[e.host] += eventSize
			b.add(host.plane, &figure{element: e, bounds: boxAround(at, eventSize, eventSize)})
		default:
			missing = append(missing, e)
		}
	}
	if len(missing) == 0 {
		return
	}
	if p == nil {
		p, missing = b.planeInside(scope), contents(scope)
	}
	k := b.arrange(scope, missing)
	if len(p.figures) > 0 {
		k.moveBy(p.bounds.x, p.bounds.bottom()+rowGap)
	}
	for _, f := range k.figures {
		if b.placed[f.element] == nil {
			b.add(p, f)
		}
	}
}

// contents lists what automatic layout shows of a scope that has no layout.
func contents(scope *element) []*element {
	return slices.DeleteFunc(slices.Clone(scope.children), func(e *element) bool {
		return !e.kind.isFlowNode() && e.kind != annotation
	})
}

// arrange lays out some of a scope's children, and the connections among them.
func (b *builder) arrange(scope *element, members []*element) block {
	g := newGrid(members)
	for _, e := range scope.children {
		if e.kind.isConnection() {
			g.link(e)
		}
	}
	inner := make([]block, len(g.cells))
	for i, c := range g.cells {
		if c.kind == subprocess && !b.hasLayoutInside(c.element) {
			inner[i] = b.arrange(c.element, contents(c.element))
			c.expanded = len(inner[i].figures) > 0
		}
		c.bounds = naturalSize(c, inner[i])
	}
	k := g.solve()
	for i, c := range g.cells {
		inner[i].moveBy(c.bounds.x+scopePadding, c.bounds.y+scopePadding)
		k.figures = append(k.figures, inner[i].figures...)
	}
	return k
}

func (b *builder) hasLayoutInside(scope *element) bool {
	return slices.ContainsFunc(scope.children, func(e *element) bool { return b.placed[e] != nil })
}

func naturalSize(c *cell, inner block) box {
	size := box{w: taskWidth, h: taskHeight}
	switch {
	case c.kind == event:
		return box{w: eventSize, h: eventSize}
	case c.kind == gateway:
		return box{w: gatewaySize, h: gatewaySize}
	case c.kind == annotation:
		size.w = 2 * taskWidth
		size.h = wrap(c.name, size.w-2*annotationPadding, innerFontSize).height() + 2*annotationPadding
	case c.expanded:
		size = box{w: inner.w + 2*scopePadding, h: inner.h + 2*scopePadding}
	}
	size.w = max(size.w, float64(len(c.boundaries))*boundaryPitch)
	return size
}

// connect joins two shapes at right angles, without regard to any others.
func connect(from, to box) []point {
	a, z := from.centre(), to.centre()
	if from == to {
		top := from.y - rowGap/3
		return []point{from.east(), {from.right() + rowGap/3, a.y}, {from.right() + rowGap/3, top}, {a.x, top}, from.north()}
	}
	if math.Abs(z.x-a.x) > (from.w+to.w)/2 && math.Abs(z.y-a.y) < taskHeight {
		start, end := from.east(), to.west()
		if z.x < a.x {
			start, end = from.west(), to.east()
		}
		x := (start.x + end.x) / 2
		return slices.Compact([]point{start, {x, start.y}, {x, end.y}, end})
	}
	start, end := from.south(), to.north()
	if z.y < a.y {
		start, end = from.north(), to.south()
	}
	if start == end {
		return []point{a, z}
	}
	y := (start.y + end.y) / 2
	return slices.Compact([]point{start, {start.x, y}, {end.x, y}, end})
}
