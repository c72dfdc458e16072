package diagram

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func overlap(a, b box) bool {
	return a.x < b.right() && b.x < a.right() && a.y < b.bottom() && b.y < a.bottom()
}

func contains(outer, inner box) bool { return outer.union(inner) == outer }

// checkLayout checks that everything is drawn, inside its subprocess and clear
// of its neighbours, and that flows touch their ends.
func checkLayout(t *testing.T, data []byte) *Diagram {
	t.Helper()
	d := read(t, data)
	parse(t, d.SVG(Options{}))
	for _, e := range modelOf(t, data).elements {
		if !e.kind.isFlowNode() && e.kind != sequenceFlow {
			continue
		}
		f := figureOf(t, d, e.id)
		if e.kind == sequenceFlow {
			for id, end := range map[string]point{e.source.id: f.path[0], e.target.id: f.path[len(f.path)-1]} {
				if !contains(figureOf(t, d, id).bounds.grow(0.5), boxAround(end, 0, 0)) {
					t.Errorf("%s does not touch %s", e.id, id)
				}
			}
			continue
		}
		if e.parent.kind == subprocess && !contains(figureOf(t, d, e.parent.id).bounds, f.bounds) {
			t.Errorf("%s is outside %s", e.id, e.parent.id)
		}
		for _, other := range f.plane.figures {
			related := other == f || other.host == f.element || f.host == other.element
			if other.kind.isFlowNode() && other.parent == f.parent && !related && overlap(f.bounds, other.bounds) {
				t.Errorf("%s overlaps %s", e.id, other.id)
			}
		}
	}
	return d
}

func TestExamplesWithoutLayout(t *testing.T) {
	paths, err := filepath.Glob("../../fixtures/examples/*/*.bpmn")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no examples: %v", err)
	}
	layout := regexp.MustCompile(`(?s)<bpmndi:BPMNDiagram.*</bpmndi:BPMNDiagram>`)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			data, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			checkFlowsAvoidNodes(t, checkLayout(t, layout.ReplaceAll(data, nil)).planes[0])
		})
	}
}

func checkFlowsAvoidNodes(t *testing.T, p *plane) {
	for _, flow := range p.figures {
		for i := 1; i < len(flow.path); i++ {
			for _, node := range p.figures {
				if node.kind.isFlowNode() && node.parent == flow.parent && overlap(boxOf(flow.path[i-1:i+1]), node.bounds.grow(-1)) {
					t.Errorf("%s runs through %s", flow.id, node.id)
				}
			}
		}
	}
}

func TestRandomGraphsWithoutLayout(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		var xml strings.Builder
		var ids []string
		for i := range 1 + random.IntN(12) {
			id, tag := fmt.Sprint("n", i), []string{"task", "exclusiveGateway", "startEvent", "subProcess"}[random.IntN(4)]
			ids = append(ids, id)
			fmt.Fprintf(&xml, `<%s id="%s">`, tag, id)
			if tag == "subProcess" {
				fmt.Fprintf(&xml, `<task id="%[1]sa"/><task id="%[1]sb"/>%[2]s`, id, flows(id+"a", id+"b", id+"a"))
			}
			fmt.Fprintf(&xml, `</%s>`, tag)
			if tag == "task" && random.IntN(2) == 0 {
				ids = append(ids, id+"e")
				fmt.Fprintf(&xml, `<boundaryEvent id="%[1]se" attachedToRef="%[1]s"/>`, id)
			}
		}
		for i := range random.IntN(2 * len(ids)) {
			fmt.Fprintf(&xml, `<%s id="f%d" sourceRef="%s" targetRef="%s"/>`,
				[]string{"sequenceFlow", "sequenceFlow", "association"}[random.IntN(3)], i, ids[random.IntN(len(ids))], ids[random.IntN(len(ids))])
		}
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { checkLayout(t, file(xml.String())) })
	}
}

func TestPartialLayoutIsKeptAndCompleted(t *testing.T) {
	d := checkLayout(t, file(`<task id="a"/><boundaryEvent id="e" attachedToRef="a"/><task id="b"/><task id="c"/>`+
		flows("a", "b", "c", "a", "a")+flows("e", "c"), shape("a", taskBox, "")))
	if got := figureOf(t, d, "a").bounds; got != taskBox || len(d.Planes()) != 1 {
		t.Errorf("the author's task is at %v, and the planes are %v", got, d.Planes())
	}
}

// BenchmarkSize shows whether the time for one element stays the same as a diagram grows.
func BenchmarkSize(b *testing.B) {
	for _, form := range []string{"chain", "fan"} {
		for _, size := range []int{500, 5_000, 50_000} {
			var xml strings.Builder
			for i := range size / 2 {
				from := "t0"
				if form == "chain" {
					from = fmt.Sprint("t", i-1)
				}
				fmt.Fprintf(&xml, `<serviceTask id="t%[1]d" name="Step number %[1]d"/>%[2]s`, i, flows(from, fmt.Sprint("t", i)))
			}
			data := file(xml.String())
			b.Run(fmt.Sprint(form, "/", size), func(b *testing.B) {
				for b.Loop() {
					read(b, data).SVG(Options{})
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*size), "ns/element")
			})
		}
	}
}
