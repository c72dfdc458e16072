package diagram

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/belay-bpmn/belay/internal/xmldoc"
)

// Options says what to draw. The zero value gives a standalone file of the
// whole diagram.
type Options struct {
	// Plane is the ID of the plane to draw; any other value means the first.
	Plane string
	// Marks are by element id. A collapsed subprocess also shows the incidents
	// and errors inside it.
	Marks map[string]Mark
	// PlaneLink returns the address that opens a collapsed subprocess's plane.
	// Without it, a standalone file holds the other planes too, one under another.
	PlaneLink func(id string) string
	// ElementLink returns the address that an element links to, or "" for none.
	ElementLink func(id string) string
	// Inline gives one plane as an svg element for an HTML page, on no background.
	// It has no ids, styles or scripts, so a page can hold several under a strict
	// content security policy. See Stylesheet.
	Inline bool
	// InlineImages keeps the icons of element templates in Inline output. The
	// page's policy must then allow "img-src data:".
	InlineImages bool
}

const (
	// margin leaves room for badges and rings at the edge.
	margin        = 24
	headingHeight = 36
	headingSize   = 15
)

// drawing is one call of SVG.
type drawing struct {
	canvas
	Options
}

// SVG draws the diagram. Each element is a g with the class bpmn-element and a
// data-element-id attribute.
func (d *Diagram) SVG(options Options) []byte {
	var svg bytes.Buffer
	_ = d.WriteSVG(&svg, options) // A Buffer never fails.
	return svg.Bytes()
}

// WriteSVG writes what SVG gives, a few kilobytes at a time.
func (d *Diagram) WriteSVG(to io.Writer, options Options) error {
	w := drawing{canvas{bufio.NewWriter(to)}, options}
	w.Marks = d.surfaced(options.Marks)
	planes := d.chosen(options)
	if len(planes) > 1 {
		w.PlaneLink = anchor
	}
	frames, whole := stack(planes)
	w.begin(whole, planes[0].Name)
	for i, p := range planes {
		if i > 0 {
			w.heading(p, box{whole.x, frames[i].y - headingHeight, whole.w, headingHeight})
		}
		w.plane(p, frames[i])
	}
	w.put("</svg>\n")
	return w.Flush()
}

// chosen returns the plane asked for and, if they cannot be reached otherwise,
// the planes that go with it.
func (d *Diagram) chosen(options Options) []*plane {
	first := max(slices.Index(d.planes, d.byID[options.Plane]), 0)
	end := first + 1
	if !options.Inline && options.PlaneLink == nil {
		all := d.byID[options.Plane] == nil
		for end < len(d.planes) && (all || d.planes[end].depth > d.planes[first].depth) {
			end++
		}
	}
	return d.planes[first:end]
}

// stack gives each plane a frame under the one before. The first keeps the
// file's coordinates.
func stack(planes []*plane) (frames []box, whole box) {
	for i, p := range planes {
		frame := p.bounds.grow(margin)
		if i == 0 {
			whole = frame
		} else {
			frame.x, frame.y = whole.x, whole.bottom()+headingHeight
			frame.w = max(frame.w, textWidth(p.trail(), headingSize)+2*margin)
		}
		frames, whole = append(frames, frame), whole.union(frame)
	}
	return frames, whole
}

func anchor(planeID string) string { return "#plane-" + url.PathEscape(planeID) }

func (w *drawing) begin(view box, name string) {
	if !w.Inline {
		w.put(`<?xml version="1.0" encoding="UTF-8"?>` + "\n")
	}
	w.printf(`<svg xmlns="http://www.w3.org/2000/svg" class="bpmn-diagram" role="group" aria-label="%s" `+
		`width="%v" height="%v" viewBox="%v %v %v %v" color="%s" fill="%s" `+
		`font-family="Arial, Helvetica, 'Liberation Sans', sans-serif" stroke-linecap="round" stroke-linejoin="round">`+"\n",
		escaped(name), view.w, view.h, view.x, view.y, view.w, view.h, inkColour, paperColour)
	if !w.Inline {
		w.printf(`<title>%s</title>`, escaped(name))
		w.rect(view, 0, "")
	}
}

// trail names a plane and the one that it is in.
func (p *plane) trail() string {
	name := p.Name
	if p.parent != nil {
		name = p.parent.Name + " › " + name
	}
	return strings.Join(strings.Fields(name), " ")
}

