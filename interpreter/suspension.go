package interpreter

import (
	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/state"
)

// A suspended instance takes no steps, so whatever reaches it meanwhile waits
// as a left-over step. Its jobs are not offered and its alarms do not ring.
//
// A policy's suspension lasts as long as its incident. A person's has no incident, and lasts until it is resumed.

func (x *run) suspend() {
	root := x.state.Root()
	if root.Process.Suspended {
		return
	}
	root.Process.Suspended, root.Process.SuspendedAt = true, x.now
	x.touch(root)
	x.alignJobs()
}

// jobsPerCommand are paused or offered in a few milliseconds.
const jobsPerCommand = 2000

// alignJobs pauses the ready jobs of a suspended instance, or offers the paused ones of another.
// It does a command's share; the state is due until Ticks have done the rest.
func (x *run) alignJobs() {
	left := jobsPerCommand
	for e := range x.state.Root().Tree() {
		if left == 0 || !x.state.HasJobsToAlign() {
			return
		}
		switch job := e.Job; {
		case job == nil:
			continue
		case x.state.Suspended() && job.State == api.JobReady:
			job.State = api.JobPaused
		case x.state.Suspended() || job.State != api.JobPaused:
			continue
		case e.Incident != nil && !e.Incident.Suspends:
			job.State = api.JobBlocked
		default:
			job.State = api.JobReady
		}
		left--
		x.recordJob(state.JobUpdated, e.Job)
	}
}

// resume lets the instance go on, with its time limits where they stood.
func (x *run) resume() {
	root := x.state.Root()
	if !root.Process.Suspended {
		return
	}
	pause := max(x.now-root.Process.SuspendedAt, 0)
	root.Process.Suspended, root.Process.SuspendedAt = false, 0
	x.touch(root)
	for e := range root.Tree() {
		for _, b := range e.Subscriptions {
			if b.Kind.IsLimit() {
				b.Due, b.Anchor = b.Due+pause, b.Anchor+pause
				x.recordSubscription(state.SubscriptionUpdated, b)
			}
		}
		if job := e.Job; job != nil && job.State == api.JobLocked && job.Limit != 0 {
			job.Due, job.Limit = job.Due+pause, job.Limit+pause
			x.recordJob(state.JobUpdated, job)
		}
	}
	x.alignJobs()
}

// suspenders lists the open incidents that keep the instance suspended.
func (x *run) suspenders() []*state.Incident {
	var incidents []*state.Incident
	for e := range x.state.Root().Tree() {
		if e.Incident != nil && e.Incident.Suspends {
			incidents = append(incidents, e.Incident)
		}
	}
	return incidents
}

// abandonSuspension resumes an instance so that all its work can be stopped.
func (x *run) abandonSuspension() {
	if !x.state.Suspended() {
		return
	}
	for _, incident := range x.suspenders() {
		if e := incident.Element; e.Going() {
			x.endIncident(incident)
			x.schedule(e)
		} else {
			x.retry(incident, 0) // its canceling listener is still to run
		}
	}
	x.resume()
}

// resumeAndRetry also tries again whatever failure had the instance suspended.
func (x *run) resumeAndRetry() {
	for _, incident := range x.suspenders() {
		if !incident.Resolved {
			x.retry(incident, 0)
		}
	}
	x.resume()
}
