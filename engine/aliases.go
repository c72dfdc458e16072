package engine

import (
	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
)

// These are declared in package api, which shows their fields and methods.
type (
	Key          = api.Key
	Variables    = api.Variables
	ActivatedJob = api.ActivatedJob
	Entry        = api.Entry
	Error        = api.Error
	Code         = api.Code
)

// The parts of a query, which package api also has the conditions and the results of.
type (
	Query       = api.Query
	Filter      = api.Filter
	Condition   = api.Condition
	BatchFilter = api.BatchFilter
)

// The commands for Do. Package api shows their fields: go doc api.CompleteJob.
type (
	Command           = api.Command
	CompleteJob       = api.CompleteJob
	FailJob           = api.FailJob
	ThrowError        = api.ThrowError
	UpdateJob         = api.UpdateJob
	AssignTask        = api.AssignTask
	UpdateTask        = api.UpdateTask
	StartTask         = api.StartTask
	CompleteTask      = api.CompleteTask
	ResolveIncident   = api.ResolveIncident
	RetryIncident     = api.RetryIncident
	ReportFailure     = api.ReportFailure
	Intervene         = api.Intervene
	InterveneInstance = api.InterveneInstance
	Cancel            = api.Cancel
	SetVariables      = api.SetVariables
	ActivateAdHoc     = api.ActivateAdHoc
	Modify            = api.Modify
	Migrate           = api.Migrate
)

// These are declared in package bpmn.
type (
	Action      = bpmn.Action
	FailureKind = bpmn.FailureKind
	Problem     = bpmn.Problem
	Problems    = bpmn.Problems
)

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
