package wire

import (
	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
)

// Intervention is an action on an element, with its details.
type Intervention struct {
	Action          bpmn.Action   `json:"action"`
	Variables       api.Variables `json:"variables,omitzero"`
	Assignee        string        `json:"assignee,omitzero"`
	CandidateGroups []string      `json:"candidateGroups,omitzero"`
	CandidateUsers  []string      `json:"candidateUsers,omitzero"`
	ErrorCode       string        `json:"errorCode,omitzero"`
	Skipped         bool          `json:"skipped,omitzero"`
	Reason          string        `json:"reason,omitzero"`
}

// Retry tries again where an incident stopped.
type Retry struct {
	Variables api.Variables `json:"variables,omitzero"`
	Retries   int32         `json:"retries,omitzero"`
	Reason    string        `json:"reason,omitzero"`
}

// FailedAgain is the answer to a command that has tried a step again, if that failed at once.
type FailedAgain struct {
	Incident Key    `json:"incidentKey"`
	Message  string `json:"errorMessage"`
}

// BatchFilter chooses what a batch acts on.
type BatchFilter struct {
	ProcessID     string           `json:"processDefinitionId,omitzero"`
	Version       int              `json:"processDefinitionVersion,omitzero"`
	Instances     *[]Key           `json:"processInstanceKeys,omitzero"`
	StartedAfter  Date             `json:"startedAfter,omitzero"`
	StartedBefore Date             `json:"startedBefore,omitzero"`
	ElementID     string           `json:"elementId,omitzero"`
	JobType       string           `json:"jobType,omitzero"`
	Assignee      string           `json:"assignee,omitzero"`
	Kind          bpmn.FailureKind `json:"failureKind,omitzero"`
	Message       string           `json:"errorMessage,omitzero"`
	Cause         string           `json:"cause,omitzero"`
}

// BatchTargets is the part of a request for a batch that all actions have.
type BatchTargets struct {
	Filter BatchFilter `json:"filter"`
	DryRun bool        `json:"dryRun"`
	// Counted is that of a dry run.
	Counted string `json:"counted,omitzero"`
}

// Batch is a batch and its progress.
type Batch struct {
	Key       Key    `json:"batchKey,omitzero"`
	Action    string `json:"action"`
	Actor     string `json:"actor,omitzero"`
	State     string `json:"state"`
	Total     int    `json:"total"`
	Completed int    `json:"completed"`
	Skipped   int    `json:"skipped"`
	Failed    int    `json:"failed"`
	Started   Date   `json:"startDate,omitzero"`
	Ended     Date   `json:"endDate,omitzero"`

	Selection string        `json:"selection,omitzero"`
	Variables api.Variables `json:"variables,omitzero"`
	Reason    string        `json:"reason,omitzero"`
	Counted   string        `json:"counted,omitzero"`
}

// BatchItem is what became of one of a batch's matches.
type BatchItem struct {
	Key       Key      `json:"itemKey"`
	Instance  Key      `json:"processInstanceKey"`
	Root      Key      `json:"rootProcessInstanceKey"`
	State     string   `json:"state"`
	Processed Date     `json:"processedDate"`
	Error     Optional `json:"errorMessage"`
}
