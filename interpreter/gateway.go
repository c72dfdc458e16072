package interpreter

import (
	"maps"
	"slices"
	"strings"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/state"
)

// chooseFlows picks the flows by which an element is left.
func (x *run) chooseFlows(e *state.Element) ([]*bpmn.Flow, *state.Failure) {
	node := e.Node
	if node.Kind == bpmn.EventBasedGateway {
		at := slices.IndexFunc(node.Outgoing, func(flow *bpmn.Flow) bool { return flow.Target.ID == e.Trigger })
		return node.Outgoing[at : at+1], nil
	}
	isConditional := func(flow *bpmn.Flow) bool { return flow.Condition != nil }
	if node.Kind == bpmn.ParallelGateway || node.Default == nil && !slices.ContainsFunc(node.Outgoing, isConditional) {
		return node.Outgoing, nil
	}
	viewer := e
	if !node.Kind.IsGateway() {
		viewer = e.Scope // an activity's locals would hide the variables that it has just written
	}
	var chosen []*bpmn.Flow
	anyHeld := false
	for i, flow := range node.Outgoing {
		holds := flow != node.Default
		if holds && flow.Condition != nil {
			var failure *state.Failure
			if holds, failure = x.boolean(viewer, flow.Condition, "the condition"); failure != nil {
				failure.Message = "flow " + quote(flow.ID) + ": " + failure.Message
				return nil, failure
			}
		}
		if holds && node.Kind == bpmn.ExclusiveGateway {
			return node.Outgoing[i : i+1], nil
		}
		if holds {
			chosen = append(chosen, flow)
			// An activity's plain flows are always taken, and do not displace its default flow.
			anyHeld = anyHeld || flow.Condition != nil || node.Kind.IsGateway()
		}
	}
	if !anyHeld && node.Default != nil {
		chosen = append(chosen, node.Default)
	}
	if len(chosen) == 0 {
		return nil, noFlow(viewer, node)
	}
	return chosen, nil
}

func noFlow(viewer *state.Element, node *bpmn.Node) *state.Failure {
	var conditions []*expressions.Expression
	var sources []string
	for _, flow := range node.Outgoing {
		conditions = append(conditions, flow.Condition)
		sources = append(sources, shown(flow.Condition))
	}
	return failed(bpmn.FailureConstraint, api.ConditionError, "expected a true condition or a default flow, but found only false ones: %s%s",
		strings.Join(sources, ", "), valuesRead(viewer, conditions...))
}

// take sends a token along a flow.
func (x *run) take(scope *state.Element, flow *bpmn.Flow) {
	target := flow.Target
	joins := len(target.Incoming) > 1 && (target.Kind == bpmn.ParallelGateway || target.Kind == bpmn.InclusiveGateway)
	if !joins {
		e := x.newElement(scope, target)
		e.Via = flow.ID
		x.enter(e)
		return
	}
	token := &state.Token{Key: x.newKey(), FlowID: flow.ID}
	token.Own(scope)
	x.writer.Record(state.TokenArrived, token)
	if len(scope.Tokens()) >= len(target.Incoming) && len(emptyFlows(scope, target)) == 0 {
		x.fireJoin(scope, target)
	}
}

func emptyFlows(scope *state.Element, join *bpmn.Node) []string {
	var empty []string
	for _, flow := range join.Incoming {
		if len(scope.Tokens()[flow.ID]) == 0 {
			empty = append(empty, flow.ID)
		}
	}
	return empty
}

func hasTokens(scope *state.Element, join *bpmn.Node) bool {
	return slices.ContainsFunc(join.Incoming, func(flow *bpmn.Flow) bool { return len(scope.Tokens()[flow.ID]) > 0 })
}

// fireJoin takes one token from each flow that has one.
func (x *run) fireJoin(scope *state.Element, join *bpmn.Node) {
	x.consumeTokens(scope, join, state.TokenConsumed)
	x.enter(x.newElement(scope, join))
	if first := scope.FirstChild(); first.Stuck && first.Node == join && first.Going() {
		first.Failed = false
		x.terminate(first) // a modification has supplied the missing token
	}
}

func (x *run) consumeTokens(scope *state.Element, join *bpmn.Node, intent state.Intent) {
	for _, flow := range join.Incoming {
		if waiting := scope.Tokens()[flow.ID]; len(waiting) > 0 {
			waiting[0].Gone = true
			x.writer.Record(intent, waiting[0])
		}
	}
}

// fireInclusiveJoins runs whenever a child of the scope ends, so that a join
// also fires when the token that it waited for leaves by another way.
func (x *run) fireInclusiveJoins(scope *state.Element) {
	if len(scope.Tokens()) == 0 {
		return
	}
	for _, join := range scope.Node.InclusiveJoins {
		if hasTokens(scope, join) && !x.expectsToken(scope, join) {
			x.fireJoin(scope, join)
		}
	}
}

// expectsToken reports whether a token in the scope can reach an empty flow into the join.
func (x *run) expectsToken(scope *state.Element, join *bpmn.Node) bool {
	seen := map[*bpmn.Node]bool{join: true}
	defer func() { x.charge(2 * len(seen)) }()
	reaches := func(start *bpmn.Node) bool {
		for todo := []*bpmn.Node{start}; len(todo) > 0; {
			node := todo[len(todo)-1]
			todo = todo[:len(todo)-1]
			if seen[node] {
				continue
			}
			seen[node] = true
			for _, flow := range node.Outgoing {
				if flow.Target == join && len(scope.Tokens()[flow.ID]) == 0 {
					return true
				}
				todo = append(todo, flow.Target)
			}
			todo = append(todo, node.Boundaries...)
			if node.Event.Type == bpmn.LinkEvent && node.Event.Target != nil {
				todo = append(todo, node.Event.Target)
			}
		}
		return false
	}
	for child := range scope.Children() {
		if reaches(child.Node) {
			return true
		}
	}
	for id := range scope.Tokens() {
		if reaches(scope.Node.Process.Flows[id].Target) {
			return true
		}
	}
	return false
}

// reportStuckJoin fails at a join whose scope has tokens but nothing that could move.
func (x *run) reportStuckJoin(scope *state.Element) {
	// An inclusive join only waits for tokens at other joins, so a parallel one is the likelier cause.
	var join *bpmn.Node
	for _, id := range slices.Sorted(maps.Keys(scope.Tokens())) {
		if target := scope.Node.Process.Flows[id].Target; join == nil || join.Kind != bpmn.ParallelGateway && target.Kind == bpmn.ParallelGateway {
			join = target
		}
	}
	e := x.newElement(scope, join)
	e.Phase, e.Stuck = state.Waiting, true
	x.enter(e)
	x.fail(e, failed(bpmn.FailureConstraint, api.ConditionError,
		"the join can never fire: expected a token on each incoming flow, but none can still arrive on %s",
		strings.Join(emptyFlows(scope, join), ", ")))
}

func (x *run) discardTokens(scope *state.Element) {
	if len(scope.Tokens()) == 0 {
		return
	}
	for _, id := range slices.Sorted(maps.Keys(scope.Tokens())) {
		for _, token := range slices.Clone(scope.Tokens()[id]) {
			token.Gone = true
			x.writer.Record(state.TokenDiscarded, token)
		}
	}
}
