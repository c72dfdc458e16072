package interpreter

import (
	"cmp"
	"errors"
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/boundary"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/state"
)

// fail reports a failure at an element, and has its policy answer it.
func (x *run) fail(e *state.Element, failure *state.Failure) {
	x.locate(e, failure)
	if x.state.Suspended() {
		e.Deferred = failure
		x.schedule(e)
		return
	}
	x.answer(e, failure)
}

// failWithIncident reports a failure that only a person may answer.
func (x *run) failWithIncident(e *state.Element, failure *state.Failure) {
	x.locate(e, failure)
	x.act(e, remedy{Note: state.Note{Failure: failure, Action: bpmn.ActionIncident}})
}

// locate says where and when a failure happened, unless it says so already.
func (x *run) locate(e *state.Element, failure *state.Failure) {
	if failure.Origin != 0 {
		return
	}
	failure.Origin, failure.ElementID, failure.Definition = e.Key, e.ID, e.Definition
	failure.Instance, failure.At, failure.Message = e.Instance.Key, x.now, x.kept(failure.Message)
	if job := e.Job; job != nil {
		failure.Attempts = max(job.Attempts, job.Failures)
	}
}

// answer applies the action that the element's policy gives for a failure.
func (x *run) answer(e *state.Element, failure *state.Failure) {
	if !x.terminateIfDoomed(e) {
		x.act(e, x.chooseRemedy(e, failure))
	}
}

// chooseRemedy falls back on an incident, with the reason, if the policy's action cannot be applied.
func (x *run) chooseRemedy(e *state.Element, failure *state.Failure) remedy {
	r := remedy{Note: state.Note{Failure: failure, Action: bpmn.ActionIncident}, skipped: e.Phase <= state.Waiting}
	policy := e.Node.Policy
	rule, ok := policy.OnFailure[failure.Kind]
	if !ok {
		return r
	}
	r.Policy, r.PolicyElement = rule.Property, rule.ElementID
	variables := pending{x.caughtError(failure), e}
	name, problem := x.name(variables, rule.Action, rule.Property)
	if problem == nil && bpmn.Action(name) == bpmn.ActionReallocate {
		r.Target, problem = x.text(variables, policy.ReallocateTo, "belay.reallocateTo")
	}
	if problem == nil && bpmn.Action(name) == bpmn.ActionComplete {
		r.variables, problem = x.fallback(variables, policy.Fallback)
	}
	switch {
	case problem != nil:
		r.Reason = problem.Message
	case bpmn.Action(name) != bpmn.ActionIncident && x.isCompensating(e) && !setInsideHandler(e, rule):
		// A handler's called process has policies of its own, which were not written for undoing.
		r.Reason = name + " does not apply: a failure while compensating is never answered by an inherited action"
	case bpmn.Action(name) == bpmn.ActionComplete && e.Forced:
		r.Reason = "complete does not apply: the element has failed again with its fallback"
	default:
		r.Action, r.Reason = boundary.Choose(bpmn.Action(name), x.situation(e, failure, r.Target))
		if reason := whyNotNow(e, r.Action); reason != "" {
			r.Action, r.Reason = bpmn.ActionIncident, reason
		}
	}
	if r.Action != bpmn.ActionReallocate {
		r.Target = ""
	}
	return r
}

// setInsideHandler reports whether a rule was written on a compensation handler,
// inside one, or on the very element that failed.
func setInsideHandler(e *state.Element, rule bpmn.Rule) bool {
	for node := e.Node.Process.Nodes[rule.ElementID]; node != nil; node = node.Parent {
		if node.ForCompensation {
			return true
		}
	}
	return rule.ElementID == e.ID && e.Process == nil
}

func (x *run) fallback(variables expressions.Variables, expression *expressions.Expression) (state.Variables, *state.Failure) {
	if expression == nil {
		return nil, nil
	}
	object, failure := convert(x, variables, expression, "belay.fallback", func(value expressions.Value) (*expressions.Context, error) {
		if object, ok := value.(*expressions.Context); ok && !slices.Contains(object.Keys(), "") {
			return object, nil
		}
		return nil, expected("a context of variables", value)
	})
	if failure != nil {
		return nil, failure
	}
	return x.toVariables(object)
}

// situation gathers what decides which actions apply. failure is nil if the element has not failed.
func (x *run) situation(e *state.Element, failure *state.Failure, target string) boundary.Situation {
	s := boundary.Situation{
		Node: e.Node, Target: target, Running: true, Repeated: e.Repeated,
		Compensating: x.isCompensating(e), Finished: e.Phase > state.Waiting,
	}
	if failure != nil {
		s.Kind, s.Running = failure.Kind, failure.Running
	}
	if e.Task != nil {
		s.Work, s.Holder, s.Started = boundary.UserWork, e.Task.Assignee, e.Task.Started
	} else if job := e.Job; job != nil && job.Event == "" {
		s.Work, s.Holder, s.Started = boundary.JobWork, cmp.Or(job.Worker, job.ReservedFor), job.State == api.JobLocked
	}
	return s
}

