package api

import (
	"time"

	"github.com/belay-bpmn/belay/bpmn"
)

// EntryType says what a history entry reports.
type EntryType string

// The types of entry.
const (
	ElementActivated  EntryType = "element activated"
	ElementCompleted  EntryType = "element completed"
	ElementTerminated EntryType = "element terminated"
	ElementMigrated   EntryType = "element migrated"
	// TokenWaits is a token's arrival at a join.
	TokenWaits      EntryType = "token waits"
	JobCreated      EntryType = "job created"
	JobActivated    EntryType = "job activated"
	JobCompleted    EntryType = "job completed"
	JobFailed       EntryType = "job failed"
	JobErrorThrown  EntryType = "job threw error"
	JobTimedOut     EntryType = "job timed out"
	JobCanceled     EntryType = "job canceled"
	JobRetriesSet   EntryType = "job retries set"
	TaskCreated     EntryType = "task created"
	TaskAssigned    EntryType = "task assigned"
	TaskUpdated     EntryType = "task updated"
	TaskStarted     EntryType = "task started"
	TaskCompleted   EntryType = "task completed"
	TaskCanceled    EntryType = "task canceled"
	TaskDenied      EntryType = "task change denied"
	EventAwaited    EntryType = "event awaited"
	EventTriggered  EntryType = "event triggered"
	VariableSet     EntryType = "variable set"
	DecisionMade    EntryType = "decision evaluated"
	IncidentCreated EntryType = "incident created"
	IncidentClosed  EntryType = "incident closed"
	// ActionTaken is a failure with its answer, or a person's intervention.
	ActionTaken EntryType = "action taken"
	// WorkSetAside is only ever an event. The stored work with this Key cannot be read or done, and the rest goes on without it.
	WorkSetAside EntryType = "work set aside"
)

// Entry is one thing that happened in an instance. Only the fields that its Type has are set.
type Entry struct {
	// Number counts the entries of the root instance, from 1.
	Number int       `json:"number"`
	At     time.Time `json:"time"`
	Type   EntryType `json:"type"`
	// Text says what happened in one sentence, for people.
	Text string `json:"text"`

	Instance    Key    `json:"processInstanceKey,string"`
	Definition  Key    `json:"processDefinitionKey,string"`
	ProcessID   string `json:"processDefinitionId"`
	Element     Key    `json:"elementInstanceKey,string"`
	ElementID   string `json:"elementId"`
	ElementName string `json:"elementName,omitzero"`
	// ElementKind is bpmn.ProcessScope for the instance itself.
	ElementKind bpmn.Kind `json:"elementType"`
	// IsWrapper is set for a multi-instance body and a path inside an ad-hoc subprocess.
	IsWrapper bool `json:"isWrapper,omitzero"`
	// Iteration counts from 1.
	Iteration int `json:"iteration,omitzero"`
	// Flow is the sequence flow by which the token came.
	Flow string `json:"sequenceFlowId,omitzero"`
	// Undoes is the id of the activity that a compensation handler undoes.
	Undoes string `json:"undoes,omitzero"`

	// Key is that of the job, task, incident or decision evaluation.
	Key Key `json:"key,string,omitzero"`
	// Name is the job's type, the variable's, message's or signal's name, or the decision's id.
	Name string `json:"name,omitzero"`
	// EventID is the event that is awaited or has triggered.
	EventID string `json:"eventId,omitzero"`
	// Value is a variable's JSON, cut short if it is long, or the report of a decision.
	Value string `json:"value,omitzero"`
	// Holder is the worker or the assignee.
	Holder  string `json:"holder,omitzero"`
	Attempt int    `json:"attempt,omitzero"`
	Retries *int   `json:"retries,omitzero"`
	// Until is the time of the next attempt, or when a timer is due.
	Until time.Time `json:"until,omitzero"`

	// Failure is what failed; at the end of an instance, what ended it.
	Failure *Failure    `json:"failure,omitzero"`
	Action  bpmn.Action `json:"action,omitzero"`
	// Policy and PolicyElement name the property that chose the action, if no person did. Actor is the person or client whose deed an entry is.
	Policy        string `json:"policy,omitzero"`
	PolicyElement string `json:"policyElementId,omitzero"`
	Actor         string `json:"actor,omitzero"`
	Reason        string `json:"reason,omitzero"`
	// Target is the catch event, the new assignee or the handler process.
	Target string `json:"target,omitzero"`
	// Command is the number that a command got in the application's transaction.
	Command int64 `json:"command,omitzero"`
}

// Failure is something that went wrong at an element.
type Failure struct {
	// Kind is "business" for a BPMN error that was caught.
	Kind      bpmn.FailureKind `json:"kind,omitzero"`
	ErrorType ErrorType        `json:"errorType,omitzero"`
	Code      string           `json:"code,omitzero"`
	Message   string           `json:"message,omitzero"`
	ElementID string           `json:"elementId"`
	Attempts  int              `json:"attempts,omitzero"`
	// Reporter is who reported it from outside.
	Reporter string `json:"reporter,omitzero"`
}
