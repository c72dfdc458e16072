package interpreter

import (
	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/state"
)

// Command is something that can be done to a root instance: one of the API's,
// or one of those below, which only the engine gives.
type Command = api.Command

// apply checks a command and then starts it. It returns a rejection only while it has changed nothing.
func (x *run) apply(command Command) *Rejection {
	switch c := command.(type) {
	case interface{ run(*run) *Rejection }:
		return c.run(x)
	case api.CompleteJob:
		return x.onCompleteJob(c)
	case api.FailJob:
		return x.onFailJob(c)
	case api.ThrowError:
		return x.onThrowError(c)
	case api.UpdateJob:
		return x.onUpdateJob(c)
	case api.AssignTask:
		return x.onAssignTask(c)
	case api.UpdateTask:
		return x.onUpdateTask(c)
	case api.StartTask:
		return x.onStartTask(c)
	case api.CompleteTask:
		return x.onCompleteTask(c)
	case api.ResolveIncident:
		return x.onResolveIncident(c)
	case api.RetryIncident:
		return x.onRetryIncident(c)
	case api.ReportFailure:
		return x.onReportFailure(c)
	case api.Intervene:
		return x.onIntervene(c)
	case api.InterveneInstance:
		return x.onInterveneInstance(c)
	case api.Cancel:
		return x.onCancel(c)
	case api.SetVariables:
		return x.onSetVariables(c)
	case api.ActivateAdHoc:
		return x.onActivateAdHoc(c)
	case api.Modify:
		return x.onModify(c)
	case api.Migrate:
		return x.onMigrate(c)
	}
	return reject(api.InvalidArgument, "%T is not a command", command)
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
	// Trace is the instance's state.Process.Trace.
	Trace string
	// Chain is set if signals have led to the start.
	Chain *state.Chain
}

// Target is 0, since the caller brings the instance.
func (Start) Target() state.Key { return 0 }

// Tick does a bounded share of what state.State.Due announces.
type Tick struct{}

// Target is 0, since the caller brings the instance.
func (Tick) Target() state.Key { return 0 }

// Trigger delivers a message or a signal to an open subscription.
type Trigger struct {
	Subscription state.Key
	Variables    state.Variables
	MessageKey   state.Key
	// Trace is the span that has sent the message, if any.
	Trace string
	// Chain is set for a signal that an instance threw.
	Chain *state.Chain
}

// Target is the Subscription.
func (c Trigger) Target() state.Key { return c.Subscription }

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

// Target is the Job.
func (c ActivateJob) Target() state.Key { return c.Job }

// ReleaseJob takes back a job that never reached its worker. It uses no retry.
type ReleaseJob struct {
	Job state.Key
	// Attempt is ActivatedJob.Attempt, so that a later lock is left alone.
	Attempt int
}

// Target is the Job.
func (c ReleaseJob) Target() state.Key { return c.Job }

// RaiseFault turns a Fault that no caller can be told of into an incident, and
// suspends the instance so that the fault does not repeat. Run it on the state
// as it was before the command that faulted.
type RaiseFault struct {
	Fault *Fault
	// Why, if it is not empty, is the incident's message, for a step that failed in some other way than by a bug.
	Why string
	// IgnorePolicy is for the second try, if the policy's answer faults too.
	IgnorePolicy bool
}

// Target is 0, since the caller brings the instance.
func (RaiseFault) Target() state.Key { return 0 }

// The next three commands finish only when the task's listeners have run. Their
// outcome is the task's next record other than state.TaskChanging.
