package api

import (
	"time"

	"github.com/belay-bpmn/belay/bpmn"
)

// ActivatedJob is a job that is locked for a worker. It is the worker's own copy.
type ActivatedJob struct {
	Key  Key
	Type string
	Kind JobKind
	// Event is set for a listener's job.
	Event bpmn.ListenerEvent

	// Definition is the key of this Version of the process.
	Definition Key
	ProcessID  string
	Version    int
	// Instance is the job's process instance, and Root the one at the top of its calls.
	Root, Instance Key
	// Element stays the same across retries, so it serves as an idempotency key.
	Element   Key
	ElementID string

	Worker  string
	Retries int
	// Attempt counts from 1.
	Attempt int
	// Deadline is when the lock ends or belay.timeout passes, whichever is first.
	Deadline  time.Time
	Headers   map[string]string
	Variables Variables
	// Tags and BusinessID are those of the instance.
	Tags       []string
	BusinessID string
	// Task is set for a task listener's job.
	Task *ProposedTask
	// Size is about the job's size on the wire, in bytes.
	Size int
}

// ProposedTask is the user task that a task listener is asked about, as it is to become.
type ProposedTask struct {
	Key Key
	TaskAttributes
	FormKey Key
	Action  string
	// Changed names the attributes that differ from the present ones, as Camunda's API does.
	Changed []string
}

// TaskAttributes holds what people and listeners can change about a user task. A date that is not set is zero.
type TaskAttributes struct {
	Assignee                        string
	CandidateUsers, CandidateGroups []string
	DueDate, FollowUpDate           time.Time
	Priority                        int
}
