package interpreter

import (
	"cmp"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/boundary"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/state"
)

// remedy is an action that is known to apply, with its arguments. Policies and
// operators each make one, and act applies both.
type remedy struct {
	state.Note
	variables       state.Variables
	candidateUsers  []string
	candidateGroups []string
	errorCode       string
	skipped         bool
}

func (r remedy) byPolicy() bool { return r.Actor == "" }

// cause is the failure that an instance ends of. An operator's decision is not one.
func (r remedy) cause() *state.Failure {
	if r.byPolicy() {
		return r.Failure
	}
	return nil
}

func (x *run) act(e *state.Element, r remedy) {
	note := r.Note
	x.note(e, &note)
	x.touch(e)
	switch r.Action {
	case bpmn.ActionIncident:
		x.raise(e, r)
	case bpmn.ActionSuspend:
		// A policy suspends because of a failure, which somebody must answer. A person only pauses.
		if r.byPolicy() {
			x.raise(e, r)
		} else {
			x.suspend()
		}
	case bpmn.ActionContinue:
		if !r.byPolicy() && e.Incident != nil {
			x.resolve(e.Incident)
		}
	case bpmn.ActionRestart, bpmn.ActionReoffer, bpmn.ActionReallocate:
		x.handOutAgain(e, r)
	case bpmn.ActionComplete:
		x.forceComplete(e, r)
	case bpmn.ActionFail:
		x.forceFail(e, r)
	case bpmn.ActionThrow:
		thrown := *r.Failure
		thrown.Code = r.code()
		if failure := x.throwError(e, thrown, r.variables); failure != nil {
			x.fail(e, failure)
		}
	case bpmn.ActionCompensate:
		x.compensateInstance(r.cause())
	case bpmn.ActionTerminate:
		x.terminateRoot(r.cause())
	}
}

func (r remedy) code() string { return cmp.Or(r.errorCode, "belay:"+string(r.Failure.Kind)) }

// withdraw takes back the element's job and user task, so that late answers are refused.
func (x *run) withdraw(e *state.Element) {
	x.closeIncident(e)
	x.cancelJob(e)
	if e.Task != nil {
		x.setPickup(e, 0)
		x.endUserTask(e.Task, api.TaskIsCanceled, state.TaskCanceled)
	}
	e.Listener, e.Payload, e.PayloadBy, e.Deferred = 0, nil, nil, nil
}

// handOutAgain replaces the element's job or user task with a fresh one.
func (x *run) handOutAgain(e *state.Element, r remedy) {
	holder := ""
	switch r.Action {
	case bpmn.ActionRestart:
		holder = x.situation(e, nil, "").Holder
	case bpmn.ActionReallocate:
		holder = r.Target
	}
	e.Repeated = e.Repeated || r.byPolicy()
	oldJob, oldTask, unsure := e.Job, e.Task, mayHaveWorked(e)
	x.withdraw(e)
	var unevaluated *state.Failure
	if oldTask != nil {
		var task *state.UserTask
		task, unevaluated = x.taskInPlaceOf(oldTask, r)
		task.Assignee = holder
		x.createUserTask(e, task)
	} else {
		var job *state.Job
		job, unevaluated = x.jobInPlaceOf(oldJob, r.Action, holder)
		job.Unsure = unsure
		x.createJob(e, job)
	}
	if unevaluated != nil {
		unevaluated.Running, unevaluated.Message = true, "the work is offered with its earlier settings, because "+unevaluated.Message
		x.locate(e, unevaluated)
		x.act(e, remedy{Note: state.Note{Failure: unevaluated, Action: bpmn.ActionIncident}})
	}
	if oldTask != nil {
		x.continueUserTask(e)
	}
	// A deadline that has passed starts again, or the new holder would have none.
	if deadline, failure := x.planDeadline(e); failure == nil && !hasDeadline(e) && e.Going() {
		x.subscribe(e, deadline)
	}
}

