package interpreter

import (
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/state"
)

// Command is something that can be done to a root instance.
type Command interface {
	// run checks the command and then starts it. It returns a rejection only
	// while it has changed nothing.
	run(x *run) *Rejection
}

// Start starts the root instance of a new state.
type Start struct {
	Definition *Definition
	// Event is the id of the message, timer, signal or conditional start event
	// that triggered. Variables are then its payload.
	Event     string
	Variables state.Variables
	// Before lists elements to start at, instead of the none start event.
	Before []string
	// StopAfter lists elements after which the instance is terminated.
	StopAfter  []string
	Tags       []string
	BusinessID string
	// StartKey is the correlation key of the message that starts the instance.
	StartKey string
	// IsHandler marks an instance that handles another's failure.
	IsHandler bool
	// Alarm is the message of an incident that the instance is to carry from the start.
	Alarm string
	// Fault is what an earlier try ran into. The instance then starts suspended, with an incident.
	Fault *Fault
}

// Cancel terminates a root instance.
type Cancel struct {
	Instance state.Key
	Actor    string
}

// Tick does a bounded share of what state.State.Due announces.
type Tick struct{}

// Trigger delivers a message or a signal to an open subscription.
type Trigger struct {
	Subscription state.Key
	Variables    state.Variables
	MessageKey   state.Key
}

// SetVariables writes variables from an element's scope.
type SetVariables struct {
	Element   state.Key
	Variables state.Variables
	Local     bool
}

// ActivateJob locks a ready job for a worker and fills Result.Job. If the job is
// too large for any worker, or being canceled, it leaves Result.Job nil.
type ActivateJob struct {
	Job           state.Key
	Worker        string
	TimeoutMillis int64
	Fetch         []string
	// Room is how many bytes the worker's batch can still take; 0 for a whole
	// batch. A job that does not fit is rejected with NoRoom.
	Room int
}

// ReleaseJob takes back a job that never reached its worker. It uses no retry.
type ReleaseJob struct {
	Job state.Key
	// Attempt is Delivery.Attempt, so that a later lock is left alone.
	Attempt int
}

// CompleteJob completes a job.
type CompleteJob struct {
	Job       state.Key
	Variables state.Variables

	// Denied, DeniedReason and Corrections are a task listener's result.
	Denied       bool
	DeniedReason string
	Corrections  TaskChanges

	// Activate, Fulfilled and CancelRemaining are the result of an ad-hoc subprocess's job.
	Activate        []AdHocActivation
	Fulfilled       bool
	CancelRemaining bool
}

// FailJob reports a failed attempt.
type FailJob struct {
	Job state.Key
	// Retries is the number of attempts that remain.
	Retries       int
	Message       string
	BackoffMillis int64
	Variables     state.Variables
}

// ThrowError throws a BPMN error from a job.
type ThrowError struct {
	Job       state.Key
	Code      string
	Message   string
	Variables state.Variables
}

// UpdateJob changes a job's retries or its lock; nil leaves one as it is.
type UpdateJob struct {
	Job           state.Key
	Retries       *int
	TimeoutMillis *int64
}

// ResolveIncident resolves an incident and tries again.
type ResolveIncident struct {
	Incident state.Key
	Actor    string
}

// RetryIncident writes variables from the element's scope, gives its job
// retries, and resolves the incident. Retries 0 restores the diagram's number
// if none are left.
type RetryIncident struct {
	Incident  state.Key
	Variables state.Variables
	Retries   int
	Actor     string
	Reason    string
}

// Intervene applies an action to an element, and closes its incident.
type Intervene struct {
	Element         state.Key
	Action          bpmn.Action
	Variables       state.Variables
	Assignee        string
	CandidateGroups []string
	CandidateUsers  []string
	ErrorCode       string
	// Skipped says that completed work was not really done, so is not to be undone.
	Skipped bool
	Actor   string
	Reason  string
}

// InterveneInstance suspends, resumes (state.ActionResume), compensates or
// terminates the root of an instance.
type InterveneInstance struct {
	Instance state.Key
	Action   bpmn.Action
	Actor    string
	Reason   string
}

// ReportFailure reports a failure against a running element; its policy answers.
type ReportFailure struct {
	Element state.Key
	// Kind is bpmn.FailureExternal if empty.
	Kind    bpmn.FailureKind
	Message string
	Actor   string
}

// RaiseFault turns a Fault that no caller can be told of into an incident, and
// suspends the instance so that the fault does not repeat. Run it on the state
// as it was before the command that faulted.
type RaiseFault struct {
	Fault *Fault
	// IgnorePolicy is for the second try, if the policy's answer faults too.
	IgnorePolicy bool
}

// TaskChanges holds new attributes for a user task; nil leaves one as it is.
// A date is in Unix milliseconds, and 0 removes it.
type TaskChanges struct {
	Assignee        *string
	CandidateUsers  *[]string
	CandidateGroups *[]string
	DueDate         *int64
	FollowUpDate    *int64
	Priority        *int
}

// The next three commands finish only when the task's listeners have run. Their
// outcome is the task's next record other than state.TaskChanging.

// AssignTask assigns a user task, or unassigns it if Assignee is empty.
type AssignTask struct {
	Task     state.Key
	Assignee string
	// Claim refuses to take the task from another assignee.
	Claim  bool
	Action string
}

// UpdateTask changes a user task's attributes, other than its assignee.
type UpdateTask struct {
	Task    state.Key
	Changes TaskChanges
	Action  string
}

// CompleteTask completes a user task.
type CompleteTask struct {
	Task      state.Key
	Variables state.Variables
	Action    string
}

// StartTask marks an assigned user task as started.
type StartTask struct{ Task state.Key }

// ActivateAdHoc starts elements inside an ad-hoc subprocess.
type ActivateAdHoc struct {
	Element         state.Key
	Activate        []AdHocActivation
	CancelRemaining bool
}

// AdHocActivation names an element to start, with variables local to its path.
type AdHocActivation struct {
	ElementID string
	Variables state.Variables
}

// Modify starts and terminates elements of a process instance.
type Modify struct {
	Instance  state.Key
	Activate  []Activation
	Terminate []Selection
	Move      []Move
	Actor     string
}

// Activation starts a token at an element, with any scopes that it lacks.
type Activation struct {
	ElementID string
	// Ancestor is the scope instance to start below; 0 uses those that exist.
	Ancestor  state.Key
	Variables []ScopedVariables
}

// ScopedVariables are variables for the scope with this element id, or for the
// process if it is empty.
type ScopedVariables struct {
	ScopeID   string
	Variables state.Variables
}

// Selection is one element instance by key, or all active ones with an id.
type Selection struct {
	Element   state.Key
	ElementID string
}

// Move terminates each selected element and makes one activation for it. Unless
// that names an ancestor, it starts in the nearest scope that the two share.
type Move struct {
	From Selection
	To   Activation
}

// Migrate moves a process instance to another definition.
type Migrate struct {
	Instance state.Key
	// Definition is the key of the process definition to move to.
	Definition state.Key
	// Mapping gives the target's element id for each active element's id.
	Mapping map[string]string
	Actor   string
}
