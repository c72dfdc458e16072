package interpreter

import (
	"fmt"
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/state"
)

func (x *run) onModify(c api.Modify) *Rejection {
	instance, rejection := x.liveInstance(c.Instance)
	if rejection != nil {
		return rejection
	}
	if instance.Phase != state.Waiting || x.state.Root().Process.Undoing {
		return reject(api.InvalidState, "process instance %d is starting or ending, and cannot be modified now", c.Instance)
	}
	m := modification{instance: instance, activations: slices.Clone(c.Activate), isTerminated: map[*state.Element]bool{}}
	if rejection := x.expand(&m, c); rejection != nil {
		return rejection
	}
	var added state.Variables
	for _, activation := range m.activations {
		if rejection := x.checkActivation(instance, activation, m.isTerminated); rejection != nil {
			return rejection
		}
		for _, scoped := range activation.Variables {
			added = append(added, scoped.Variables...)
		}
	}
	if rejection := x.needRoomForNew(added); rejection != nil {
		return rejection
	}
	x.note(instance, &state.Note{Action: api.ActionModify, Actor: x.actor(c.Actor),
		Reason: fmt.Sprintf("%d activated, %d terminated", len(m.activations), len(m.terminations))})
	for _, activation := range m.activations {
		x.activateAt(instance, activation)
	}
	for _, e := range m.terminations {
		if !e.Going() || isOusted(e) {
			continue
		}
		x.closeIncident(e)
		// Like a failed token, this one takes its scope with it if it is the last.
		e.Failed, x.state.Root().Process.Cause = true, nil
		x.touch(x.state.Root())
		x.terminate(e)
	}
	return nil
}

func contains(scope, node *bpmn.Node) bool {
	for node = node.Parent; node != nil && node != scope; {
		node = node.Parent
	}
	return node != nil
}

func sharedScope(e *state.Element, target *bpmn.Node) *state.Element {
	for scope := e.FlowScope(); scope != nil; scope = scope.FlowScope() {
		if scope.Role != state.Body && contains(scope.Node, target) {
			return scope
		}
	}
	return e.Instance
}

// scopesAround lists the scopes between ancestor and the element with this id, outermost first.
func scopesAround(ancestor *bpmn.Node, id string) ([]*bpmn.Node, *Rejection) {
	node := ancestor.Process.Nodes[id]
	switch {
	case node == nil:
		return nil, reject(api.InvalidArgument, "cannot start at %q: process %q has no such element", id, ancestor.Process.ID)
	case !contains(ancestor, node):
		return nil, reject(api.InvalidArgument, "cannot start at %q: it is not inside %q", id, ancestor.ID)
	case node.Kind == bpmn.StartEvent || node.Kind == bpmn.BoundaryEvent:
		return nil, reject(api.InvalidArgument, "cannot start at %q: start events and boundary events are only triggered", id)
	case gatewayBefore(node) != nil:
		return nil, reject(api.InvalidArgument, "cannot start at %q: start at its event-based gateway", id)
	}
	var scopes []*bpmn.Node
	for scope := node.Parent; scope != ancestor; scope = scope.Parent {
		scopes = append(scopes, scope)
	}
	slices.Reverse(scopes)
	return scopes, nil
}

// TakesTokens reports whether a modification can start a token at a node, given the scopes that it needs.
func TakesTokens(node *bpmn.Node) bool {
	_, rejection := scopesAround(node.Process.Root, node.ID)
	return rejection == nil
}

// gatewayBefore is the event-based gateway that waits for a node's event, or nil.
func gatewayBefore(node *bpmn.Node) *bpmn.Node {
	for _, flow := range node.Incoming {
		if flow.Source.Kind == bpmn.EventBasedGateway {
			return flow.Source
		}
	}
	return nil
}

// scopesToCreate is scopesAround for an ancestor that has none of them yet.
func scopesToCreate(ancestor *bpmn.Node, id string) ([]*bpmn.Node, *Rejection) {
	scopes, rejection := scopesAround(ancestor, id)
	for _, scope := range scopes {
		if scope.Loop != nil {
			return nil, reject(api.InvalidArgument, "cannot start at %q: that would add an iteration to %q; name an existing one as the ancestor", id, scope.ID)
		}
	}
	return scopes, rejection
}

