package diagram

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestReadRefusesWhatIsNotBPMN(t *testing.T) {
	for data, want := range map[string]string{
		"<a>\n<b></a>":                 `order.bpmn:2: cannot be read as XML`,
		"":                             `order.bpmn: cannot be read as XML`,
		`<definitions xmlns="urn:x"/>`: `order.bpmn: is not BPMN 2.0`,
	} {
		if _, err := Read("order.bpmn", []byte(data)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", data, err, want)
		}
	}
}

func TestEncodingAndPrefixesDoNotMatter(t *testing.T) {
	clean := file(`<task id="t" name="Größe"/>`, shape("t", taskBox, ""))
	changed := strings.NewReplacer("<b:", "<x:", "</b:", "</x:", "xmlns:b=", "xmlns:x=", "\n", "\r\n").Replace(string(clean))
	saved, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(changed))
	if err != nil {
		t.Fatal(err)
	}
	if got, want := read(t, saved).SVG(Options{}), read(t, clean).SVG(Options{}); !bytes.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

const nested = `<subProcess id="outer" name="Outer"><subProcess id="inner"><task id="t"/></subProcess></subProcess>`

func TestPlanes(t *testing.T) {
	outer, inner, task := shape("outer", taskBox, ""), shape("inner", taskBox, ""), shape("t", taskBox, "")
	for name, layout := range map[string]string{
		"a plane each":       picture("inner", task) + picture("p", outer) + picture("outer", inner),
		"all on one plane":   picture("p", outer, inner, task),
		"innermost left out": picture("p", outer) + picture("outer", inner) + picture("inner"),
	} {
		t.Run(name, func(t *testing.T) {
			d := read(t, definitions(`<process id="p" name="Main">`+nested+`</process>`+layout))
			want := []Plane{{"p", "Main", ""}, {"outer", "Outer", "p"}, {"inner", "inner", "outer"}}
			if got := d.Planes(); !slices.Equal(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
			for id, want := range map[string]string{"p": "p", "outer": "p", "inner": "outer", "t": "inner", "absent": ""} {
				if got, ok := d.PlaneOf(id); got.ID != want || ok != (want != "") {
					t.Errorf("%s is on %q (%v), want %q", id, got.ID, ok, want)
				}
			}
		})
	}
}

func nestedDiagram(t *testing.T) *Diagram {
	return read(t, file(nested, shape("outer", taskBox, ""), shape("inner", taskBox, ""), shape("t", taskBox, "")))
}

func TestWhichPlanesAreDrawn(t *testing.T) {
	link := func(id string) string { return "?plane=" + id }
	for _, c := range []struct {
		options Options
		want    []string
	}{
		{Options{}, []string{"outer", "inner", "t"}},
		{Options{Plane: "outer"}, []string{"inner", "t"}},
		{Options{PlaneLink: link}, []string{"outer"}},
		{Options{Inline: true, Plane: "inner"}, []string{"t"}},
		{Options{Inline: true, Plane: "absent"}, []string{"outer"}},
	} {
		if got := drawnIDs(t, nestedDiagram(t).SVG(c.options)); !slices.Equal(got, c.want) {
			t.Errorf("%+v: got %v, want %v", c.options, got, c.want)
		}
	}
	wantContains(t, nestedDiagram(t).SVG(Options{Inline: true, PlaneLink: link}), `<a href="?plane=outer" aria-label="Open Outer">`)
}

func TestStandaloneLinksLeadDownAndBack(t *testing.T) {
	document := parse(t, nestedDiagram(t).SVG(Options{}))
	links := document.FindElements("//a")
	if len(links) != 4 {
		t.Fatalf("got %d links, want one into and one out of each subprocess", len(links))
	}
	for _, link := range links {
		id := strings.TrimPrefix(link.SelectAttrValue("href", ""), "#")
		if document.FindElement("//*[@id='"+id+"']") == nil {
			t.Errorf("nothing has the id %q", id)
		}
	}
}

func TestBrokenFilesAreStillDrawn(t *testing.T) {
	for name, c := range map[string]struct {
		data []byte
		want []string
	}{
		"empty":         {definitions(""), nil},
		"duplicate ids": {file(`<task id="t"/><task id="t"/>`), []string{"t", "t"}},
		"dangling references": {
			file(`<boundaryEvent id="e" attachedToRef="gone"/>`+flows("e", "gone"), shape("gone", taskBox, "")), []string{"e"},
		},
		"attached to itself": {file(`<boundaryEvent id="e" attachedToRef="e"/>`), []string{"e"}},
		"bad numbers": {
			file(`<task id="t"/>`, `<b:BPMNShape bpmnElement="t"><dc:Bounds x="NaN" y="1e999" width="-5" height="x"/></b:BPMNShape>`),
			[]string{"t"},
		},
		"planes inside each other": {
			definitions(`<process id="p"><subProcess id="a"/><subProcess id="b"/></process>` +
				picture("a", shape("b", taskBox, "")) + picture("b", shape("a", taskBox, ""))),
			[]string{"a", "b"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			if got := drawnIDs(t, read(t, c.data).SVG(Options{})); !slices.Equal(got, c.want) {
				t.Errorf("got %v, want %v", got, c.want)
			}
		})
	}
}

func TestExamples(t *testing.T) { drawAll(t, "../../fixtures/examples") }

func TestCorpus(t *testing.T) {
	const corpus = "../../../shared/corpus"
	if _, err := os.Stat(corpus); err != nil {
		t.Skipf("the corpus is absent: %v", err)
	}
	drawAll(t, corpus)
}

// drawAll checks that every file under root gives well-formed SVG that shows all its flow nodes.
func drawAll(t *testing.T, root string) {
	count := 0
	err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".bpmn" {
			return err
		}
		count++
		data, err := os.ReadFile(path)
		t.Run(filepath.Base(path), func(t *testing.T) {
			ids := drawnIDs(t, read(t, data).SVG(Options{}))
			for _, e := range modelOf(t, data).elements {
				if e.kind.isFlowNode() && !slices.Contains(ids, e.id) {
					t.Errorf("%s: %s is not drawn", path, e.id)
				}
			}
		})
		return err
	})
	if err != nil || count == 0 {
		t.Fatalf("found %d files: %v", count, err)
	}
	t.Logf("drew %d files", count)
}
