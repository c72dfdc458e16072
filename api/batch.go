package api

import (
	"time"

	"github.com/belay-bpmn/belay/bpmn"
)

// BatchFilter chooses what a batch acts on. All fields that are set must hold.
type BatchFilter struct {
	// These choose process instances. Where is any filter of their search.
	ProcessID                   string
	Version                     int
	StartedAfter, StartedBefore time.Time
	Instances                   []Key
	Where                       Filter

	// These choose active elements in them. Kind and Message are those of an open incident.
	ElementID, JobType, Assignee string
	Kind                         bpmn.FailureKind
	Message                      string
}

// Batch is one command that is applied to many matches, with its progress.
type Batch struct {
	Key Key
	// Type is Camunda's name for the operation, such as CANCEL_PROCESS_INSTANCE,
	// or INTERVENE_ELEMENT, INTERVENE_PROCESS_INSTANCE or REPORT_FAILURE.
	Type string
	// Action is Belay's, such as "retry" or "reoffer".
	Action, Actor string
	// State is ACTIVE, SUSPENDED, CANCELED, COMPLETED or, if an item failed, PARTIALLY_COMPLETED.
	State string
	// Skipped counts the matches that were gone by their turn, and Failed those that refused the command.
	Total, Completed, Skipped, Failed int
	StartedAt, EndedAt                time.Time
}

// BatchItem is one match of a batch, and what became of it.
type BatchItem struct {
	// Position orders the items.
	Position Key
	BatchKey Key
	// Type is the batch's.
	Type string
	// Key is that of the incident, element instance or process instance.
	Key, InstanceKey, RootKey Key
	// State is ACTIVE, COMPLETED, SKIPPED, FAILED or CANCELED.
	State       string
	ProcessedAt time.Time
	Error       string
}
