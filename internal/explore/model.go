package explore

import (
	"slices"
	"strings"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/interpreter"
)

// model is what can be read off the diagrams without running them. It only
// proposes moves and values, and tells which of them cannot matter. What a move
// does is for the interpreter to say.
type model struct {
	*catalog
	process *bpmn.Process
	// nodes has those of the process, and of all that it may call.
	nodes   []*bpmn.Node
	sites   map[*expressions.Expression]*site
	sitesAt map[*bpmn.Node][]*site

	// variables has a field for each variable that matters, and steering names those that decide where tokens go.
	variables *expressions.Shape
	steering  map[string]bool
	// written has the variables that the diagram sets, and computed those of them that are no mere copies.
	written, computed map[string]bool
	// undoes says that there is anything to compensate.
	undoes bool

	examples map[string][][]byte
	outlooks map[outlookKey]*outlook
	// repeated has the nodes to which an event leads that can fire again and again, and aside those to which nothing else does.
	repeated, aside map[*bpmn.Node]bool
}

func newModel(c *catalog, process *bpmn.Process) *model {
	m := &model{
		catalog: c, process: process, nodes: slices.Collect(process.All()),
		sites: map[*expressions.Expression]*site{}, sitesAt: map[*bpmn.Node][]*site{},
		variables: expressions.ShapeOf(), steering: map[string]bool{}, computed: map[string]bool{},
		written:  map[string]bool{"loopCounter": true, "caughtError": true},
		examples: map[string][][]byte{}, outlooks: map[outlookKey]*outlook{}, repeated: map[*bpmn.Node]bool{}, aside: map[*bpmn.Node]bool{},
	}
	for i := 0; i < len(m.nodes); i++ {
		for _, root := range m.callees(m.nodes[i]) {
			if !slices.Contains(m.nodes, root) {
				m.nodes = slices.AppendSeq(m.nodes, root.Process.All())
			}
		}
	}
	return m
}

// study fills in the rest of a model.
func (m *model) study() {
	for _, node := range m.nodes {
		m.sitesAt[node], m.undoes = m.sitesOf(node), m.undoes || node.Handler != nil
		for _, s := range m.sitesAt[node] {
			m.sites[s.expression] = s
			if source, isCopy := s.expression.RootName(); s.target != nil && source != s.target[0] {
				m.written[s.target[0]], m.computed[s.target[0]] = true, m.computed[s.target[0]] || !isCopy
			}
		}
		if node.Loop != nil {
			m.written[node.Loop.InputElement] = true
		}
	}
	m.findDemands()
	m.findRepetition()
}

func (m *model) callees(node *bpmn.Node) (roots []*bpmn.Node) {
	if node.Call == nil {
		return nil
	}
	id, isStatic := node.Call.ProcessID.Literal()
	for _, definition := range m.definitions {
		if !isStatic || definition.Process.ID == id {
			roots = append(roots, definition.Process.Root)
		}
	}
	return roots
}

// valuesOf gives the JSON of the values to try for a variable.
func (m *model) valuesOf(name string) [][]byte {
	if m.examples[name] == nil {
		examples := m.variables.Find(name).Examples()
		if !m.steering[name] {
			examples = examples[:1]
		}
		for _, example := range examples {
			json, _ := expressions.ToJSON(example) // a shape holds only what JSON can
			m.examples[name] = append(m.examples[name], json)
		}
	}
	return m.examples[name]
}

func throws(node *bpmn.Node) bool { return node.Kind == bpmn.ThrowEvent || node.Kind == bpmn.EndEvent }

// repeats reports whether an event can fire again and again beside the work that it watches.
func repeats(event *bpmn.Node) bool {
	watches := event.Kind == bpmn.BoundaryEvent || event.Kind == bpmn.StartEvent && event.Parent.Kind == bpmn.EventSubprocess
	return watches && !event.Event.Interrupting && event.Event.Type != bpmn.CompensationEvent
}

func isJoin(node *bpmn.Node) bool {
	return len(node.Incoming) > 1 && (node.Kind == bpmn.ParallelGateway || node.Kind == bpmn.InclusiveGateway)
}

// isStep reports whether a node does work that others see.
func isStep(node *bpmn.Node) bool {
	return node.Kind.IsActivity() || node.Job != nil || throws(node) && node.Event.Type == bpmn.SignalEvent
}

// activatable lists the elements at which a path in an ad-hoc subprocess can begin.
func activatable(adHoc *bpmn.Node) (ids []string) {
	for _, node := range adHoc.Children {
		if interpreter.IsActivatable(node) {
			ids = append(ids, node.ID)
		}
	}
	return ids
}

func label(node *bpmn.Node) string {
	if name := strings.Join(strings.Fields(node.Name), " "); name != "" {
		return name
	}
	return node.ID
}
