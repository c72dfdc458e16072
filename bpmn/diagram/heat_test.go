package diagram

import "testing"

func TestHeatColoursANodeAndItsFigureStaysText(t *testing.T) {
	d := read(t, file(`<task id="hot"/><task id="mild"/><task id="cold"/>`))
	svg := d.SVG(Options{Marks: map[string]Mark{"hot": {Heat: 7, Figure: "<1 s"}, "mild": {Heat: .5}}})
	parse(t, svg)
	wantContains(t, svg, `fill-opacity="0.55"`, `fill-opacity="0.32"`, "&lt;1 s</text>")
	wantLacks(t, d.SVG(Options{}), "bpmn-heat")
}
