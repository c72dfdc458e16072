package interpreter

import (
	"cmp"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/state"
)

// maxTags is Camunda's limit on the tags of an instance.
const maxTags = 10

// mostInstructions bounds the lists that are carried out in one step.
const mostInstructions = 5000

func (c Start) run(x *run) *Rejection {
	process := c.Definition.Process
	if rejection := c.check(x); rejection != nil {
		return rejection
	}
	root := &state.Element{
		Key: x.state.Key(), Definition: c.Definition.Key, ID: process.ID, Node: process.Root, Trigger: c.Event,
		Process: &state.Process{
			Tags: c.Tags, BusinessID: c.BusinessID, StartKey: c.StartKey, IsHandler: c.IsHandler, StopAfter: c.StopAfter,
			StartedBy: x.writer.Actor, Trace: c.Trace,
		},
	}
	if len(c.Before) > 0 {
		root.Phase, root.Fulfilled = state.Opening, true
	}
	if c.StartKey != "" {
		root.Process.StartedAs = process.ID
	}
	x.result.Chain = c.Chain
	x.enter(root)
	if c.Event != "" {
		root.Payload = c.Variables
	} else {
		x.setLocals(root, c.Variables)
	}
	for _, id := range c.Before {
		x.activateAt(root, api.Activation{ElementID: id})
	}
	if c.Alarm != "" {
		x.failWithIncident(root, badValue("%s", c.Alarm))
	}
	if c.Fault != nil {
		return RaiseFault{Fault: &Fault{Message: c.Fault.Message}, IgnorePolicy: true}.run(x)
	}
	return nil
}

func (c Start) check(x *run) *Rejection {
	process := c.Definition.Process
	switch event := process.Nodes[c.Event]; {
	case x.state.Root() != nil:
		return reject(api.InvalidState, "process instance %d has already started", x.state.Key())
	case c.Event != "" && (event == nil || event.Kind != bpmn.StartEvent || event.Parent != process.Root):
		return reject(api.NotFound, "process %q has no start event %q", process.ID, c.Event)
	case c.Event == "" && len(c.Before) == 0 && process.Root.Start == nil:
		return reject(api.InvalidState, "process %q has no none start event; it starts only by its message, timer, signal or condition", process.ID)
	case len(c.Tags) > maxTags:
		return reject(api.InvalidArgument, "an instance can have at most %d tags, but %d were given", maxTags, len(c.Tags))
	case max(len(c.Before), len(c.StopAfter)) > mostInstructions:
		return reject(api.InvalidArgument, "there are %d elements to start before or to terminate after, but the limit is %d", max(len(c.Before), len(c.StopAfter)), mostInstructions)
	case c.Variables.Size() > x.Limits.MaxVariableBytes:
		return reject(api.InvalidArgument, "%s", x.tooLarge(c.Variables.Size()))
	}
	if rejection := needLabel("the business id", c.BusinessID); rejection != nil {
		return rejection
	}
	for _, tag := range c.Tags {
		if rejection := needLabel("a tag", tag); rejection != nil {
			return rejection
		}
	}
	for _, id := range c.Before {
		if _, rejection := scopesToCreate(process.Root, id); rejection != nil {
			return rejection
		}
	}
	for _, id := range c.StopAfter {
		if process.Nodes[id] == nil {
			return reject(api.InvalidArgument, "cannot terminate after %q: process %q has no such element", id, process.ID)
		}
	}
	return nil
}

// startScope starts a process or subprocess at its start event, unless a
// modification has already put a token in it.
func (x *run) startScope(scope *state.Element) {
	if scope.Fulfilled {
		return
	}
	start := x.newElement(scope, cmp.Or(scope.Node.Process.Nodes[scope.Trigger], scope.Node.Start))
	start.Payload, scope.Payload = scope.Payload, nil
	x.enter(start)
}

// advanceScope fires the joins that can fire, and ends the scope once nothing in it can move.
func (x *run) advanceScope(scope *state.Element) {
	x.fireInclusiveJoins(scope)
	switch {
	case scope.ChildCount() > 0:
	case len(scope.Tokens()) > 0:
		x.reportStuckJoin(scope)
	default:
		x.endScope(scope)
	}
}

// endScope ends a scope that has run out of tokens.
func (x *run) endScope(scope *state.Element) {
	if scope.Failed {
		x.terminate(scope)
	} else {
		x.finishWork(scope, nil)
	}
}