// whyNotNow gives the reason, if the element's phase rules out an action that its node allows.
func whyNotNow(e *state.Element, action bpmn.Action) string {
	switch {
	case action == bpmn.ActionIncident:
	case !e.Going():
		return string(action) + " does not apply: the element is being terminated"
	case action == bpmn.ActionComplete && e.Phase == state.Leaving:
		return "complete does not apply: the element has completed, and failed on leaving"
	}
	return ""
}

func (x *run) note(e *state.Element, note *state.Note) {
	note.Key, note.At = x.newKey(), x.now
	note.Own(e)
	x.writer.Record(state.Noted, note)
}

// caughtError is the variable by which catchers, fallbacks and handler processes see a failure.
func (x *run) caughtError(failure *state.Failure) state.Variables {
	node := x.nodeOf(failure.Definition, failure.ElementID)
	caught := expressions.NewContext()
	caught.Set("kind", string(failure.Kind))
	caught.Set("code", orNull(failure.Code))
	caught.Set("message", orNull(failure.Message))
	caught.Set("elementId", node.ID)
	caught.Set("elementName", orNull(node.Name))
	// Keys are strings, as everywhere in the REST API.
	caught.Set("elementInstanceKey", expressions.Int(int64(failure.Origin)).String())
	caught.Set("processInstanceKey", expressions.Int(int64(failure.Instance)).String())
	caught.Set("processDefinitionId", node.Process.ID)
	caught.Set("processDefinitionName", orNull(node.Process.Name))
	caught.Set("attempts", expressions.Int(int64(failure.Attempts)))
	caught.Set("occurredAt", formatTime(failure.At))
	return state.Variables{{Name: "caughtError", JSON: must(expressions.ToJSON(caught))}}
}

// startHandler asks for the handler process of a failure to be started, if there is one.
func (x *run) startHandler(e *state.Element, failure *state.Failure) {
	if x.state.Root().Process.IsHandler {
		return
	}
	id, setting := x.DefaultHandler, x.nodeOf(failure.Definition, failure.ElementID).Policy.Handler
	if id == "" && setting == nil {
		return
	}
	note := &state.Note{Action: api.ActionHandler, Target: id}
	caught := x.caughtError(failure)
	if setting != nil {
		var problem *state.Failure
		note.Policy = "belay.handler"
		if note.Target, problem = x.name(pending{caught, e}, setting, note.Policy); problem != nil {
			note.Reason = "not started: " + problem.Message
		}
	}
	if note.Reason == "" {
		called, err := x.Catalog.FindProcess(note.Target, bpmn.Binding{Type: bpmn.BindLatest}, x.definition(e))
		if errors.Is(err, ErrMismatch) {
			note.Reason = "not started: " + err.Error() // the failure itself must still be answered
		} else if must(called, err) == nil || called.Process.Root.Start == nil {
			note.Reason = "not started: no process with this id and a none start event is deployed"
		} else {
			x.result.Handlers = append(x.result.Handlers, HandlerStart{note.Target, caught})
		}
	}
	x.note(e, note)
}

func (x *run) onReportFailure(c api.ReportFailure) *Rejection {
	kind := cmp.Or(c.Kind, bpmn.FailureExternal)
	if !slices.Contains(bpmn.FailureKinds, kind) {
		return reject(api.InvalidArgument, "%q is not a kind of failure; expected one of %v", kind, bpmn.FailureKinds)
	}
	e, rejection := x.liveElement(c.Element)
	switch {
	case c.Message == "":
		return reject(api.InvalidArgument, "a reported failure needs a message")
	case rejection != nil:
		return rejection
	case e.Deferred != nil || e.Incident != nil:
		return reject(api.InvalidState, "element instance %d (%s) has already failed; answer that failure first", e.Key, e.ID)
	}
	x.fail(e, &state.Failure{Kind: kind, Type: api.UnknownError, Message: clipped(c.Message), Running: true, Reporter: x.actor(c.Actor)})
	return nil
}

func (c RaiseFault) run(x *run) *Rejection {
	if x.state.Ended() {
		return reject(api.NotFound, "process instance %d has ended", x.state.Key())
	}
	e := x.state.Element(c.Fault.Element)
	if e == nil || !e.Entered {
		e = x.state.Root()
	}
	failure := failed(bpmn.FailureUnknown, api.UnknownError, "Belay met a fault of its own and took back that step; please report it: %s", clipped(c.Fault.Message))
	failure.Message, failure.Running = cmp.Or(c.Why, failure.Message), true
	x.locate(e, failure)
	r := remedy{Note: state.Note{Failure: failure, Action: bpmn.ActionIncident}}
	if !c.IgnorePolicy && !x.doomed(e) {
		r = x.chooseRemedy(e, failure)
	}
	// After either of these the same step would be tried, and fault, at once.
	if r.Action == bpmn.ActionIncident || r.Action == bpmn.ActionContinue {
		r.Action = bpmn.ActionSuspend
	}
	x.act(e, r)
	return nil
}
