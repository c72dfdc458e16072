package diagram

import (
	"bufio"
	"encoding/xml"
	"fmt"
	"math"
	"strings"
)

// canvas collects SVG. Whatever comes from a file or a caller must pass through
// escaped on its way in.
type canvas struct{ *bufio.Writer }

// put leaves an error to Flush, which reports the first.
func (c *canvas) put(text string) { _, _ = c.WriteString(text) }

// printf rounds numbers, so that they stay short. Format them with %v.
func (c *canvas) printf(format string, args ...any) {
	for i, arg := range args {
		if number, ok := arg.(float64); ok {
			args[i] = math.Round(number*100) / 100
		}
	}
	fmt.Fprintf(c, format, args...)
}

// escaped makes text safe as content and as a quoted attribute, in XML and HTML.
func escaped(text string) string {
	var out strings.Builder
	_ = xml.EscapeText(&out, []byte(text)) // A Builder never fails.
	return out.String()
}

func (c *canvas) rect(b box, radius float64, attributes string) {
	c.printf(`<rect x="%v" y="%v" width="%v" height="%v" rx="%v" %s/>`, b.x, b.y, b.w, b.h, radius, attributes)
}

func (c *canvas) circle(centre point, radius float64, attributes string) {
	c.printf(`<circle cx="%v" cy="%v" r="%v" %s/>`, centre.x, centre.y, max(radius, 0), attributes)
}

// icon draws markup that was designed around the origin.
func (c *canvas) icon(markup string, at point, scale float64, attributes string) {
	if markup != "" {
		c.printf(`<g transform="translate(%v %v) scale(%v)" %s>%s</g>`, at.x, at.y, scale, attributes, markup)
	}
}

// cornerRadius rounds the bends of a connection.
const cornerRadius = 5

func (c *canvas) line(path []point, attributes string) {
	c.printf(`<path d="M%v %v`, path[0].x, path[0].y)
	for i := 1; i < len(path)-1; i++ {
		bend := path[i]
		radius := min(cornerRadius, bend.distance(path[i-1])/2, bend.distance(path[i+1])/2)
		in, out := bend.towards(path[i-1], radius), bend.towards(path[i+1], radius)
		c.printf(`L%v %vQ%v %v %v %v`, in.x, in.y, bend.x, bend.y, out.x, out.y)
	}
	last := path[len(path)-1]
	c.printf(`L%v %v" fill="none" %s/>`, last.x, last.y, attributes)
}

func (c *canvas) text(l label) {
	c.printf(`<text font-size="%v" fill="currentColor"`, l.size)
	if !l.flushLeft {
		c.put(` text-anchor="middle"`)
	}
	if l.upright {
		c.printf(` transform="rotate(-90 %v %v)"`, l.at.x, l.at.y)
	}
	c.put(">")
	for i, line := range l.lines {
		baseline := l.at.y + (float64(i)+0.75)*l.size*lineSpacing
		c.printf(`<tspan x="%v" y="%v">%s</tspan>`, l.at.x, baseline, escaped(line))
	}
	c.put(`</text>`)
}

// inColour draws in an author's colour, if there is one. The inner group is
// where Stylesheet lightens that colour for a dark page.
func (c *canvas) inColour(colour string, draw func()) {
	if colour == "" {
		draw()
		return
	}
	c.printf(`<g color="%s"><g class="bpmn-coloured">`, escaped(colour))
	draw()
	c.put(`</g></g>`)
}

// linked draws inside a link, if there is an address.
func (c *canvas) linked(address, name string, draw func()) {
	if address == "" {
		draw()
		return
	}
	c.printf(`<a href="%s" aria-label="%s">`, escaped(address), escaped(name))
	draw()
	c.put(`</a>`)
}
