package interpreter

import (
	"cmp"
	"maps"
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/state"
)

// adHocElements names the variable that lists what can be activated.
const adHocElements = "adHocSubProcessElements"

func (x *run) startAdHoc(e *state.Element) *state.Failure {
	adHoc := e.Node.AdHoc
	// Until now it said that a modification has put a token inside.
	hasToken := e.Fulfilled
	e.Fulfilled = false
	elements, failure := toJSON(describeActivatable(e.Node), adHocElements)
	if failure == nil && e.Local(adHocElements) == nil {
		failure = x.checkRoomForNew(len(elements), 1)
	}
	if failure != nil {
		e.Fulfilled = hasToken
		return failure
	}
	x.setLocal(e, adHocElements, elements)
	if adHoc.OutputCollection != "" {
		x.setLocal(e, adHoc.OutputCollection, []byte("[]"))
	}
	e.Asks = e.Node.Job != nil && !hasToken
	if e.Asks || hasToken {
		return nil
	}
	ids, failure := x.texts(e, adHoc.ActiveElements, "the active elements collection")
	if failure != nil {
		return failure
	}
	if len(ids) > x.Limits.MaxItems {
		return badValue("the active elements collection %s has %d items, but the limit is %d (MaxItems)", shown(adHoc.ActiveElements), len(ids), x.Limits.MaxItems)
	}
	if failure := x.checkActivationCount(len(ids)); failure != nil {
		return failure
	}
	activations := make([]api.AdHocActivation, len(ids))
	for i, id := range ids {
		activations[i].ElementID = id
	}
	if rejection := checkActivatable(e, activations); rejection != nil {
		return badValue("the active elements collection %s: %s", shown(adHoc.ActiveElements), rejection.Message)
	}
	x.activateInside(e, activations, false)
	return nil
}

// IsActivatable reports whether a path in an ad-hoc subprocess can begin at this child of it.
func IsActivatable(node *bpmn.Node) bool {
	return len(node.Incoming) == 0 && !node.ForCompensation && node.Kind != bpmn.BoundaryEvent && node.Kind != bpmn.EventSubprocess
}

// describeActivatable lists what a worker can choose from.
func describeActivatable(adHoc *bpmn.Node) []expressions.Value {
	elements := []expressions.Value{}
	for _, node := range adHoc.Children {
		if !IsActivatable(node) {
			continue
		}
		properties := expressions.NewContext()
		for _, name := range slices.Sorted(maps.Keys(node.Properties)) {
			properties.Set(name, node.Properties[name])
		}
		parameters := []expressions.Value{}
		for _, input := range node.Inputs {
			parameters = append(parameters, input.Source.AIParameters()...)
		}
		element := expressions.NewContext()
		element.Set("elementId", node.ID)
		element.Set("elementName", node.Name)
		element.Set("documentation", node.Documentation)
		element.Set("properties", properties)
		element.Set("parameters", parameters)
		elements = append(elements, element)
	}
	return elements
}

func checkActivatable(e *state.Element, activations []api.AdHocActivation) *Rejection {
	for _, activation := range activations {
		node := e.Node.Process.Nodes[activation.ElementID]
		if node == nil || node.Parent != e.Node || !IsActivatable(node) {
			return reject(api.NotFound, "expected %q to be an element of the ad-hoc subprocess %q that has no incoming flow, but it is not",
				activation.ElementID, e.ID)
		}
	}
	return nil
}

func (x *run) checkActivationCount(count int) *state.Failure {
	if count == 0 {
		return nil
	}
	failure := x.checkEntities(2 * count) // each element runs in a scope of its own
	if failure == nil && count > mostInstructions {
		return badValue("%d elements are to be activated at once, but the limit is %d", count, mostInstructions)
	}
	return failure
}

func (x *run) checkActivations(e *state.Element, activations []api.AdHocActivation) *Rejection {
	if failure := x.checkActivationCount(len(activations)); failure != nil {
		return reject(api.InvalidArgument, "%s", failure.Message)
	}
	var added state.Variables
	for _, activation := range activations {
		added = append(added, activation.Variables...)
	}
	return cmp.Or(checkActivatable(e, activations), x.needRoomForNew(added))
}

