package search

import (
	"cmp"
	"slices"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// aspect tells apart the rows of node that may share an id. The numbers are part of stored keys.
type aspect uint64

const (
	asElement aspect = iota
	asFlow
	asBody
	asAdHocFlow
	asUndoer
	aspects = 8
)

// hash is FNV-1a, after a seed. Its results are stored.
func hash[Text string | []byte](seed uint64, text Text) int64 {
	const offset, prime = 14695981039346656037, 1099511628211
	h := (offset ^ seed*0x9E3779B97F4A7C15) * prime
	for i := range len(text) {
		h = (h ^ uint64(text[i])) * prime
	}
	return int64(h)
}

// nodeKey is the key of a row of node. Were two ever equal, the primary key
// would refuse the second deployment. A process's own row has its definition's key.
func nodeKey(definition state.Key, id string, a aspect) int64 {
	return hash(uint64(definition)*aspects+uint64(a), id)
}

func nodeOf(e *state.Element) int64 {
	return nodeAt(state.Place{Definition: e.Definition, ID: e.ID}, e)
}

// viaOf is the node of the flow by which an element's token came, or 0.
func viaOf(e *state.Element) int64 {
	if e.Via == "" {
		return 0
	}
	return nodeKey(e.Definition, e.Via, asFlow)
}

// nodeAt is the node that the element has while it stands at a place.
func nodeAt(at state.Place, e *state.Element) int64 {
	switch {
	case e.Process != nil:
		return int64(at.Definition)
	case e.Role == state.Body:
		return nodeKey(at.Definition, at.ID, asBody)
	case e.Role == state.AdHocFlow:
		return nodeKey(at.Definition, at.ID, asAdHocFlow)
	case e.Role == state.Undoer:
		return nodeKey(at.Definition, at.ID, asUndoer)
	}
	return nodeKey(at.Definition, at.ID, asElement)
}

const flowType = "SEQUENCE_FLOW"

// Nodes is what searches need to know of some processes.
type Nodes []nodeRow

// NodesOf is given processes by their keys.
func NodesOf(processes map[state.Key]*bpmn.Process) (all Nodes) {
	for definition, process := range processes {
		all = appendNodes(all, definition, process)
	}
	// The keys are hashes. In their order, each page of the table is visited once.
	slices.SortFunc(all, func(a, b nodeRow) int { return cmp.Compare(a.key, b.key) })
	return all
}

// Key is that of a row.
func (all Nodes) Key(i int) int64 { return all[i].key }

// AddNodes stores those of new definitions.
func (t Tables) AddNodes(all Nodes) error {
	r, nodes := new(row), &target{table: "belay_node", statement: sqldb.Insert}
	for _, n := range all {
		r.number("key", n.key).key("definition", n.definition).text("id", n.id).text("name", n.name).text("type", n.elementType)
		r.flag("wrapper", n.isWrapper).text("headers", n.headers).orNull().text("form", n.form).orNull().addTo(nodes)
	}
	return nodes.flush(t.conn)
}

type nodeRow struct {
	key                   int64
	definition            state.Key
	id, name, elementType string
	isWrapper             bool
	headers, form         string
}

func appendNodes(all []nodeRow, definition state.Key, process *bpmn.Process) []nodeRow {
	all = slices.Grow(all, len(process.Nodes)+len(process.Flows)+1)
	add := func(key int64, id, name, elementType string, isWrapper bool, headers, form string) {
		all = append(all, nodeRow{key, definition, id, name, elementType, isWrapper, headers, form})
	}
	for _, node := range process.Nodes {
		key, headers, form := nodeKey(definition, node.ID, asElement), headersOf(node), ""
		wrap := func(a aspect, elementType string) {
			add(nodeKey(definition, node.ID, a), node.ID, node.Name, elementType, true, headers, "")
		}
		if node == process.Root {
			key, form = int64(definition), process.StartFormID
			wrap(asUndoer, ElementType(node, state.Undoer))
		}
		if node.Loop != nil {
			wrap(asBody, ElementType(node, state.Body))
		}
		if node.Kind == bpmn.AdHocSubprocess {
			wrap(asAdHocFlow, ElementType(node, state.AdHocFlow))
		}
		add(key, node.ID, node.Name, node.Kind.APIName(), false, headers, form)
	}
	for _, flow := range process.Flows {
		add(nodeKey(definition, flow.ID, asFlow), flow.ID, flow.Name, flowType, false, "", "")
	}
	return all
}

// headersOf is the JSON of a node's static headers, if it has any. Those of its own
// work are under "", and those of a listener under listenerName, with an empty
// job type if that is computed.
func headersOf(node *bpmn.Node) string {
	all := map[string]map[string]string{}
	if node.Job != nil && len(node.Job.Headers) > 0 {
		all[""] = node.Job.Headers
	} else if node.UserTask != nil && len(node.UserTask.Headers) > 0 {
		all[""] = node.UserTask.Headers
	}
	for event, listeners := range node.Listeners {
		for _, listener := range listeners {
			if jobType, _ := listener.Type.Literal(); len(listener.Headers) > 0 {
				all[listenerName(string(event), jobType)] = listener.Headers
			}
		}
	}
	if len(all) == 0 {
		return ""
	}
	return encode(all)
}

func listenerName(event, jobType string) string { return event + " " + jobType }

// HasType tells an element's type where its definition is not at hand.
func (t Tables) HasType(e *state.Element, elementType string) (bool, error) {
	return t.conn.Row(`SELECT key FROM belay_node WHERE key = ? AND type = ?`, sqldb.Args(nodeKey(e.Definition, e.ID, asElement), elementType), new(int64))
}
