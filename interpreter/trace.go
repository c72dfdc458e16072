package interpreter

import (
	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/state"
)

// Attempt is a worker's try at a job of a traced instance, which has just ended.
type Attempt struct {
	Job     *state.Job
	TakenAt int64
	// How is the intent of the record that has ended it.
	How state.Intent
}

// traceHeaderBytes is room for the names of the headers that carry a trace.
const traceHeaderBytes = len(`"traceparent":"","tracestate":"",`)

func (x *run) trace() string { return x.state.Root().Process.Trace }

// joinTrace makes an instance that has no trace a part of a message's.
func (x *run) joinTrace(trace string) {
	if root := x.state.Root(); trace != "" && root.Process.Trace == "" {
		root.Process.Trace = trace
		x.touch(root)
	}
}

// endAttempt comes before each record of a job, so that no way of losing the lock is missed.
func (x *run) endAttempt(intent state.Intent, job *state.Job) {
	if since, wasLocked := job.LockedSince(); wasLocked && job.State != api.JobLocked && x.trace() != "" {
		x.result.Attempts = append(x.result.Attempts, Attempt{job, since, intent})
	}
}
