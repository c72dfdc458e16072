package explore

import (
	"slices"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/interpreter"
)

// outlook is all that a token at some node may yet do.
type outlook struct {
	nodes map[*bpmn.Node]bool
	// reads and writes have the steering variables. readsOnce has those that are read outside of loops.
	reads, readsOnce, writes map[string]bool

	signals, awaitsSignal bool
	undoes, isUndoable    bool
}

// horizon says how far an outlook goes.
type horizon uint8

const (
	// onward is all that follows a node in its scope, with what lies inside those nodes.
	onward horizon = iota
	// within is onward and what lies inside the node itself.
	within
	// toJoin is within, as far as the next joins.
	toJoin
	// around is for a scope with tokens in it: onward, and its event subprocesses.
	around
)

type outlookKey struct {
	*bpmn.Node
	horizon
}

// next lists the nodes to which a token can go from this one, in its scope.
func next(node *bpmn.Node) []*bpmn.Node {
	nodes := slices.Clone(node.Boundaries)
	for _, flow := range node.Outgoing {
		nodes = append(nodes, flow.Target)
	}
	if node.Event.Type == bpmn.LinkEvent && node.Event.Target != nil {
		nodes = append(nodes, node.Event.Target)
	}
	return nodes
}

func (m *model) inside(node *bpmn.Node) []*bpmn.Node {
	return slices.Concat(node.Children, m.callees(node))
}

// reach finds all to which some nodes lead, and themselves. It enters only those that pass.
func (m *model) reach(todo []*bpmn.Node, passes func(*bpmn.Node) bool) map[*bpmn.Node]bool {
	reached := map[*bpmn.Node]bool{}
	for ; len(todo) > 0; todo = todo[1:] {
		if node := todo[0]; !reached[node] && passes(node) {
			reached[node], todo = true, append(append(todo, next(node)...), m.inside(node)...)
		}
	}
	return reached
}

func (m *model) reached(from *bpmn.Node, h horizon) map[*bpmn.Node]bool {
	first := next(from)
	switch h {
	case within, toJoin:
		first = append(first, m.inside(from)...)
	case around:
		first = append(first, from.EventSubprocesses...)
		for _, child := range from.Children {
			if child.ForCompensation {
				first = append(first, child)
			}
		}
	}
	return m.reach(first, func(node *bpmn.Node) bool { return h != toJoin || !isJoin(node) })
}

func (m *model) outlook(from *bpmn.Node, h horizon) *outlook {
	if known := m.outlooks[outlookKey{from, h}]; known != nil {
		return known
	}
	o := &outlook{nodes: m.reached(from, h), reads: map[string]bool{}, readsOnce: map[string]bool{}, writes: map[string]bool{}}
	m.outlooks[outlookKey{from, h}] = o
	if h == onward {
		return o // only its nodes are of use
	}
	m.addTo(o, from)
	for node := range o.nodes {
		m.addTo(o, node)
	}
	return o
}

func (m *model) addTo(o *outlook, node *bpmn.Node) {
	for _, s := range m.sitesAt[node] {
		if !s.steers {
			continue
		}
		for _, name := range s.reads {
			o.reads[name] = true
			if !m.isInLoop(node) {
				o.readsOnce[name] = true
			}
		}
		if s.target != nil {
			o.writes[s.target[0]] = true
		}
	}
	event := node.Event.Type
	o.signals = o.signals || event == bpmn.SignalEvent && throws(node)
	o.awaitsSignal = o.awaitsSignal || event == bpmn.SignalEvent && !throws(node)
	o.undoes = o.undoes || throws(node) && (event == bpmn.CompensationEvent || event == bpmn.CancelEvent) || len(node.Policy.OnFailure) > 0
	o.isUndoable = o.isUndoable || node.Handler != nil
}

func (m *model) isOnCycle(node *bpmn.Node) bool { return m.outlook(node, onward).nodes[node] }

// isInLoop reports whether one instance can pass a node several times.
func (m *model) isInLoop(node *bpmn.Node) bool {
	for ; node != nil; node = node.Parent {
		if node.Loop != nil || node.AdHoc != nil || m.aside[node] || m.isOnCycle(node) {
			return true
		}
	}
	return false
}

func (m *model) findRepetition() {
	all := func(*bpmn.Node) bool { return true }
	var events, starts []*bpmn.Node
	for _, node := range m.nodes {
		switch {
		case !repeats(node):
		case node.Kind == bpmn.StartEvent:
			events = append(events, node.Parent)
		default:
			events = append(events, node)
		}
		if node.Kind == bpmn.StartEvent && !repeats(node) || node.Parent != nil && node.Parent.AdHoc != nil && interpreter.IsActivatable(node) {
			starts = append(starts, node)
		}
	}
	m.repeated = m.reach(events, all)
	ordinary := map[*bpmn.Node]bool{}
	for ; len(starts) > 0; starts = starts[1:] {
		if node := starts[0]; !ordinary[node] && !repeats(node) {
			ordinary[node], starts = true, append(starts, next(node)...)
		}
	}
	for node := range m.repeated {
		m.aside[node] = !ordinary[node]
	}
}

// affects reports whether it can matter to b if a goes first.
func (a *outlook) affects(b *outlook) bool {
	for name := range a.writes {
		if b.reads[name] || b.writes[name] {
			return true
		}
	}
	return a.signals && b.awaitsSignal || a.undoes && b.isUndoable
}
