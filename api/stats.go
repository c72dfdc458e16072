package api

import (
	"time"

	"github.com/belay-bpmn/belay/bpmn"
)

// Stats counts what this node has committed since it was opened.
type Stats struct {
	// These count root instances. Those that a failure ended are among the terminated too.
	InstancesStarted, InstancesCompleted, InstancesTerminated, InstancesFailed int64

	JobsActivated, JobsCompleted, JobsFailed, JobsTimedOut int64

	// Incidents counts those raised, and Actions those that policies and people applied.
	Incidents map[bpmn.FailureKind]int64
	Actions   map[bpmn.Action]int64

	// Commands counts the requests that shared the Commits, and CommitTime how long it took to write and sync those.
	Commits, Commands int64
	CommitTime        time.Duration
	// SetAside counts the instances and other stored work that could not be read or done.
	SetAside int64
	// Shed counts the commands that were refused because too many were waiting.
	Shed int64
	// SpansLost counts the spans that the Tracer could not deliver.
	SpansLost int64

	// Queued is the number of commands that wait now.
	Queued int
	// PendingAlerts is the number of events that the webhook, on any node, has yet to accept.
	PendingAlerts int64
}

// Verdict is what engine.Verify found.
type Verdict struct {
	// Instances counts root instances, and Running those that have not ended.
	Instances, Running int
	// Findings is empty if the store is sound.
	Findings []string
	// More says that there are findings beyond those listed.
	More bool
}
