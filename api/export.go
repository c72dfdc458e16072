package api

import "time"

// ExportQuery chooses finished root instances. The zero value is all of them.
type ExportQuery struct {
	// After is a cursor from an earlier export with the same ProcessID.
	After string
	// SkipExpired goes on from After even if retention has deleted instances that follow it.
	SkipExpired bool
	// ProcessID, if set, leaves out the instances of other processes.
	ProcessID string
	// Limit bounds the instances, unless it is 0.
	Limit int
}

// ExportedDeleted is the State of an instance that was deleted before it was exported. Only its key and its end are known.
const ExportedDeleted = "DELETED"

// ExportedInstance is a finished root instance, or a part of one that has very many steps.
type ExportedInstance struct {
	Key           Key      `json:"processInstanceKey,string"`
	ProcessID     string   `json:"processDefinitionId,omitzero"`
	Version       int      `json:"processDefinitionVersion,omitzero"`
	DefinitionKey Key      `json:"processDefinitionKey,string,omitzero"`
	BusinessID    string   `json:"businessId,omitzero"`
	Tags          []string `json:"tags,omitempty"`
	// State is COMPLETED, TERMINATED or ExportedDeleted.
	State string `json:"state"`
	// Outcome and OutcomeName are as in ProcessInstance.
	Outcome     string    `json:"outcome,omitzero"`
	OutcomeName string    `json:"outcomeName,omitzero"`
	StartedAt   time.Time `json:"startDate,omitzero"`
	EndedAt     time.Time `json:"endDate"`
	StartedBy   string    `json:"startedBy,omitzero"`
	// Variables are those of the process as it ended. Only an instance's last part has them.
	Variables Variables `json:"variables,omitzero"`
	// Steps include those of called instances, and are in the order of their starts within a part.
	Steps []ExportedStep `json:"steps"`
	// More says that another part of the instance follows.
	More bool `json:"more,omitzero"`
	// Damage says why the rest of the history could not be read.
	Damage string `json:"damage,omitzero"`
	// Cursor, as ExportQuery.After, gives what follows.
	Cursor string `json:"cursor"`
}

// ExportedStep is one pass through an activity, an event, a gateway or a called process.
type ExportedStep struct {
	Key       Key    `json:"elementInstanceKey,string"`
	ElementID string `json:"elementId"`
	Name      string `json:"elementName,omitzero"`
	// Type is as in ElementInstance, or PROCESS.
	Type string `json:"type"`
	// State is COMPLETED or TERMINATED.
	State     string    `json:"state"`
	StartedAt time.Time `json:"startDate"`
	EndedAt   time.Time `json:"endDate"`
	// Actor is who completed the task, sent the event or intervened, and Worker who last held the job.
	Actor  string `json:"actor,omitzero"`
	Worker string `json:"worker,omitzero"`
	// Attempts counts how often workers took the step's jobs.
	Attempts int `json:"attempts,omitzero"`
	// Undoes is the id of the activity that the step compensated.
	Undoes string `json:"undoes,omitzero"`
	// IsWrapper marks what only holds the iterations or paths of the element with its id.
	IsWrapper bool `json:"isWrapper,omitzero"`
	// InstanceKey and ProcessID are set in a called instance.
	InstanceKey Key    `json:"processInstanceKey,string,omitzero"`
	ProcessID   string `json:"processDefinitionId,omitzero"`
	// Variables are set on a called process.
	Variables Variables `json:"variables,omitzero"`
}
