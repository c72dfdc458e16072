package api

import "time"

// CompleteJob completes a job.
type CompleteJob struct {
	Job       Key
	Variables Variables

	// Denied, DeniedReason and Corrections are a task listener's result.
	Denied       bool
	DeniedReason string
	Corrections  TaskChanges

	// Activate, Fulfilled and CancelRemaining are the result of an ad-hoc subprocess's job.
	Activate        []AdHocActivation
	Fulfilled       bool
	CancelRemaining bool
}

// Target is the Job.
func (c CompleteJob) Target() Key { return c.Job }

// FailJob reports a failed attempt.
type FailJob struct {
	Job Key
	// Retries is the number of attempts that remain.
	Retries   int
	Message   string
	Backoff   time.Duration
	Variables Variables
	// Unsure says that the attempt may have taken effect, as does the failureKind timeout. See belay.undoIfUnknown.
	Unsure bool
}

// Target is the Job.
func (c FailJob) Target() Key { return c.Job }

// ThrowError throws a BPMN error from a job.
type ThrowError struct {
	Job       Key
	Code      string
	Message   string
	Variables Variables
	// Unsure says that the work may have been done all the same. See belay.undoIfUnknown.
	Unsure bool
}

// Target is the Job.
func (c ThrowError) Target() Key { return c.Job }

// UpdateJob changes a job's retries or its lock; nil leaves one as it is.
type UpdateJob struct {
	Job     Key
	Retries *int
	Timeout *time.Duration
}

// Target is the Job.
func (c UpdateJob) Target() Key { return c.Job }
