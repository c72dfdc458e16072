package diagram

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/beevik/etree"

	"github.com/belay-bpmn/belay/internal/xmldoc"
)

// file wraps the contents of the process "p", and of its plane if there are any.
func file(process string, plane ...string) []byte {
	layout := ""
	if len(plane) > 0 {
		layout = picture("p", plane...)
	}
	return definitions(`<process id="p" name="Main">` + process + `</process>` + layout)
}

func definitions(contents string) []byte {
	return []byte(`<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL"
		xmlns:b="http://www.omg.org/spec/BPMN/20100524/DI" xmlns:dc="http://www.omg.org/spec/DD/20100524/DC"
		xmlns:di="http://www.omg.org/spec/DD/20100524/DI" xmlns:zeebe="http://camunda.org/schema/zeebe/1.0"
		xmlns:bioc="` + bpmnIOColours + `" xmlns:color="` + standardColours + `">` + contents + `</definitions>`)
}

func picture(id string, items ...string) string {
	return `<b:BPMNDiagram><b:BPMNPlane bpmnElement="` + id + `">` + strings.Join(items, "") + `</b:BPMNPlane></b:BPMNDiagram>`
}

func shape(id string, b box, attributes string) string {
	return fmt.Sprintf(`<b:BPMNShape bpmnElement="%s" %s><dc:Bounds x="%v" y="%v" width="%v" height="%v"/></b:BPMNShape>`,
		id, attributes, b.x, b.y, b.w, b.h)
}

func edge(id string) string {
	return `<b:BPMNEdge bpmnElement="` + id + `"><di:waypoint x="0" y="0"/><di:waypoint x="90" y="0"/></b:BPMNEdge>`
}

// flows joins the ids in turn.
func flows(ids ...string) (xml string) {
	for i, to := range ids[1:] {
		xml += fmt.Sprintf(`<sequenceFlow id="%[1]s_%[2]s" sourceRef="%[1]s" targetRef="%[2]s"/>`, ids[i], to)
	}
	return xml
}

var taskBox = box{100, 100, 100, 80}

func read(t testing.TB, data []byte) *Diagram {
	t.Helper()
	d, err := Read("test.bpmn", data)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// parse fails the test unless svg is well formed.
func parse(t testing.TB, svg []byte) *etree.Document {
	t.Helper()
	document := etree.NewDocument()
	document.ReadSettings = etree.ReadSettings{ValidateInput: true, PreserveDuplicateAttrs: true}
	if err := document.ReadFromBytes(bytes.TrimSpace(svg)); err != nil {
		t.Fatalf("the SVG is not well formed: %v", err)
	}
	// Go's parser allows an attribute twice, but a browser's does not.
	xmldoc.Walk(document.Root(), func(e *etree.Element) bool {
		for i, a := range e.Attr {
			if e.SelectAttr(a.Key) != &e.Attr[i] {
				t.Fatalf("a %s has %s twice", e.Tag, a.Key)
			}
		}
		return true
	})
	for _, number := range []string{`"NaN`, " NaN", "+Inf", "-Inf", "%!v"} {
		if bytes.Contains(svg, []byte(number)) {
			t.Fatalf("the SVG contains %s", number)
		}
	}
	return document
}

// drawnIDs lists the elements in the order in which they are painted.
func drawnIDs(t testing.TB, svg []byte) (ids []string) {
	t.Helper()
	xmldoc.Walk(parse(t, svg).Root(), func(e *etree.Element) bool {
		if id := e.SelectAttr("data-element-id"); id != nil {
			ids = append(ids, id.Value)
		}
		return true
	})
	return ids
}

func figureOf(t testing.TB, d *Diagram, id string) *figure {
	t.Helper()
	if p := d.showing[id]; p != nil {
		for _, f := range p.figures {
			if f.id == id {
				return f
			}
		}
	}
	t.Fatalf("%s is not drawn", id)
	return nil
}

func wantContains(t testing.TB, svg []byte, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !bytes.Contains(svg, []byte(part)) {
			t.Errorf("%s is missing from\n%s", part, svg)
		}
	}
}

func wantLacks(t testing.TB, svg []byte, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if bytes.Contains(svg, []byte(part)) {
			t.Errorf("%s is in\n%s", part, svg)
		}
	}
}

func modelOf(t testing.TB, data []byte) *model {
	t.Helper()
	document, err := xmldoc.Parse(data)
	if err != nil {
		t.Fatal(err)
	}
	return readModel(document.Root)
}
