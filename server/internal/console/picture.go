package console

import (
	"cmp"
	"html/template"
	"slices"
	"sync"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/bpmn/diagram"
	"github.com/belay-bpmn/belay/engine"
)

// model is a deployed process, ready to draw.
type model struct {
	*diagram.Diagram
	*bpmn.Process
}

// maxCachedBytes bounds the cached models, by the size of their files.
const maxCachedBytes = 8 << 20

// diagramCache holds models by their definition, which never changes.
type diagramCache struct {
	mutex sync.Mutex
	byKey map[engine.Key]model
	bytes int
	// embedsStartForm holds a bool by each definition's key.
	embedsStartForm sync.Map
}

func (r *request) model(definition engine.Key) (model, error) {
	graph, err := r.engine.Graph(r.ctx, definition)
	if err != nil {
		return model{}, err
	}
	cache := &r.diagrams
	cache.mutex.Lock()
	defer cache.mutex.Unlock()
	m, found := cache.byKey[definition]
	if found {
		return m, nil
	}
	source, err := r.engine.Source(r.ctx, api.ProcessKind, definition)
	if err != nil {
		return m, err
	}
	if m.Diagram, err = diagram.Read(source.FileName, source.Content); err != nil {
		return m, err
	}
	m.Process = graph
	if cache.byKey == nil || cache.bytes > maxCachedBytes {
		cache.byKey, cache.bytes = map[engine.Key]model{}, 0
	}
	cache.byKey[definition], cache.bytes = m, cache.bytes+len(source.Content)
	return m, nil
}

// Label names an element as the diagram does.
func (m model) Label(id string) string {
	if node := m.Nodes[id]; node != nil {
		return nodeName(node)
	}
	return id
}

// within lists an element's id, and those of all that it contains.
func (m model) within(id string) []string {
	ids := []string{id}
	for _, node := range m.Nodes {
		for around := node.Parent; around != nil; around = around.Parent {
			if around.ID == id {
				ids = append(ids, node.ID)
			}
		}
	}
	return ids
}

// picture is one plane of a diagram, with links to the others.
type picture struct {
	ID     string
	SVG    pieces
	Planes []link
	Legend []symbol
}

// symbol explains a kind of mark.
type symbol struct{ Icon, Tone, Text string }

var (
	processLegend  = []symbol{{"play", "active", "Tokens"}, {"bang", "bad", "Incidents"}}
	instanceLegend = slices.Concat([]symbol{{"check", "visited", "Path taken"}}, processLegend, []symbol{{"rewind", "compensated", "Compensated"}, {"stop", "quiet", "Terminated"}})
)

// pane says how a picture is tied to its page's address.
type pane struct {
	// planeParameter names the plane. Without it, the plane is that of the selected element, or else of the one that it is around.
	planeParameter, selected, around string
	// link is where a click on an element leads, if anywhere.
	link func(*bpmn.Node) string
}

// draw shows a page's main picture, in which a click on an element selects it, and a second click undoes that.
func (r *request) draw(m model, marks map[string]diagram.Mark, legend []symbol) picture {
	selected := r.Query("element")
	return r.drawPane(m, marks, legend, pane{planeParameter: "plane", selected: selected, link: func(node *bpmn.Node) string {
		if node.ID == selected {
			return r.Here("element", "")
		}
		return r.Here("element", node.ID)
	}})
}

func (r *request) drawPane(m model, marks map[string]diagram.Mark, legend []symbol, in pane) picture {
	plane, _ := m.PlaneOf(cmp.Or(in.around, m.ID))
	if mark := marks[in.selected]; m.Nodes[in.selected] != nil {
		mark.Selected = true
		marks[in.selected] = mark
		plane, _ = m.PlaneOf(in.selected)
	}
	planes := m.Planes()
	if at := slices.IndexFunc(planes, func(p diagram.Plane) bool { return p.ID == r.Query(in.planeParameter) }); at >= 0 {
		plane = planes[at]
	}
	planeLink := func(id string) string { return r.Here(in.planeParameter, id) }
	p := picture{ID: in.planeParameter + "-" + plane.ID, Legend: legend, SVG: inline(m.Diagram, diagram.Options{
		Plane: plane.ID, Marks: marks, PlaneLink: planeLink,
		ElementLink: func(id string) string {
			if m.Nodes[id] == nil || id == m.ID {
				return ""
			}
			return in.link(m.Nodes[id])
		},
	})}
	for _, other := range planes {
		p.Planes = append(p.Planes, link{other.Name, planeLink(other.ID), other.ID == plane.ID})
	}
	return p
}

// inline trusts package diagram, which escapes all that it takes from a file.
func inline(d *diagram.Diagram, options diagram.Options) (svg pieces) {
	options.Inline, options.InlineImages = true, true
	if d.WriteSVG(&limited{&svg, maxPageBytes / 2}, options) != nil {
		return pieces{`<p class="empty">The diagram is too large to draw.</p>`}
	}
	return svg
}

// pieces is HTML that is never joined, since a large diagram has tens of megabytes; see package chunks.
type pieces []template.HTML

func (p *pieces) Write(html []byte) (int, error) {
	*p = append(*p, template.HTML(html))
	return len(html), nil
}
