package bpmn

import (
	"iter"
	"slices"
	"strings"
)

// All yields Root and then every node inside it, in document order.
func (p *Process) All() iter.Seq[*Node] {
	return func(yield func(*Node) bool) { p.Root.walk(yield) }
}

// walk reports false once yield has.
func (n *Node) walk(yield func(*Node) bool) bool {
	if !yield(n) {
		return false
	}
	for _, child := range n.Children {
		if !child.walk(yield) {
			return false
		}
	}
	return true
}

// MainProcess is the first of some processes that no other of them calls, or else the first.
func MainProcess(processes []*Process) *Process {
	called := map[string]bool{}
	for _, process := range processes {
		for node := range process.All() {
			if node.Call != nil {
				id, _ := node.Call.ProcessID.Literal()
				called[id] = called[id] || id != process.ID
			}
		}
	}
	return processes[max(0, slices.IndexFunc(processes, func(p *Process) bool { return !called[p.ID] }))]
}

func (n *Node) childrenOf(kind Kind) []*Node {
	return slices.DeleteFunc(slices.Clone(n.Children), func(child *Node) bool { return child.Kind != kind })
}

// HasWork reports whether n does something or waits for something, so that it
// has a result, and can be completed without it.
func (n *Node) HasWork() bool {
	return n.Kind.IsActivity() || n.Kind == CatchEvent || n.Job != nil
}

// embeddedFormPrefix begins the key of a form that is kept in Process.Forms.
const embeddedFormPrefix = "camunda-forms:bpmn:"

// EmbeddedForm gives the JSON of the form with this key, or "" if the diagram does not hold it.
func (p *Process) EmbeddedForm(key string) string {
	if id, embedded := strings.CutPrefix(key, embeddedFormPrefix); embedded {
		return p.Forms[id]
	}
	return ""
}

// CountCatchers is the number of other nodes whose events this one may wait for at once.
func (n *Node) CountCatchers() int {
	if n.Kind == EventBasedGateway {
		return len(n.Outgoing)
	}
	return len(n.Boundaries) + len(n.EventSubprocesses)
}
