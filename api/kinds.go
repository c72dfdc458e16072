package api

import "github.com/belay-bpmn/belay/bpmn"

// JobState says whether a worker can take a job. The numbers are stored.
type JobState uint8

// The states of a job.
const (
	// JobReady is offered to workers.
	JobReady JobState = iota
	// JobLocked is held by a worker until Job.Due.
	JobLocked
	// JobBackingOff is offered again at Job.Due.
	JobBackingOff
	// JobBlocked waits for its failure to be answered or its incident resolved.
	JobBlocked
	// JobPaused would be ready if its instance were not suspended.
	JobPaused
	JobEnded
)

// String is the state's name wherever Belay shows it.
func (s JobState) String() string {
	return [...]string{"ready", "locked", "backing off", "blocked", "paused", "ended"}[s]
}

// JobKind says what a job is for. The numbers are stored.
type JobKind uint8

// The kinds of job.
const (
	ElementJob JobKind = iota
	ExecutionListenerJob
	TaskListenerJob
	AdHocJob
)

// String is the kind's name in Camunda's API.
func (k JobKind) String() string {
	return [...]string{"BPMN_ELEMENT", "EXECUTION_LISTENER", "TASK_LISTENER", "AD_HOC_SUB_PROCESS"}[k]
}

// TaskState is the state of a user task, spelled as in Camunda's API.
type TaskState string

// The states of a user task. Those that end in -ing last while listeners run.
const (
	TaskIsCreating   TaskState = "CREATING"
	TaskIsCreated    TaskState = "CREATED"
	TaskIsAssigning  TaskState = "ASSIGNING"
	TaskIsUpdating   TaskState = "UPDATING"
	TaskIsCompleting TaskState = "COMPLETING"
	TaskIsCanceling  TaskState = "CANCELING"
	TaskIsCompleted  TaskState = "COMPLETED"
	TaskIsCanceled   TaskState = "CANCELED"
)

// SubscriptionKind says what a subscription waits for. The numbers are stored.
type SubscriptionKind uint8

// The kinds of subscription. The last two are a policy's time limits.
const (
	ForMessage SubscriptionKind = iota
	ForSignal
	ForCondition
	ForTimer
	ForDeadline
	ForPickup
)

// String names the kind for people.
func (k SubscriptionKind) String() string {
	return [...]string{"message", "signal", "condition", "timer", "deadline", "pickup"}[k]
}

// IsLimit reports whether the kind is a policy's time limit.
func (k SubscriptionKind) IsLimit() bool { return k >= ForDeadline }

// ErrorType is the type of an incident in Camunda's API.
type ErrorType string

// The error types.
const (
	JobNoRetries               ErrorType = "JOB_NO_RETRIES"
	ExecutionListenerNoRetries ErrorType = "EXECUTION_LISTENER_NO_RETRIES"
	TaskListenerNoRetries      ErrorType = "TASK_LISTENER_NO_RETRIES"
	AdHocNoRetries             ErrorType = "AD_HOC_SUB_PROCESS_NO_RETRIES"
	IOMappingError             ErrorType = "IO_MAPPING_ERROR"
	ConditionError             ErrorType = "CONDITION_ERROR"
	ExtractValueError          ErrorType = "EXTRACT_VALUE_ERROR"
	CalledElementError         ErrorType = "CALLED_ELEMENT_ERROR"
	CalledDecisionError        ErrorType = "CALLED_DECISION_ERROR"
	DecisionEvaluationError    ErrorType = "DECISION_EVALUATION_ERROR"
	UnhandledErrorEvent        ErrorType = "UNHANDLED_ERROR_EVENT"
	MessageSizeExceeded        ErrorType = "MESSAGE_SIZE_EXCEEDED"
	FormNotFound               ErrorType = "FORM_NOT_FOUND"
	ResourceNotFound           ErrorType = "RESOURCE_NOT_FOUND"
	UnknownError               ErrorType = "UNKNOWN"
)

// The actions that the history shows beside those of policies, which package bpmn declares.
const (
	ActionRetry   bpmn.Action = "retry"
	ActionResolve bpmn.Action = "resolve"
	ActionResume  bpmn.Action = "resume"
	ActionCatch   bpmn.Action = "catch"
	ActionHandler bpmn.Action = "start handler"
	ActionCancel  bpmn.Action = "cancel"
	ActionModify  bpmn.Action = "modify"
	ActionMigrate bpmn.Action = "migrate"
	// ActionActivate is a named caller's choice of the elements of an ad-hoc subprocess.
	ActionActivate bpmn.Action = "activate"
)

// InstanceActions lists the interventions on a whole instance.
var InstanceActions = []bpmn.Action{bpmn.ActionSuspend, ActionResume, bpmn.ActionCompensate, bpmn.ActionTerminate}
