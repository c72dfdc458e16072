package diagram

import (
	"fmt"
	"slices"
	"strings"
)

const (
	activityRadius = 10
	markerPitch    = 19
	imageSize      = 18
	// dataFold is the size of a data object's turned-down corner.
	dataFold = 12
)

// outline draws the edge of a figure, moved outwards by some margin.
func (c *canvas) outline(f *figure, margin float64, attributes string) {
	b := f.bounds.grow(margin)
	switch f.kind {
	case event:
		c.circle(b.centre(), (b.w+b.h)/4, attributes)
	case gateway:
		b = f.bounds.grow(margin * 1.4)
		c.printf(`<path d="M%v %vl%v %vl%v %vl%v %vz" %s/>`,
			b.north().x, b.y, b.w/2, b.h/2, -b.w/2, b.h/2, -b.w/2, -b.h/2, attributes)
	case dataObject:
		c.printf(`<path d="M%v %vH%vl%v %vV%vH%vz" %s/>`,
			b.x, b.y, b.right()-dataFold, dataFold, dataFold, b.bottom(), b.x, attributes)
	case dataStore:
		rx, ry := b.w/2, b.h/8
		c.printf(`<path d="M%v %va%v %v 0 0 1 %v 0V%va%v %v 0 0 1 %v 0z" %s/>`,
			b.x, b.y+ry, rx, ry, b.w, b.bottom()-ry, rx, ry, -b.w, attributes)
	case task, subprocess, group:
		c.rect(b, activityRadius+margin, attributes)
	default:
		c.rect(b, 0, attributes)
	}
}

// shape draws a figure that is not a connection, without its label.
func (c *canvas) shape(f *figure, images bool) {
	if f.kind == annotation {
		c.printf(`<path d="M%v %vh-10v%vh10" fill="none" stroke-width="1.5"/>`, f.bounds.x+10, f.bounds.y, f.bounds.h)
		return
	}
	c.body(f)
	image := ""
	if images {
		image = f.image
	}
	switch f.kind {
	case event:
		c.eventDetail(f, image)
	case task, subprocess:
		c.activityDetail(f, image)
	case gateway:
		if !f.hideSymbol {
			c.icon(gatewayIcons[f.symbol], f.bounds.centre(), min(f.bounds.w, f.bounds.h)/gatewaySize, hollow)
		}
	case pool:
		if !f.blackBox {
			c.rect(f.header(), 0, border(f)+" "+hollow)
		}
	case dataObject, dataStore:
		c.dataDetail(f)
	}
	c.markers(f)
}

// body draws a shape's fill and border. Lanes and groups let what is under them show.
func (c *canvas) body(f *figure) {
	tinted := f.fill != "" && f.kind != group
	if tinted {
		// The fill goes by way of color, from which Stylesheet can derive a darker one.
		tint := fmt.Sprintf(`class="bpmn-tint" color="%s" fill="currentColor" stroke="none"`, escaped(f.fill))
		if f.kind == lane {
			tint += ` fill-opacity=".25"`
		}
		c.outline(f, 0, tint)
	}
	if tinted || f.kind == group || f.kind == lane {
		c.outline(f, 0, border(f)+" "+hollow)
	} else {
		c.outline(f, 0, border(f))
	}
}

func border(f *figure) string {
	width, dashes := "2", ""
	switch {
	case f.tag == "endEvent":
		width = "4"
	case f.tag == "callActivity":
		width = "5"
	case f.byEvent:
		width, dashes = "2.5", "0 5.5"
	case f.kind == group:
		width, dashes = "1.5", "10 6 0 6"
	case f.kind == pool, f.kind == lane, f.tag == "transaction", f.isIntermediate():
		width = "1.5"
	}
	if f.nonInterrupting {
		dashes = "6"
	}
	if dashes == "" {
		return `stroke-width="` + width + `"`
	}
	return `stroke-width="` + width + `" stroke-dasharray="` + dashes + `"`
}

func (e *element) isIntermediate() bool {
	return e.tag == "boundaryEvent" || strings.HasPrefix(e.tag, "intermediate")
}

func (c *canvas) eventDetail(f *figure, image string) {
	if f.isIntermediate() {
		c.outline(f, -3, border(f)+" "+hollow)
	}
	if image != "" {
		c.image(image, f.bounds.centre())
		return
	}
	markup, fill := eventIcons[f.symbol], hollow
	if f.tag == "endEvent" || f.tag == "intermediateThrowEvent" {
		fill = solid
		if f.symbol == "message" {
			markup = solidEnvelope
		}
	}
	c.icon(markup, f.bounds.centre(), (f.bounds.w+f.bounds.h)/2/eventSize, fill)
}