// deepestScope finds the innermost scope instance that already exists around an activation.
func (x *run) deepestScope(instance *state.Element, a api.Activation) (*state.Element, *Rejection) {
	if a.Ancestor > 0 {
		scope := x.state.Element(a.Ancestor)
		if scope == nil || scope.Instance != instance || scope.Role == state.Body || scope.Phase != state.Waiting {
			return nil, reject(api.InvalidArgument, "cannot start at %q: process instance %d has no active scope %d", a.ElementID, instance.Key, a.Ancestor)
		}
		if scope.Definition != instance.Definition {
			return nil, reject(api.InvalidArgument, "cannot start at %q: scope %d is a compensation handler of an earlier version", a.ElementID, a.Ancestor)
		}
		return scope, nil
	}
	nodes, rejection := scopesAround(instance.Node, a.ElementID)
	scope := instance
	for _, node := range nodes {
		found := activeInstancesOf(scope, node)
		if len(found) > 1 {
			return nil, reject(api.InvalidArgument, "cannot start at %q: %q is active more than once; name one as the ancestor", a.ElementID, node.ID)
		}
		if len(found) == 0 {
			break
		}
		scope = found[0]
	}
	return scope, rejection
}

func activeInstancesOf(scope *state.Element, node *bpmn.Node) []*state.Element {
	var found []*state.Element
	for child := range scope.Children() {
		switch {
		case child.Phase == state.Held || child.Phase > state.Waiting:
		case child.Role == state.AdHocFlow || child.Role == state.Body && child.Node == node:
			found = append(found, activeInstancesOf(child, node)...)
		case child.Node == node:
			found = append(found, child)
		}
	}
	return found
}

func (x *run) checkActivation(instance *state.Element, a api.Activation, isTerminated map[*state.Element]bool) *Rejection {
	scope, rejection := x.deepestScope(instance, a)
	if rejection != nil {
		return rejection
	}
	if _, rejection := scopesToCreate(scope.Node, a.ElementID); rejection != nil {
		return rejection
	}
	for around := scope; around != nil; around = around.FlowScope() {
		if around.Successor != 0 || x.doomed(around) || isTerminated[around] {
			return reject(api.InvalidArgument, "cannot start at %q: its scope %q is being terminated", a.ElementID, around.ID)
		}
	}
	node := instance.Node.Process.Nodes[a.ElementID]
	for _, scoped := range a.Variables {
		holder := node.Process.Nodes[scoped.ScopeID]
		if scoped.ScopeID != "" && holder != node && (holder == nil || !contains(holder, node)) {
			return reject(api.InvalidArgument, "cannot set variables on %q: it is neither %q nor a scope around it", scoped.ScopeID, node.ID)
		}
	}
	return nil
}

// activateAt starts a token at an element that has been checked.
func (x *run) activateAt(instance *state.Element, a api.Activation) {
	e, rejection := x.deepestScope(instance, a)
	if rejection != nil {
		e = instance // an earlier activation of the same command has added a second scope
	}
	missing, _ := scopesAround(e.Node, a.ElementID)
	node := instance.Node.Process.Nodes[a.ElementID]
	for _, next := range append(missing, node) {
		if e.Node.Kind == bpmn.AdHocSubprocess && e.Role != state.AdHocFlow && next.Kind != bpmn.EventSubprocess {
			e = x.newAdHocFlow(e)
		}
		e = x.newElement(e, next)
		if next != node {
			e.Phase, e.Fulfilled = state.Opening, true
		}
		x.enter(e)
	}
	for _, scoped := range a.Variables {
		holder := e
		for (holder.ID != scoped.ScopeID || holder.Role == state.AdHocFlow) && holder.Process == nil {
			holder = holder.Scope
		}
		x.setLocals(holder, scoped.Variables)
	}
}
