package interpreter

import (
	"slices"

	"github.com/belay-bpmn/belay/bpmn"
)

// AutomaticMapping adds to what a person has chosen each element that has the same id in both processes.
// It leaves out a choice of "", and one for an element that the source lacks.
func AutomaticMapping(source, target *bpmn.Process, chosen map[string]string) map[string]string {
	mapping, isTaken := make(map[string]string, len(source.Nodes)), map[string]bool{}
	for from, to := range chosen {
		if to != "" && (source.Nodes[from] != nil || source.Flows[from] != nil) {
			mapping[from], isTaken[to] = to, true
		}
	}
	var events []*bpmn.Node
	for id, from := range source.Nodes {
		if _, isChosen := chosen[id]; isChosen || target.Nodes[id] == nil {
			continue
		}
		if hostOf(from) == nil {
			mapping[id] = id
		} else {
			events = append(events, from)
		}
	}
	// An event that has changed its type or its host is another event, which starts afresh.
	for _, from := range events {
		to := target.Nodes[from.ID]
		before, after := hostOf(from), hostOf(to)
		staysWithHost := after != nil && (mapping[before.ID] == after.ID || before == source.Root && after == target.Root)
		if staysWithHost && AreAlike(from, to) && !isTaken[to.ID] {
			mapping[from.ID] = to.ID
		}
	}
	return mapping
}

// AreAlike reports whether two nodes are of a kind, as an element and its place in a migration must be.
func AreAlike(a, b *bpmn.Node) bool { return a.Kind == b.Kind && a.Event.Type == b.Event.Type }

// IsWaitedFor reports whether a node is an event that another element subscribes to, so that it matters whether it is mapped.
func IsWaitedFor(node *bpmn.Node) bool {
	return hostOf(node) != nil && slices.Contains([]bpmn.EventType{bpmn.TimerEvent, bpmn.MessageEvent, bpmn.SignalEvent, bpmn.ConditionalEvent}, node.Event.Type)
}

// hostOf is the element that waits for an event, or that a handler undoes. It is nil for any other node.
func hostOf(node *bpmn.Node) *bpmn.Node {
	switch {
	case node.AttachedTo != nil:
		return node.AttachedTo
	case node.Kind == bpmn.EventSubprocess && node.ForCompensation:
		return node.Parent
	case node.Kind == bpmn.StartEvent && node.Parent.Kind == bpmn.EventSubprocess:
		return node.Parent.Parent
	}
	return gatewayBefore(node)
}
