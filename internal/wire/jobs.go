package wire

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/belay-bpmn/belay/api"
)

// JobActivation asks for jobs.
type JobActivation struct {
	Type           string   `json:"type"`
	Worker         string   `json:"worker"`
	Timeout        Millis   `json:"timeout"`
	Max            int      `json:"maxJobsToActivate"`
	Fetch          []string `json:"fetchVariable,omitzero"`
	RequestTimeout Millis   `json:"requestTimeout"`
	Tenants        []Tenant `json:"tenantIds,omitzero"`
	TenantFilter   string   `json:"tenantFilter,omitzero"`
	WithLease      Unused   `json:"withLease,omitzero"`
}

// Jobs answers a JobActivation. T is ActivatedJob, or JobKey for a caller that reads no more.
type Jobs[T any] struct {
	Jobs []T `json:"jobs"`
}

// JobKey names a job.
type JobKey struct {
	Key Key `json:"jobKey"`
}

// ActivatedJob is a job that is locked for a worker.
type ActivatedJob struct {
	JobKey
	Location
	Type       string            `json:"type"`
	Version    int               `json:"processDefinitionVersion"`
	Headers    map[string]string `json:"customHeaders"`
	Worker     string            `json:"worker"`
	Retries    int               `json:"retries"`
	Deadline   int64             `json:"deadline"`
	Kind       string            `json:"kind"`
	Event      string            `json:"listenerEventType"`
	Tags       []string          `json:"tags"`
	Task       *ListenedTask     `json:"userTask"`
	BusinessID Optional          `json:"businessId"`
	Variables  jsontext.Value    `json:"variables"`
	// Clients of Camunda 8.10 require these. Jobs here have one priority and no leases.
	PhysicalTenant string   `json:"physicalTenantId"`
	Priority       int      `json:"priority"`
	LeaseToken     Optional `json:"leaseToken"`
	JobLeaseToken  Optional `json:"jobLeaseToken"`
}

// ListenedTask is the user task that a task listener's job is about.
type ListenedTask struct {
	Key             Key      `json:"userTaskKey"`
	Action          string   `json:"action"`
	Assignee        Optional `json:"assignee"`
	CandidateGroups []string `json:"candidateGroups"`
	CandidateUsers  []string `json:"candidateUsers"`
	Changed         []string `json:"changedAttributes"`
	DueDate         Date     `json:"dueDate"`
	FollowUpDate    Date     `json:"followUpDate"`
	Form            Key      `json:"formKey"`
	Priority        int      `json:"priority"`
}

// Lease is a part of each request about a job. Clients differ in what they call the token.
type Lease struct {
	LeaseToken    Unused `json:"leaseToken,omitzero"`
	JobLeaseToken Unused `json:"jobLeaseToken,omitzero"`
}

// JobCompletion completes a job.
type JobCompletion struct {
	Variables api.Variables `json:"variables"`
	Lease
}

// JobFailure fails a job.
type JobFailure struct {
	Retries   int32         `json:"retries"`
	Message   string        `json:"errorMessage"`
	Backoff   Millis        `json:"retryBackOff"`
	Variables api.Variables `json:"variables,omitzero"`
	Lease
}

// JobError throws a BPMN error.
type JobError struct {
	Code      *string       `json:"errorCode"`
	Message   string        `json:"errorMessage"`
	Variables api.Variables `json:"variables"`
	Lease
}
