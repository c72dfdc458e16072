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

	// Processes splits the counts of instances, jobs and incidents by process id.
	Processes map[string]*ProcessStats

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

// OtherName stands for the process ids or job types beyond those that Stats and Backlog name.
// Their number is bounded, since each instance may have a job type of its own.
const OtherName = "(other)"

// ProcessStats is one process's share of Stats.
type ProcessStats struct {
	// Unlike those of Stats, these count called instances too.
	Started, Completed, Terminated, Failed int64
	// Jobs is by job type.
	Jobs      map[string]*JobStats
	Incidents map[bpmn.FailureKind]int64
}

// JobStats counts what has happened to some jobs.
type JobStats struct{ Created, Activated, Completed, Failed, TimedOut, ErrorsThrown int64 }

// Backlog is what waits in the whole store, at the engine's time At.
type Backlog struct {
	At time.Time
	// Jobs has those that are on offer, by job type, and Incidents those that are open, by process id.
	Jobs      map[string]WaitingJobs
	Incidents map[string]int64
	// LateTimers counts the root instances and timer start events whose time passed more
	// than five seconds ago. LateSince is the earliest such time, or zero.
	LateTimers int64
	LateSince  time.Time
}

// WaitingJobs describes the jobs of a type that are on offer.
type WaitingJobs struct {
	Count int64
	// Since is when the one that has waited longest, of the next thousand in line, was last offered. It is zero under OtherName.
	Since time.Time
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