// taskInPlaceOf keeps what people have changed of a task, unless it is reoffered for the first time since a migration.
// With a failure to evaluate the diagram's settings, it has the old ones.
func (x *run) taskInPlaceOf(old *state.UserTask, r remedy) (task *state.UserTask, failure *state.Failure) {
	task = &state.UserTask{TaskAttributes: old.TaskAttributes, FormKey: old.FormKey, ExternalForm: old.ExternalForm, PickupMillis: old.PickupMillis}
	if e := old.Element; e.HasOlderTask && r.Action == bpmn.ActionReoffer {
		var present *state.UserTask
		if present, failure = x.planUserTask(e); failure == nil {
			task, e.HasOlderTask = present, false
		}
	}
	if r.candidateUsers != nil || r.candidateGroups != nil {
		task.CandidateUsers, task.CandidateGroups = r.candidateUsers, r.candidateGroups
	}
	return task, failure
}

// jobInPlaceOf has the diagram's present settings if the work is reoffered. With a failure to evaluate those, it has the old ones.
func (x *run) jobInPlaceOf(old *state.Job, action bpmn.Action, holder string) (job *state.Job, failure *state.Failure) {
	if action == bpmn.ActionReoffer {
		if job, failure = x.elementJob(old.Element); failure == nil {
			job.Retries = max(job.Retries, 1)
			return job, nil
		}
	}
	job = &state.Job{
		Type: old.Type, Kind: old.Kind, Retries: x.fullRetries(old), Headers: old.Headers, ReservedFor: holder,
		TimeoutMillis: old.TimeoutMillis, PickupMillis: old.PickupMillis,
	}
	if old.Element.Node.UserTask != nil && action == bpmn.ActionReallocate {
		// The worker only manages such a task; the new holder is a person.
		job.ReservedFor, job.Headers = "", append(job.Headers[:len(job.Headers):len(job.Headers)], assigneeHeader, holder)
	}
	return job, failure
}

// fullRetries is the number that the diagram gives a job, and at least one.
func (x *run) fullRetries(job *state.Job) int {
	retries, _ := x.retries(job.Element, jobSpec(job))
	return max(retries, 1)
}

func (x *run) forceComplete(e *state.Element, r remedy) {
	held, senders := e.Payload, e.PayloadBy
	x.withdraw(e)
	x.releaseClaims(e)
	e.Forced, e.Skipped = true, r.skipped
	if e.Phase == state.Ending {
		x.propagate(cmp.Or(e.FlowScope(), e), r.variables)
		e.Phase = state.Leaving
		x.schedule(e)
		return
	}
	// An operator who gives no result for finished work accepts the one that it had.
	if r.byPolicy() || len(r.variables) > 0 || e.Phase != state.Completing {
		held, senders = r.variables, nil
	}
	if !r.byPolicy() && len(r.variables) > 0 {
		senders = x.sendersOf(held)
	}
	x.unsubscribe(e)
	x.finishWorkBy(senders, e, held)
}

func (x *run) forceFail(e *state.Element, r remedy) {
	for e.Stuck && hasTokens(e.Scope, e.Node) {
		x.consumeTokens(e.Scope, e.Node, state.TokenDiscarded)
	}
	// If this turns out to be the instance's last token, this failure has ended it.
	if root := x.state.Root(); !root.Process.Undoing {
		root.Process.Cause = r.cause()
		x.touch(root)
	}
	e.Failed = true
	x.terminate(e)
}

func (x *run) onIntervene(c api.Intervene) *Rejection {
	if _, err := bpmn.ParseAction(string(c.Action)); err != nil {
		return reject(api.InvalidArgument, "%v", err)
	}
	if e := x.state.Element(c.Element); e != nil && awaitsCanceling(e) {
		return x.passCanceling(c, e)
	}
	e, rejection := x.liveElement(c.Element)
	if rejection == nil {
		people := state.TaskAttributes{Assignee: c.Assignee, CandidateUsers: c.CandidateUsers, CandidateGroups: c.CandidateGroups}
		rejection = cmp.Or(x.needRoom(e, c.Variables, false), x.needRoomForPeople(people), needLabel("the error code", c.ErrorCode), x.checkWaitingResults(c.Variables))
	}
	if rejection != nil {
		return rejection
	}
	r := remedy{
		Note:      state.Note{Failure: e.Deferred, Action: c.Action, Actor: x.actor(c.Actor), Reason: clipped(c.Reason)},
		variables: c.Variables, candidateUsers: c.CandidateUsers, candidateGroups: c.CandidateGroups, errorCode: c.ErrorCode, skipped: c.Skipped,
	}
	if c.Action == bpmn.ActionReallocate {
		r.Target = c.Assignee
	}
	if e.Incident != nil {
		failure := e.Incident.Failure
		r.Failure = &failure
	}
	if rejection := x.checkIntervention(e, &r); rejection != nil {
		return rejection
	}
	var inputs state.Variables
	if c.Action == bpmn.ActionRestart || c.Action == bpmn.ActionReoffer || c.Action == bpmn.ActionReallocate {
		if inputs, rejection = x.inputsAfter(e, c.Variables, false); rejection != nil {
			return rejection
		}
	}
	if c.Action != bpmn.ActionComplete && c.Action != bpmn.ActionThrow {
		x.correct(e, c.Variables, false)
		x.setLocals(e, inputs)
	}
	if c.Action != bpmn.ActionIncident && c.Action != bpmn.ActionSuspend && c.Action != bpmn.ActionContinue {
		x.closeIncident(e)
	}
	e.Deferred = nil
	x.act(e, r)
	return nil
}