func (c *canvas) activityDetail(f *figure, image string) {
	if f.tag == "transaction" {
		c.outline(f, -3, border(f)+" "+hollow)
	}
	corner := point{f.bounds.x + 15, f.bounds.y + 14}
	switch {
	case image != "":
		c.image(image, corner)
	case f.byEvent && !f.expanded:
		// Collapsed, an event subprocess shows what starts it.
		if i := slices.IndexFunc(f.children, func(e *element) bool { return e.tag == "startEvent" }); i >= 0 {
			start := &figure{element: f.children[i], bounds: boxAround(point{corner.x + 1, corner.y + 2}, 22, 22)}
			c.outline(start, 0, border(start))
			c.eventDetail(start, "")
		}
	default:
		c.icon(taskIcons[f.tag], corner, 1, "")
	}
}

func (c *canvas) image(uri string, centre point) {
	b := boxAround(centre, imageSize, imageSize)
	c.printf(`<image x="%v" y="%v" width="%v" height="%v" href="%s"/>`, b.x, b.y, b.w, b.h, escaped(uri))
}

func (c *canvas) dataDetail(f *figure) {
	b := f.bounds
	if f.kind == dataStore {
		for _, down := range []float64{0, 0.12, 0.24} {
			c.printf(`<path d="M%v %va%v %v 0 0 0 %v 0" fill="none" stroke-width="2"/>`, b.x, b.y+b.h*(0.125+down), b.w/2, b.h/8, b.w)
		}
		return
	}
	c.printf(`<path d="M%v %vv%vh%v" fill="none" stroke-width="2"/>`, b.right()-dataFold, b.y, dataFold, dataFold)
	switch corner := (point{b.x + 11, b.y + 10}); f.tag {
	case "dataInput":
		c.icon(dataArrow, corner, 1, hollow)
	case "dataOutput":
		c.icon(dataArrow, corner, 1, solid)
	}
}

// bottomIcons names the markers along the lower edge.
func (f *figure) bottomIcons() []string {
	names := f.markers
	if !f.expanded && (f.kind == subprocess || f.tag == "callActivity") {
		at := len(names)
		if f.tag == "adHocSubProcess" {
			at--
		}
		names = slices.Insert(slices.Clone(names), at, "collapsed")
	}
	return names
}

func (c *canvas) markers(f *figure) {
	names := f.bottomIcons()
	x := f.bounds.centre().x - float64(len(names)-1)*markerPitch/2
	for i, name := range names {
		c.icon(markerIcons[name], point{x + float64(i)*markerPitch, f.bounds.bottom() - 12}, 1, hollow)
	}
}

// connection draws a flow or association, without its label. A stroke other
// than "" replaces the usual width and dashes.
func (c *canvas) connection(f *figure, stroke string) {
	usual, head, tail := `stroke-width="2"`, solidArrowhead, ""
	switch {
	case f.kind == messageFlow:
		usual, head, tail = `stroke-width="1.5" stroke-dasharray="10 11"`, blankArrowhead, messageOrigin
	case f.kind == association:
		usual, head = `stroke-width="2" stroke-dasharray="0 5"`, openArrowhead
	case f.isDefault:
		tail = defaultSign
	case f.conditional:
		tail = conditionSign
	}
	if f.kind != sequenceFlow || stroke == "" {
		stroke = usual
	}
	last := len(f.path) - 1
	path := f.path
	if f.kind == sequenceFlow {
		// A thick line would blunt the arrow's tip.
		end := path[last]
		path = append(slices.Clone(path[:last]), end.towards(path[last-1], min(6, end.distance(path[last-1]))))
	}
	c.line(path, stroke)
	if f.arrowAtStart {
		tail = head
	}
	c.lineEnd(tail, f.path[1], f.path[0])
	if f.arrowAtEnd {
		c.lineEnd(head, f.path[last-1], f.path[last])
	}
	if f.message != nil {
		c.icon(envelope, midpoint(f.path), 1, "")
	}
}

func (c *canvas) lineEnd(markup string, from, tip point) {
	if markup != "" {
		c.printf(`<g transform="translate(%v %v) rotate(%v)">%s</g>`, tip.x, tip.y, from.bearing(tip), markup)
	}
}
