package search

import (
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/state"
)

// ElementType is the type that searches show for an element with a role at a node.
func ElementType(node *bpmn.Node, role state.Role) string {
	switch role {
	case state.Body:
		return "MULTI_INSTANCE_BODY"
	case state.AdHocFlow:
		return "AD_HOC_SUB_PROCESS_INNER_INSTANCE"
	case state.Undoer:
		return string(bpmn.Subprocess)
	}
	return node.Kind.APIName()
}

// ElementState is the state that searches show for an element.
func ElementState(e *state.Element) string { return elementStates[stateOf(e)] }
