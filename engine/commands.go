package engine

import (
	"context"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/interpreter"
)

// Command is something to do to a running instance; see Do.
type Command = interpreter.Addressed

// The commands for jobs.
type (
	// CompleteJob completes a job, with its result.
	CompleteJob = interpreter.CompleteJob
	// FailJob reports a failed attempt.
	FailJob = interpreter.FailJob
	// ThrowError throws a BPMN error from a job.
	ThrowError = interpreter.ThrowError
	// UpdateJob changes a job's retries or its lock.
	UpdateJob = interpreter.UpdateJob
)

// The commands for user tasks.
type (
	// AssignTask assigns a user task, or unassigns it.
	AssignTask = interpreter.AssignTask
	// UpdateTask changes a user task's other attributes.
	UpdateTask = interpreter.UpdateTask
	// StartTask marks an assigned user task as started.
	StartTask = interpreter.StartTask
	// CompleteTask completes a user task.
	CompleteTask = interpreter.CompleteTask
)

// The commands for failures.
type (
	// ResolveIncident closes an incident and tries again.
	ResolveIncident = interpreter.ResolveIncident
	// RetryIncident first corrects variables and gives the job retries.
	RetryIncident = interpreter.RetryIncident
	// ReportFailure fails a running element from outside; its policy answers.
	ReportFailure = interpreter.ReportFailure
	// Intervene applies an Action to an element.
	Intervene = interpreter.Intervene
	// InterveneInstance suspends, resumes, compensates or terminates an instance.
	InterveneInstance = interpreter.InterveneInstance
)

// The commands for instances and their elements.
type (
	// Cancel terminates a root instance.
	Cancel = interpreter.Cancel
	// SetVariables writes variables from an element's scope.
	SetVariables = interpreter.SetVariables
	// ActivateAdHoc starts elements inside an ad-hoc subprocess.
	ActivateAdHoc = interpreter.ActivateAdHoc
	// Modify starts and terminates elements.
	Modify = interpreter.Modify
	// Migrate moves an instance to another definition.
	Migrate = interpreter.Migrate
)

// The parts of commands.
type (
	TaskChanges     = interpreter.TaskChanges
	AdHocActivation = interpreter.AdHocActivation
	Activation      = interpreter.Activation
	ScopedVariables = interpreter.ScopedVariables
	Selection       = interpreter.Selection
	Move            = interpreter.Move
	// Action is the answer to a failure, such as "reoffer" or "compensate".
	Action = bpmn.Action
	// FailureKind is the kind of a failure, such as "timeout".
	FailureKind = bpmn.FailureKind
)

// Do applies a command, and returns once the instance has reached its next wait
// states. A change to a user task also waits for the task's listeners; if one
// denies it, the error is InvalidState.
func (e *Engine) Do(ctx context.Context, command Command) error {
	pending, err := e.submitCommand(ctx, command)
	if err != nil || pending == 0 {
		return err
	}
	return e.awaitTaskChange(ctx, interpreter.Address(command), pending)
}

// Begin is Do that does not wait for task listeners, for a caller who is also their worker.
func (e *Engine) Begin(ctx context.Context, command Command) error {
	_, err := e.submitCommand(ctx, command)
	return err
}

// submitCommand returns the number of the task change that the command has left to listeners, or 0.
func (e *Engine) submitCommand(ctx context.Context, command Command) (int, error) {
	key := interpreter.Address(command)
	return ask(ctx, e, request{key: key, bytes: bytesOf(command)}, func(t *transaction) (int, error) {
		in, err := t.instance(key)
		if err == nil {
			_, err = t.execute(in, command)
		}
		if err != nil {
			return 0, err
		}
		return pendingChange(in.State, key), nil
	})
}
