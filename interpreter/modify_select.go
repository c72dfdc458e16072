package interpreter

import (
	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/state"
)

// modification is what an api.Modify comes to.
type modification struct {
	instance    *state.Element
	activations []api.Activation
	// terminations has each element once.
	terminations []*state.Element
	isTerminated map[*state.Element]bool
	// byID holds the elements that can be selected, once an id has been asked for.
	byID map[string][]*state.Element
}

func (m *modification) terminate(e *state.Element) {
	if !m.isTerminated[e] {
		m.terminations, m.isTerminated[e] = append(m.terminations, e), true
	}
}

// expand turns selections and moves into elements to terminate and activations.
func (x *run) expand(m *modification, c api.Modify) *Rejection {
	isDone := map[api.Selection]bool{}
	for _, selection := range c.Terminate {
		selected, rejection := x.selected(m, selection)
		if rejection != nil {
			return rejection
		}
		for i := 0; i < len(selected) && !isDone[selection]; i++ {
			m.terminate(selected[i])
		}
		isDone[selection] = true
	}
	for _, move := range c.Move {
		selected, rejection := x.selected(m, move.From)
		for _, e := range selected {
			activation := move.To
			if target := m.instance.Node.Process.Nodes[activation.ElementID]; activation.Ancestor == 0 && target != nil {
				activation.Ancestor = sharedScope(e, target).Key
			}
			m.activations = append(m.activations, activation)
			m.terminate(e)
		}
		// Moves of the same tokens multiply, so this cannot wait until the end. No later one can terminate more than there is.
		if rejection == nil {
			rejection = x.needEntities(len(m.activations) - x.state.Size())
		}
		if rejection != nil {
			return rejection
		}
	}
	return x.needEntities(len(m.activations) - len(m.terminations))
}

func (x *run) needEntities(more int) *Rejection {
	if failure := x.checkEntities(more); failure != nil && more > 0 {
		return reject(api.InvalidArgument, "%s", failure.Message)
	}
	return nil
}

func (x *run) selected(m *modification, selection api.Selection) ([]*state.Element, *Rejection) {
	instance := m.instance
	if selection.Element != 0 {
		if e := x.state.Element(selection.Element); e != nil && e.Entered && e.Instance == instance {
			return []*state.Element{e}, nil
		}
		return nil, reject(api.InvalidArgument, "process instance %d has no active element instance %d", instance.Key, selection.Element)
	}
	if instance.Node.Process.Nodes[selection.ElementID] == nil {
		return nil, reject(api.InvalidArgument, "process %q has no element %q", instance.ID, selection.ElementID)
	}
	if m.byID == nil {
		m.byID = map[string][]*state.Element{}
		for e := range instance.Tree() {
			if e.Instance == instance && e.Entered && !x.doomed(e) && ownsBoundaries(e) {
				m.byID[e.ID] = append(m.byID[e.ID], e)
			}
		}
	}
	return m.byID[selection.ElementID], nil
}
