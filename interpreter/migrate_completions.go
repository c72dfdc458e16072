package interpreter

import (
	"fmt"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/state"
)

// Completed work moves to the target's handler if the mapping names its activity,
// or the event by which the activity is compensated. The completed subprocesses
// around it move with it, so that a throw which names one of them finds it.
// All other completed work keeps the handler of the version that it ran in.

// completionMove is the checked plan for migrating one completion.
type completionMove struct {
	completion *state.Completion
	to         *bpmn.Node
}

func (c migration) planCompletions(x *run, instance *state.Element, active []elementMove) ([]completionMove, *Rejection) {
	source, completions := instance.Node.Process, completionsIn(x, active)
	targets := map[*bpmn.Node]*bpmn.Node{source.Root: c.target.Process.Root}
	for _, m := range completions {
		from := source.Nodes[m.ID]
		if from == nil || !m.Pending {
			continue
		}
		if reason := c.placeActivity(from, targets); reason != "" {
			return nil, reject(api.InvalidState, "cannot migrate the completed activity %q: %s", m.ID, reason)
		}
	}
	var moves []completionMove
	for _, m := range completions {
		to := targets[source.Nodes[m.ID]]
		if to == nil && !m.Pending {
			to = c.target.Process.Nodes[c.Mapping[m.ID]]
		}
		switch {
		case to == nil:
		case to.Handler != nil || !m.Pending:
			moves = append(moves, completionMove{m, to})
		case to.ID != m.ID:
			// It has to keep its handler, and so its id, by which no throw of the target could name it.
			return nil, reject(api.InvalidState, "cannot migrate the completed subprocess %q: it has a compensation handler, and %q has none", m.ID, to.ID)
		}
	}
	return moves, nil
}

// completionsIn lists the completions inside some active elements, but not those of called processes.
func completionsIn(x *run, active []elementMove) []*state.Completion {
	var found []*state.Completion
	for _, move := range active {
		for todo := x.state.Held(move.element.Key); len(todo) > 0; todo = todo[1:] {
			if m := todo[0]; x.nodeOf(m.Definition, m.ID).Kind != bpmn.ProcessScope {
				found, todo = append(found, m), append(todo, x.state.Held(m.Of)...)
			}
		}
	}
	return found
}

// placeActivity adds the targets of a completed activity and of the scopes around it, or says why it cannot.
func (c migration) placeActivity(activity *bpmn.Node, targets map[*bpmn.Node]*bpmn.Node) string {
	target, reason := c.compensatedAs(activity)
	if target == nil {
		return reason
	}
	for from, to := activity, target; from != nil; from, to = from.Parent, to.Parent {
		named := c.Mapping[from.ID]
		if (from.Parent == nil) != (to.Parent == nil) || targets[from] != nil && targets[from] != to || named != "" && named != to.ID {
			return fmt.Sprintf("it would be undone as %q, which is in another scope or is not what it is mapped to", target.ID)
		}
		targets[from] = to
	}
	return ""
}

// compensatedAs finds the activity whose handler the mapping chooses for a completed one, if it chooses any.
func (c migration) compensatedAs(activity *bpmn.Node) (target *bpmn.Node, reason string) {
	nodes := c.target.Process.Nodes
	for _, from := range compensatedBy(activity) {
		if c.Mapping[from.ID] == "" {
			continue
		}
		if target = activityOf(nodes[c.Mapping[from.ID]]); target == nil {
			return nil, fmt.Sprintf("%q is mapped to %q, which compensates no activity", from.ID, c.Mapping[from.ID])
		}
		return target, ""
	}
	if target = nodes[c.Mapping[activity.ID]]; target != nil && target.Handler != nil {
		return target, ""
	}
	return nil, ""
}

// compensatedBy lists an activity's compensation boundary event, or its compensation event subprocess with its start.
func compensatedBy(activity *bpmn.Node) []*bpmn.Node {
	if handler := activity.Handler; handler != nil && handler.Kind == bpmn.EventSubprocess {
		return []*bpmn.Node{handler, handler.Start}
	}
	for _, event := range activity.Boundaries {
		if event.Event.Type == bpmn.CompensationEvent {
			return []*bpmn.Node{event}
		}
	}
	return nil
}

// activityOf is the reverse of compensatedBy. node may be nil.
func activityOf(node *bpmn.Node) *bpmn.Node {
	switch {
	case node == nil:
	case node.Kind == bpmn.EventSubprocess && node.ForCompensation:
		return node.Parent
	case node.Kind == bpmn.StartEvent && node.Event.Type == bpmn.CompensationEvent:
		return node.Parent.Parent
	case node.Event.Type == bpmn.CompensationEvent:
		return node.AttachedTo
	}
	return nil
}
