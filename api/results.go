package api

import "time"

// In the results of searches, a field that has no value is zero.

// Location says where in which instance something is.
type Location struct {
	RootKey, InstanceKey, ElementKey Key
	DefinitionKey                    Key
	ProcessID, ElementID             string
	ElementName                      string
	// BusinessID is that of the instance.
	BusinessID string
}

// ProcessInstance is a running or finished instance of a process.
type ProcessInstance struct {
	Key               Key
	DefinitionKey     Key
	ProcessID         string
	ProcessName       string
	Version           int
	VersionTag        string
	RootKey           Key
	ParentInstanceKey Key
	// ParentElementKey is that of the call activity.
	ParentElementKey Key
	// State is ACTIVE, COMPLETED or TERMINATED.
	State string
	// Outcome is the id of the end event at which the instance ended, and OutcomeName that event's name. They
	// are empty while it runs, and if it was canceled or reached none. Of several, the last reached counts.
	Outcome, OutcomeName string
	// HasIncident is also set if the incident is in an instance that this one called.
	HasIncident bool
	// Suspended and SuspendedAt are set on a root instance while it is paused.
	Suspended          bool
	SuspendedAt        time.Time
	StartedAt, EndedAt time.Time
	Tags               []string
	BusinessID         string
}

// ElementInstance is one pass through an activity, a gateway or an event. Its key is ElementKey.
type ElementInstance struct {
	Location
	// ScopeKey is the element around this one, or the process instance.
	ScopeKey Key
	// Type is spelled as in Camunda's API, such as SERVICE_TASK or MULTI_INSTANCE_BODY.
	Type string
	// State is ACTIVE, COMPLETED or TERMINATED.
	State string
	// HasIncident is also set if the incident is somewhere inside; IncidentKey only if it is the element's own.
	HasIncident        bool
	IncidentKey        Key
	StartedAt, EndedAt time.Time
}

// Variable is a variable with its latest value.
type Variable struct {
	Key                            Key
	RootKey, InstanceKey, ScopeKey Key
	Name                           string
	// Value is JSON or, if IsTruncated, at most its first MaxValueBytes. Size is that of the whole.
	Value       string
	IsTruncated bool
	Size        int
}

// Job is work for a worker, done or not.
type Job struct {
	Key Key
	Location
	Type string
	// State is CREATED, COMPLETED, CANCELED, FAILED, ERROR_THROWN, TIMED_OUT or
	// RETRIES_UPDATED: the latest thing that happened to the job.
	State string
	// Kind is BPMN_ELEMENT, EXECUTION_LISTENER, TASK_LISTENER or AD_HOC_SUB_PROCESS.
	Kind string
	// ListenerEvent is UNSPECIFIED unless the job is a listener's.
	ListenerEvent            string
	Worker                   string
	Retries                  int
	HasFailedWithRetriesLeft bool
	Headers                  map[string]string
	ErrorCode, ErrorMessage  string
	// IsDenied and DeniedReason are a task listener's answer.
	IsDenied     bool
	DeniedReason string
	// Deadline is set while a worker holds the job.
	Deadline                      time.Time
	CreatedAt, UpdatedAt, EndedAt time.Time
}

// UserTask is a task that the engine manages for people. Its name is ElementName.
type UserTask struct {
	Key Key
	Location
	ProcessName string
	Version     int
	// State is CREATED, COMPLETED or CANCELED or, while listeners run, CREATING,
	// ASSIGNING, UPDATING, COMPLETING or CANCELING.
	State string
	// Started is set once the assignee has begun the work.
	Started                         bool
	Assignee                        string
	CandidateUsers, CandidateGroups []string
	Priority                        int
	DueDate, FollowUpDate           time.Time
	FormKey                         Key
	ExternalForm                    string
	Headers                         map[string]string
	// Tags are those of the process instance.
	Tags               []string
	CreatedAt, EndedAt time.Time
}

// Incident is a failure that waits, or waited, for a person.
type Incident struct {
	Key Key
	Location
	// State is ACTIVE or RESOLVED.
	State string
	// ErrorType is Camunda's classification, and FailureKind is Belay's.
	ErrorType, FailureKind string
	// ErrorCode is set for a BPMN error.
	ErrorCode, Message    string
	JobKey                Key
	JobType               string
	CreatedAt, ResolvedAt time.Time
}

// MessageSubscription is an element's wait for a message. ElementID is that of the event.
type MessageSubscription struct {
	Key Key
	Location
	ProcessName                 string
	Version                     int
	MessageName, CorrelationKey string
	// Type is PROCESS_EVENT, since searches do not show the subscriptions of start events.
	Type string
	// State is CREATED while it is open, and then CORRELATED or DELETED.
	State     string
	UpdatedAt time.Time
}

// CorrelatedMessage is one message that reached one subscription.
type CorrelatedMessage struct {
	SubscriptionKey, MessageKey Key
	Location
	MessageName, CorrelationKey string
	CorrelatedAt                time.Time
}
