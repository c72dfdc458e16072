package diagram

import (
	"fmt"
	"maps"
	"strconv"
	"strings"
)

// Mark says what to show on an element. Its fields combine, and each has a badge
// or a kind of line of its own as well as a colour.
type Mark struct {
	// Visited says that a token has passed the node or taken the flow.
	Visited bool
	// Active counts the tokens that are there now.
	Active int
	// Incidents counts the open incidents.
	Incidents   int
	Compensated bool
	Terminated  bool
	// NotCovered says that no scenario reaches the element.
	NotCovered bool
	// Error says that a deployment or a scenario has a fault there.
	Error    bool
	Selected bool
	// Heat, from 0 to 1, deepens a node's colour, and Figure is a short text on its edge.
	Heat   float64
	Figure string
	// Tooltip is plain text.
	Tooltip string
}

// state is one thing that a mark says, and how that looks.
type state struct {
	// name ends the class names bpmn-is-NAME, on the element, and bpmn-NAME, on what has its colour.
	name   string
	colour string
	icon   string
	stroke string
	// words is the state for someone who cannot see it.
	words string
	count int
}

const (
	thick  = `stroke-width="3.5"`
	dashed = `stroke-width="2.5" stroke-dasharray="5 6"`
)

// states returns what m says, the most urgent first.
func (m Mark) states() (states []state) {
	if m.Incidents > 0 {
		words := fmt.Sprintf("%d incidents", m.Incidents)
		if m.Incidents == 1 {
			words = "1 incident"
		}
		states = append(states, state{"incident", faultColour, alertIcon, thick, words, m.Incidents})
	}
	if m.Error {
		states = append(states, state{"error", faultColour, crossIcon, `stroke-width="3.5" stroke-dasharray="9 6"`, "error", 0})
	}
	if m.Active > 0 {
		states = append(states, state{"active", activeColour, tokenIcon, thick, fmt.Sprintf("%d active", m.Active), m.Active})
	}
	if m.Compensated {
		states = append(states, state{"compensated", compensatedColour, undoIcon, thick, "compensated", 0})
	}
	if m.Terminated {
		states = append(states, state{"terminated", terminatedColour, stopIcon, `stroke-width="3" stroke-dasharray="0 6"`, "terminated", 0})
	}
	if m.NotCovered {
		states = append(states, state{"not-covered", notCoveredColour, questionIcon, dashed, "not covered", 0})
	}
	if m.Visited {
		states = append(states, state{"visited", visitedColour, tickIcon, thick, "visited", 0})
	}
	return states
}

// paint makes the state's colour the current one, in a way that Stylesheet can overrule.
func (s state) paint() string { return `class="bpmn-` + s.name + `" color="` + s.colour + `"` }

// surfaced adds to each collapsed subprocess the incidents and errors inside
// it, which would otherwise be out of sight.
func (d *Diagram) surfaced(marks map[string]Mark) map[string]Mark {
	if len(d.planes) == 1 {
		return marks
	}
	hidden := map[string]Mark{}
	for id, m := range marks {
		if m.Incidents <= 0 && !m.Error {
			continue
		}
		for p := d.showing[id]; p != nil && p.parent != nil; p = p.parent {
			sum := hidden[p.ID]
			hidden[p.ID] = Mark{Incidents: sum.Incidents + m.Incidents, Error: sum.Error || m.Error}
		}
	}
	marks = maps.Clone(marks)
	for id, sum := range hidden {
		m := marks[id]
		m.Incidents, m.Error = m.Incidents+sum.Incidents, m.Error || sum.Error
		marks[id] = m
	}
	return marks
}

// highlight washes a shape in the colour of its most urgent state. All but a
// plain visit also get a ring, outside the border that says what the shape is.
func (c *canvas) highlight(f *figure, s state) {
	c.printf(`<g %s>`, s.paint())
	if f.kind != pool && f.kind != lane && f.kind != group && !f.isContainer() {
		c.outline(f, 0, `fill="currentColor" fill-opacity=".13"`)
	}
	if s.name != "visited" {
		c.outline(f, 4.5, `fill="none" stroke="currentColor" `+s.stroke)
	}
	c.put(`</g>`)
}

func (c *canvas) selection(f *figure) {
	c.rect(f.bounds.grow(9), 4, `class="bpmn-selected" color="`+visitedColour+
		`" fill="none" stroke="currentColor" stroke-width="2" stroke-dasharray="4 4"`)
}

const badgeSize = 18

// badges draws a row of badges at a figure's top right corner.
func (c *canvas) badges(f *figure, states []state) {
	// Any other badge implies the visit, and on a flow the line shows it.
	if last := len(states) - 1; last >= 0 && states[last].name == "visited" && (last > 0 || f.kind.isConnection()) {
		states = states[:last]
	}
	total := 0.0
	for _, s := range states {
		total += s.badgeWidth() + 2
	}
	at := point{f.bounds.right() + badgeSize/2 - total, f.bounds.y - 2}
	switch {
	case f.kind.isConnection():
		at = midpoint(f.path)
		at.x -= total / 2
	case f.kind == event:
		at = point{f.bounds.right() - max(9, total-24), f.bounds.y - 1}
	case f.kind == gateway:
		at = point{f.bounds.right() - max(15, total-24), f.bounds.y + 6}
	}
	for _, s := range states {
		c.badge(at, s)
		at.x += s.badgeWidth() + 2
	}
}

func (s state) badgeWidth() float64 {
	if s.count == 0 {
		return badgeSize
	}
	return badgeSize + textWidth(shortCount(s.count), innerFontSize) + 5
}

// badge draws from the middle of the badge's left edge.
func (c *canvas) badge(at point, s state) {
	c.printf(`<g %s>`, s.paint())
	c.rect(box{at.x, at.y - badgeSize/2, s.badgeWidth(), badgeSize}, badgeSize/2, solid)
	c.printf(`<g class="bpmn-on-badge" color="%s">`, paperColour)
	c.icon(s.icon, point{at.x + badgeSize/2, at.y}, 1, `fill="none" stroke="currentColor" stroke-width="2"`)
	if s.count > 0 {
		c.printf(`<text x="%v" y="%v" font-size="%v" font-weight="bold" fill="currentColor">%s</text>`,
			at.x+badgeSize-2, at.y+4.3, innerFontSize, shortCount(s.count))
	}
	c.put(`</g></g>`)
}

// shortCount keeps a badge narrow. The element's title has the exact number.
func shortCount(n int) string {
	switch {
	case n >= 1_000_000:
		return strings.TrimSuffix(fmt.Sprintf("%.1f", float64(n/100_000)/10), ".0") + "M"
	case n >= 10_000:
		return strconv.Itoa(n/1000) + "k"
	}
	return strconv.Itoa(n)
}
