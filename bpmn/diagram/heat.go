package diagram

import "fmt"

const heatPaint = `class="bpmn-heat" color="` + heatColour + `"`

// warm washes a shape by its heat. One that holds others is left, as it would colour them too.
func (c *canvas) warm(f *figure, heat float64) {
	if heat > 0 && !f.kind.isConnection() && f.kind != pool && f.kind != lane && f.kind != group && !f.isContainer() {
		c.outline(f, 0, fmt.Sprintf(`%s fill="currentColor" fill-opacity="%.2f"`, heatPaint, .08+.47*min(heat, 1)))
	}
}

// caption writes a mark's figure across an edge of a shape, away from its label.
func (c *canvas) caption(f *figure, text string) {
	if text == "" || f.kind.isConnection() {
		return
	}
	width, at := textWidth(text, innerFontSize)*1.1+14, point{f.bounds.x + f.bounds.w/2, f.bounds.y - 3}
	switch isSmall := f.kind == event || f.kind == gateway; {
	case isSmall && len(f.label.lines) > 0 && f.label.at.y < f.bounds.y:
		at.y = f.bounds.bottom() + 8
	case isSmall:
		at.y -= 5
	case f.isContainer():
		at.x = f.bounds.right() - width/2 - 12
	}
	c.printf(`<g %s stroke="currentColor">`, heatPaint)
	c.rect(box{at.x - width/2, at.y - badgeSize/2, width, badgeSize}, badgeSize/2, `stroke-width="1.5"`)
	c.printf(`</g><text x="%v" y="%v" text-anchor="middle" font-size="%v" font-weight="bold" fill="currentColor">%s</text>`, at.x, at.y+4.3, innerFontSize, escaped(text))
}
