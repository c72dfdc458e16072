package api

import "time"

// ElementCount counts the instances of one element. Iterations count; the body around them counts only for its incidents.
type ElementCount struct {
	ElementID string
	// Incidents counts the active ones that have an incident, or whose called
	// instance has. Active counts the other active ones.
	Active, Incidents   int
	Completed, Canceled int
}

// TakenFlow is a sequence flow that an instance has taken.
type TakenFlow struct {
	ID    string
	Times int
}

// InstanceCount counts the instances of one process definition.
type InstanceCount struct {
	DefinitionKey          Key
	ProcessID, ProcessName string
	Version                int
	Deleted                bool
	// Running includes WithIncident, and Suspended, which counts only root instances.
	Running, WithIncident, Suspended int
	Completed, Terminated            int
}

// SubscriptionCount counts the open message subscriptions of one process definition, and the instances that have them.
type SubscriptionCount struct {
	DefinitionKey            Key
	ProcessID                string
	Subscriptions, Instances int
}

// ReadyJobs counts the jobs of one type that wait for a worker.
type ReadyJobs struct {
	Type string
	// Count stops at 1,000; HasMore says that there are more than that.
	Count   int
	HasMore bool
	// Since is when the first in line was last offered.
	Since time.Time
}

// IncidentGroup is the active incidents that have one cause.
type IncidentGroup struct {
	ProcessID, ElementID, FailureKind string
	// Cause is the CauseOf each member's message. Message is that message if all have the same, and otherwise the Cause.
	Cause, Message string
	// ElementName, ErrorType and JobType are those of some member.
	ElementName, ErrorType, JobType string
	Count                           int
	// FirstKey is the lowest key of a member.
	FirstKey        Key
	FirstAt, LastAt time.Time
}

// Filter finds the group's incidents.
func (g IncidentGroup) Filter() Filter {
	return Filter{
		Equal("state", "ACTIVE"), Equal("processDefinitionId", g.ProcessID), Equal("elementId", g.ElementID),
		Equal("failureKind", g.FailureKind), Equal("cause", g.Cause),
	}
}
