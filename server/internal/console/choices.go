package console

import (
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine"
)

// report is the choice that leaves the action to the policy.
const report engine.Action = "report"

// choice is an intervention, in words for the person who is to confirm it.
type choice struct {
	Name          engine.Action
	Label, Effect string
	// fields names what the form asks for, besides a reason.
	fields  []string
	IsGrave bool
}

// Asks reports whether the form has a field.
func (c choice) Asks(field string) bool { return slices.Contains(c.fields, field) }

// choices has the mildest first.
var choices = []choice{
	{api.ActionRetry, "Retry", "Sets these variables and tries the step again. A job gets its retries back.", []string{"variables"}, false},
	{api.ActionResume, "Resume", "Lets the suspended instance go on. If a failure suspended it, that step is tried again.", nil, false},
	{bpmn.ActionContinue, "Continue", "Closes the incident, and lets the work go on as it is.", []string{"variables"}, false},
	{bpmn.ActionRestart, "Restart", "Withdraws the work. The same worker or assignee starts afresh.", []string{"variables"}, false},
	{bpmn.ActionReoffer, "Offer again", "Withdraws the work, and offers it to anybody who can take it, as the diagram has it now.", []string{"candidates", "variables"}, false},
	{bpmn.ActionReallocate, "Reallocate", "Withdraws the work, and gives it to another assignee or named worker.", []string{"assignee", "variables"}, false},
	{bpmn.ActionComplete, "Complete", "Ends the step as if it had succeeded, with these variables as its result, and goes on.", []string{"result", "skipped"}, true},
	{bpmn.ActionThrow, "Throw an error", "Throws a BPMN error from the step, so that the diagram's error path takes over.", []string{"code", "result"}, true},
	{report, "Report a failure", "Records a failure from outside. The diagram's policy answers it, or else it becomes an incident.", []string{"message"}, false},
	{bpmn.ActionIncident, "Raise an incident", "Marks the step as waiting for a person.", nil, false},
	{bpmn.ActionFail, "Fail", "Ends the step as failed and stops its path. Other paths go on; with none left, the instance is terminated.", nil, true},
	{bpmn.ActionSuspend, "Suspend", "Pauses the whole instance. No jobs are handed out, and events are kept, until somebody resumes it.", nil, false},
	{bpmn.ActionCompensate, "Compensate", "Stops all work in the whole instance, undoes what has completed in reverse order, and then terminates it.", nil, true},
	{bpmn.ActionTerminate, "Terminate", "Ends the whole instance now, its callers included. Nothing is undone.", nil, true},
}

// offers gathers what applies to at least one of some elements or instances.
type offers struct {
	actions    []engine.Action
	ErrorCodes []string
	HasTask    bool
	// Resumes is set if a failure among them has suspended its instance.
	Resumes bool
}

// addElement takes what the engine would accept, less what would change nothing.
func (o *offers) addElement(remedies api.Remedies) {
	idle, more := bpmn.ActionContinue, report
	if remedies.Incident != nil {
		idle, more = bpmn.ActionIncident, api.ActionRetry
	}
	o.actions = append(append(o.actions, more), slices.DeleteFunc(remedies.Actions, func(a engine.Action) bool { return a == idle })...)
	o.ErrorCodes = slices.Compact(slices.Sorted(slices.Values(append(o.ErrorCodes, remedies.ErrorCodes...))))
	o.HasTask = o.HasTask || remedies.Task != nil
	o.Resumes = o.Resumes || remedies.Incident != nil && remedies.Incident.Suspends
}

// command makes the posted action for an element, or for a batch if the keys are 0.
func (r *request) command(action engine.Action, element, incident engine.Key, variables engine.Variables) engine.Command {
	reason := r.posted.Get("reason")
	switch action {
	case api.ActionRetry:
		return engine.RetryIncident{Incident: incident, Variables: variables, Actor: r.Actor, Reason: reason}
	case report:
		return engine.ReportFailure{Element: element, Message: reason, Actor: r.Actor}
	}
	return engine.Intervene{
		Element: element, Action: action, Variables: variables, Actor: r.Actor, Reason: reason,
		Assignee: r.posted.Get("assignee"), CandidateGroups: r.typedList("candidateGroups"), CandidateUsers: r.typedList("candidateUsers"),
		ErrorCode: r.posted.Get("errorCode"), Skipped: r.posted.Has("skipped"),
	}
}

func (r *request) instanceCommand(action engine.Action, instance engine.Key) engine.Command {
	return engine.InterveneInstance{Instance: instance, Action: action, Actor: r.Actor, Reason: r.posted.Get("reason")}
}

func (r *request) postedAction() engine.Action { return engine.Action(r.posted.Get("action")) }