// activateInside starts each element in a scope of its own.
func (x *run) activateInside(e *state.Element, activations []api.AdHocActivation, cancelRemaining bool) {
	if cancelRemaining {
		for child := range e.Children() {
			x.terminate(child)
		}
	}
	for _, activation := range activations {
		flow := x.newAdHocFlow(e)
		x.setLocals(flow, activation.Variables)
		x.enter(x.newElement(flow, e.Node.Process.Nodes[activation.ElementID]))
	}
	x.schedule(e)
}

func (x *run) newAdHocFlow(e *state.Element) *state.Element {
	flow := x.newElement(e, e.Node)
	flow.Role, flow.Phase = state.AdHocFlow, state.Waiting
	x.enter(flow)
	x.reserveOutput(flow, e.Node.AdHoc.OutputElement)
	e.Created++
	x.touch(e)
	return flow
}

func (x *run) finishAdHocFlow(flow *state.Element) *state.Failure {
	e, adHoc := flow.Scope, flow.Node.AdHoc
	// Fulfilled keeps a retry after a failed completion condition from appending twice.
	if adHoc.OutputCollection != "" && !flow.Fulfilled {
		if failure := x.collect(flow, adHoc.OutputElement, adHoc.OutputCollection, atEnd); failure != nil {
			return failure
		}
		flow.Fulfilled = true
	}
	if adHoc.CompletionCondition == nil || e.Node.Job != nil || e.Fulfilled {
		return nil
	}
	holds, failure := x.boolean(e, adHoc.CompletionCondition, "the completion condition")
	if failure == nil && holds {
		x.fulfillAdHoc(e, adHoc.CancelRemaining)
	}
	return failure
}

func (x *run) fulfillAdHoc(e *state.Element, cancelRemaining bool) {
	e.Fulfilled = true
	if cancelRemaining {
		x.finishWork(e, nil)
	}
	x.schedule(e)
}

// adHocPathEnded has the worker, if there is one, asked again with what is known now.
func (x *run) adHocPathEnded(e *state.Element) {
	if e.Node.Job != nil && !e.Fulfilled && !e.Interrupted {
		e.Asks, e.Failed = true, false
		x.schedule(e)
	}
}

func (x *run) advanceAdHoc(e *state.Element) *state.Failure {
	if e.Asks && !e.Interrupted {
		x.cancelJob(e)
		failure := x.startJob(e, x.elementJob)
		e.Asks = failure != nil
		return failure
	}
	unconditional := e.Node.AdHoc.CompletionCondition == nil && e.Created > 0
	// A worker that starts nothing while nothing runs would never be asked again.
	if e.ChildCount() == 0 && e.Job == nil && (e.Fulfilled || e.Interrupted || e.Failed || unconditional || e.Node.Job != nil) {
		x.endScope(e)
	}
	return nil
}

func (x *run) checkAdHocResult(e *state.Element, c api.CompleteJob) *Rejection {
	if c.Fulfilled && len(c.Activate) > 0 {
		return reject(api.InvalidArgument, "a job's result cannot both activate elements and fulfill the completion condition")
	}
	return x.checkActivations(e, c.Activate)
}

func (x *run) takeAdHocResult(e *state.Element, c api.CompleteJob) {
	x.propagate(e, c.Variables)
	if c.Fulfilled {
		x.fulfillAdHoc(e, c.CancelRemaining)
	} else {
		x.activateInside(e, c.Activate, c.CancelRemaining)
	}
}

func (x *run) onActivateAdHoc(c api.ActivateAdHoc) *Rejection {
	e, rejection := x.liveElement(c.Element)
	if rejection != nil {
		return rejection
	}
	if e.Node.Kind != bpmn.AdHocSubprocess || !ownsSettings(e) {
		return reject(api.NotFound, "element instance %d (%s) is not an ad-hoc subprocess", e.Key, e.ID)
	}
	if e.Phase != state.Waiting || e.Fulfilled || e.Interrupted {
		return reject(api.InvalidState, "the ad-hoc subprocess %d (%s) is starting or ending, and takes no activations now", e.Key, e.ID)
	}
	if rejection := x.checkActivations(e, c.Activate); rejection != nil {
		return rejection
	}
	x.activateInside(e, c.Activate, c.CancelRemaining)
	return nil
}