// heading separates a plane from the one above, and links back to its parent.
func (w *drawing) heading(p *plane, b box) {
	w.printf(`<path d="M%v %vh%v" stroke="currentColor" stroke-opacity=".3"/>`, b.x, b.y, b.w)
	back := ""
	if p.parent != nil {
		back = anchor(p.Parent)
	}
	w.linked(back, p.trail(), func() {
		w.text(label{lines: []string{p.trail()}, size: headingSize, at: point{b.x + margin, b.y + 14}, flushLeft: true})
	})
}

func (w *drawing) plane(p *plane, frame box) {
	w.printf(`<g data-plane-id="%s"`, escaped(p.ID))
	w.printf(` transform="translate(%v %v)">`+"\n", frame.x+margin-p.bounds.x, frame.y+margin-p.bounds.y)
	if !w.Inline {
		// Links lead to this corner, so that the heading comes into view too.
		corner := box{p.bounds.x - margin, p.bounds.y - margin - headingHeight, 1, 1}
		w.rect(corner, 0, `fill="none" id="plane-`+escaped(p.ID)+`"`)
	}
	// Flows often share a stretch, where the one that was taken has to show.
	for _, onTop := range []bool{false, true} {
		for _, f := range p.figures {
			if onTop == (f.kind.isConnection() && w.Marks[f.id].Visited) {
				w.element(f)
			}
		}
	}
	// Badges come last so that no neighbour covers them.
	w.put(`<g class="bpmn-badges" pointer-events="none" aria-hidden="true">`)
	for _, f := range p.figures {
		w.caption(f, w.Marks[f.id].Figure)
		w.badges(f, w.Marks[f.id].states())
	}
	w.put("</g>\n")
	for _, f := range p.figures {
		if f.opens != nil && w.PlaneLink != nil {
			w.openButton(f)
		}
	}
	w.put("</g>\n")
}

func (w *drawing) element(f *figure) {
	mark := w.Marks[f.id]
	states := mark.states()
	title, address := describe(f, states), ""
	if w.ElementLink != nil && f.id != "" {
		address = w.ElementLink(f.id)
	}
	w.linked(address, title, func() {
		w.printf(`<g class="%s" data-element-id="%s">`, classes(f, mark, states), escaped(f.id))
		if len(states) > 0 || mark.Tooltip != "" {
			w.printf(`<title>%s</title>`, escaped(strings.TrimSpace(title+"\n"+mark.Tooltip)))
		}
		w.figure(f, states, address != "" || mark.Tooltip != "")
		w.warm(f, mark.Heat)
		if len(f.label.lines) > 0 {
			w.inColour(f.textColour, func() { w.text(f.label) })
		}
		if mark.Selected {
			w.selection(f)
		}
		w.put(`</g>`)
	})
	w.put("\n")
}

func (w *drawing) figure(f *figure, states []state, pointable bool) {
	if f.kind.isConnection() && pointable {
		w.line(f.path, `stroke="none" stroke-width="14" pointer-events="stroke"`)
	}
	if f.kind.isConnection() && len(states) > 0 {
		w.printf(`<g %s stroke="currentColor">`, states[0].paint())
		w.connection(f, states[0].stroke)
		w.put(`</g>`)
		return
	}
	w.inColour(f.stroke, func() {
		w.put(`<g stroke="currentColor">`)
		if f.kind.isConnection() {
			w.connection(f, "")
		} else {
			w.shape(f, !w.Inline || w.InlineImages)
		}
		w.put(`</g>`)
	})
	if len(states) > 0 {
		w.highlight(f, states[0])
	}
}

func (w *drawing) openButton(f *figure) {
	name := "Open " + f.opens.Name
	w.linked(w.PlaneLink(f.opens.ID), name, func() {
		w.printf(`<g data-opens-plane="%s"><title>%s</title>`, escaped(f.opens.ID), escaped(name))
		w.badge(point{f.bounds.right() - badgeSize/2, f.bounds.bottom()}, state{name: "open", colour: visitedColour, icon: openIcon})
		w.put(`</g>`)
	})
}

func classes(f *figure, mark Mark, states []state) string {
	names := "bpmn-element bpmn-" + f.tag
	for _, s := range states {
		names += " bpmn-is-" + s.name
	}
	if mark.Selected {
		names += " bpmn-is-selected"
	}
	return names
}

// describe puts an element and its states in words, such as
// "Charge card (service task): 1 incident".
func describe(f *figure, states []state) string {
	var text strings.Builder
	text.WriteString(cmp.Or(strings.Join(strings.Fields(f.name), " "), f.id) + " (" + xmldoc.InWords(f.tag) + ")")
	separator := ": "
	for _, s := range states {
		text.WriteString(separator + s.words)
		separator = ", "
	}
	return text.String()
}
