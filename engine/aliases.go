package engine

import (
	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
)

// Key identifies an instance, a job, an incident, a definition and so on. For its methods, see [api.Key].
type Key = api.Key

// Variables is a JSON object, split into its members. For its methods, see [api.Variables].
type Variables = api.Variables

// ActivatedJob is a job that is locked for a worker. For its fields, see [api.ActivatedJob].
type ActivatedJob = api.ActivatedJob

// Entry is one thing that happened in an instance. For its fields, see [api.Entry].
type Entry = api.Entry

// Error is a refusal or a failure. For its fields, see [api.Error].
type Error = api.Error

// Code classifies an Error. For its values, see [api.Code].
type Code = api.Code

// Query selects a page of results. For its fields, see [api.Query].
type Query = api.Query

// Filter is a list of conditions that must all hold. For more, see [api.Filter].
type Filter = api.Filter

// Condition tests one field in a search. For how to make one, see [api.Condition].
type Condition = api.Condition

// BatchFilter chooses what a batch acts on. For its fields, see [api.BatchFilter].
type BatchFilter = api.BatchFilter

// Command is what Engine.Do applies to a running instance. For more, see [api.Command].
type Command = api.Command

// CompleteJob completes a job. For its fields, see [api.CompleteJob].
type CompleteJob = api.CompleteJob

// FailJob reports a failed attempt at a job. For its fields, see [api.FailJob].
type FailJob = api.FailJob

// ThrowError throws a BPMN error from a job. For its fields, see [api.ThrowError].
type ThrowError = api.ThrowError

// UpdateJob changes a job's retries or its lock. For its fields, see [api.UpdateJob].
type UpdateJob = api.UpdateJob

// AssignTask assigns or unassigns a user task. For its fields, see [api.AssignTask].
type AssignTask = api.AssignTask

// UpdateTask changes a user task's attributes. For its fields, see [api.UpdateTask].
type UpdateTask = api.UpdateTask

// StartTask marks an assigned user task as started. For its fields, see [api.StartTask].
type StartTask = api.StartTask

// CompleteTask completes a user task. For its fields, see [api.CompleteTask].
type CompleteTask = api.CompleteTask

// ResolveIncident resolves an incident and tries again. For its fields, see [api.ResolveIncident].
type ResolveIncident = api.ResolveIncident

// RetryIncident resolves an incident, with new variables and retries. For its fields, see [api.RetryIncident].
type RetryIncident = api.RetryIncident

// ReportFailure reports a failure against a running element. For its fields, see [api.ReportFailure].
type ReportFailure = api.ReportFailure

// Intervene applies an action to an element. For its fields, see [api.Intervene].
type Intervene = api.Intervene

// InterveneInstance suspends, resumes, compensates or terminates an instance. For its fields, see [api.InterveneInstance].
type InterveneInstance = api.InterveneInstance

// Cancel terminates a root instance. For its fields, see [api.Cancel].
type Cancel = api.Cancel

// SetVariables writes variables from an element's scope. For its fields, see [api.SetVariables].
type SetVariables = api.SetVariables

// ActivateAdHoc starts elements inside an ad-hoc subprocess. For its fields, see [api.ActivateAdHoc].
type ActivateAdHoc = api.ActivateAdHoc

// Modify starts and terminates elements of an instance. For its fields, see [api.Modify].
type Modify = api.Modify

// Migrate moves an instance to another definition. For its fields, see [api.Migrate].
type Migrate = api.Migrate

// Action is the answer to a failure. For its values, see [bpmn.Action].
type Action = bpmn.Action

// FailureKind classifies a failure. For its values, see [bpmn.FailureKind].
type FailureKind = bpmn.FailureKind

// Problem is an error or a warning about a file. For its fields, see [bpmn.Problem].
type Problem = bpmn.Problem

// Problems is a list of problems, in the order of their lines. For its methods, see [bpmn.Problems].
type Problems = bpmn.Problems

// The codes of errors. After DeadlineExceeded and Internal a command may have been applied.
// After any other nothing has changed, and after ResourceExhausted and Unavailable trying again may work.
const (
	InvalidArgument   = api.InvalidArgument
	NotFound          = api.NotFound
	InvalidState      = api.InvalidState
	AlreadyExists     = api.AlreadyExists
	ResourceExhausted = api.ResourceExhausted
	Unavailable       = api.Unavailable
	DeadlineExceeded  = api.DeadlineExceeded
	Internal          = api.Internal
)

// CodeOf is the code of an error from this package; Internal for any other, and empty for nil.
func CodeOf(err error) Code { return api.CodeOf(err) }