// checkIntervention also makes up the failure that some actions need, for an element that has none.
func (x *run) checkIntervention(e *state.Element, r *remedy) *Rejection {
	situation := x.situation(e, r.Failure, r.Target)
	if r.errorCode != "" {
		situation.Kind = "" // another code may well have a catcher
	}
	if err := boundary.Applies(r.Action, situation); err != nil {
		return reject(api.InvalidState, "element instance %d (%s): %v", e.Key, e.ID, err)
	}
	if reason := whyNotNow(e, r.Action); reason != "" {
		return reject(api.InvalidState, "element instance %d (%s): %s", e.Key, e.ID, reason)
	}
	if r.Action == bpmn.ActionSuspend && x.state.Suspended() {
		return reject(api.InvalidState, "process instance %d is already suspended", x.state.Key())
	}
	needsFailure := r.Action == bpmn.ActionIncident || r.Action == bpmn.ActionThrow
	if r.Failure == nil && needsFailure {
		r.Failure = x.operatorFailure(e, r.Note)
	}
	if r.Action == bpmn.ActionThrow {
		if _, event := x.findCatcher(e, bpmn.ErrorEvent, r.code()); event == nil {
			return reject(api.InvalidState, "element instance %d (%s): throw does not apply: nothing catches the code %q", e.Key, e.ID, r.code())
		}
	}
	return nil
}

func (x *run) operatorFailure(e *state.Element, note state.Note) *state.Failure {
	failure := failed(bpmn.FailureExternal, api.UnknownError, "%s applied the action %s", note.Actor, note.Action)
	failure.Running = true
	if note.Reason != "" {
		failure.Message += ": " + note.Reason
	}
	x.locate(e, failure)
	return failure
}

func (x *run) onInterveneInstance(c api.InterveneInstance) *Rejection {
	if e := x.state.Element(c.Instance); e != nil && e.Process != nil && c.Action == bpmn.ActionTerminate && x.doomed(e) {
		x.note(x.state.Root(), &state.Note{Action: c.Action, Actor: x.actor(c.Actor), Reason: clipped(c.Reason)})
		x.terminateWithoutWaiting()
		return nil
	}
	// An instance may have been suspended while it was being terminated.
	isResumed := c.Action == api.ActionResume && c.Instance == x.state.Key() && x.state.Suspended()
	if _, rejection := x.liveInstance(c.Instance); rejection != nil && !isResumed {
		return rejection
	}
	root := x.state.Root()
	r := remedy{Note: state.Note{Action: c.Action, Actor: x.actor(c.Actor), Reason: clipped(c.Reason)}}
	switch c.Action {
	case api.ActionResume:
		if !x.state.Suspended() {
			return reject(api.InvalidState, "process instance %d is not suspended", root.Key)
		}
		x.note(root, &r.Note)
		x.resumeAndRetry()
		return nil
	case bpmn.ActionSuspend:
		if x.state.Suspended() {
			return reject(api.InvalidState, "process instance %d is already suspended", root.Key)
		}
	case bpmn.ActionCompensate:
		if root.Process.Undoing {
			return reject(api.InvalidState, "process instance %d is already being compensated", root.Key)
		}
	case bpmn.ActionTerminate:
	default:
		return reject(api.InvalidArgument, "a process instance takes the action suspend, resume, compensate or terminate, but not %q; "+
			"for another action, give the key of one of its elements", c.Action)
	}
	x.act(root, r)
	return nil
}
