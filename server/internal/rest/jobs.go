package rest

import (
	"cmp"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/wire"
)

type jobCompletion struct {
	wire.JobCompletion
	BusinessID wire.Unused `json:"businessId"`
	Result     *jobResult  `json:"result"`
}

// jobResult is the answer of a task listener or of an ad-hoc subprocess's worker.
type jobResult struct {
	Type         string `json:"type"`
	Denied       bool   `json:"denied"`
	DeniedReason string `json:"deniedReason"`
	Corrections  struct {
		taskChanges
		Assignee *string `json:"assignee"`
	} `json:"corrections"`
	Activate        []adHocElement `json:"activateElements"`
	Fulfilled       bool           `json:"isCompletionConditionFulfilled"`
	CancelRemaining bool           `json:"isCancelRemainingInstances"`
}

func (r jobCompletion) command(job engine.Key, _ string) (engine.Command, error) {
	complete := engine.CompleteJob{Job: job, Variables: r.Variables}
	result := r.Result
	if result == nil {
		return complete, nil
	}
	complete.Denied, complete.DeniedReason = result.Denied, result.DeniedReason
	complete.Corrections = result.Corrections.changes()
	complete.Corrections.Assignee = result.Corrections.Assignee
	complete.Activate = convert(result.Activate, adHocElement.activation)
	complete.Fulfilled, complete.CancelRemaining = result.Fulfilled, result.CancelRemaining
	return complete, checkOneOf("result.type", cmp.Or(result.Type, "userTask"), "userTask", "adHocSubProcess")
}

type jobFailure wire.JobFailure

func (r jobFailure) command(job engine.Key, _ string) (engine.Command, error) {
	return engine.FailJob{Job: job, Retries: int(r.Retries), Message: r.Message, Backoff: r.Backoff.Duration(), Variables: r.Variables}, nil
}

type jobError wire.JobError

func (r jobError) command(job engine.Key, _ string) (engine.Command, error) {
	if r.Code == nil {
		return nil, missing("errorCode")
	}
	return engine.ThrowError{Job: job, Code: *r.Code, Message: r.Message, Variables: r.Variables}, nil
}

type jobUpdate struct {
	referenced
	wire.Lease
	Changeset struct {
		Retries  *int32      `json:"retries"`
		Timeout  *millis     `json:"timeout"`
		Priority wire.Unused `json:"priority"`
	} `json:"changeset"`
}

func (r jobUpdate) command(job engine.Key, _ string) (engine.Command, error) {
	update := engine.UpdateJob{Job: job}
	if r.Changeset.Retries != nil {
		update.Retries = new(int(*r.Changeset.Retries))
	}
	if r.Changeset.Timeout != nil {
		update.Timeout = new(r.Changeset.Timeout.Duration())
	}
	if update.Retries == nil && update.Timeout == nil {
		return nil, refuse.Invalid(`the field "changeset" must hold retries, a timeout or both`)
	}
	return update, nil
}
