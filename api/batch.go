package api

import (
	"fmt"
	"strings"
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

	// These choose active elements in them. Kind, Message and Cause are those of an open
	// incident; Cause is an IncidentGroup's, or the message of any of its members.
	ElementID, JobType, Assignee string
	Kind                         bpmn.FailureKind
	Message, Cause               string
}

// String says in words what the filter chooses.
func (f BatchFilter) String() string {
	var parts []string
	add := func(isSet bool, format string, value any) {
		if isSet {
			parts = append(parts, fmt.Sprintf(format, value))
		}
	}
	add(f.ProcessID != "", "process %s", f.ProcessID)
	add(f.Version != 0, "version %d", f.Version)
	add(!f.StartedAfter.IsZero(), "started after %s", f.StartedAfter.UTC().Format(time.RFC3339))
	add(!f.StartedBefore.IsZero(), "started before %s", f.StartedBefore.UTC().Format(time.RFC3339))
	add(f.Instances != nil, "instances named by key: %d", len(f.Instances))
	where, _ := f.Where.MarshalJSON() // a filter that cannot be written is refused by the search
	add(len(f.Where) > 0, "instances where %s", where)
	add(f.ElementID != "", "element %s", f.ElementID)
	add(f.JobType != "", "job type %s", f.JobType)
	add(f.Assignee != "", "assignee %s", f.Assignee)
	add(f.Kind != "", "failure kind %s", f.Kind)
	add(f.Message != "", "message %q", f.Message)
	add(f.Cause != "", "cause %q", CauseOf(f.Cause))
	return strings.Join(parts, ", ")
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
	// Skipped counts the matches that were gone by their turn, and Failed those that
	// refused the command, or whose step was tried again and failed again at once.
	Total, Completed, Skipped, Failed int
	StartedAt, EndedAt                time.Time

	// Selection is the filter in words. It, and the command's Variables and Reason, are not set in the results of a search.
	Selection string
	Variables Variables
	Reason    string
	// Counted is set by a dry run, and stands for its matches; see engine.NewBatch.
	Counted string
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
