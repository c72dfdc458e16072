package interpreter

import (
	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/state"
)

// CompleteCommitted completes a job whose worker has committed its own data together
// with this answer. The work is known to be done and cannot be done again, so
// it also holds if a later attempt has failed meanwhile, and closes that one's incident.
type CompleteCommitted struct {
	Job       state.Key
	Variables state.Variables
}

// Target is the Job.
func (c CompleteCommitted) Target() state.Key { return c.Job }

func (c CompleteCommitted) run(x *run) *Rejection {
	answer := api.CompleteJob{Job: c.Job, Variables: c.Variables}
	job, rejection := x.liveJob(c.Job)
	if rejection == nil {
		rejection = x.checkResult(answer, job)
	}
	if rejection != nil {
		return rejection
	}
	if e := job.Element; job.State == api.JobBlocked {
		e.Deferred = nil
		x.touch(e)
		x.closeIncident(e)
	}
	x.completeJob(job, answer)
	return nil
}

// AbandonJob gives a job an incident because its CompleteCommitted was refused.
// No policy answers it, since another attempt would do the work twice.
type AbandonJob struct {
	Job     state.Key
	Message string
}

// Target is the Job.
func (c AbandonJob) Target() state.Key { return c.Job }

func (c AbandonJob) run(x *run) *Rejection {
	job, rejection := x.liveJob(c.Job)
	if rejection != nil || x.terminateIfDoomed(job.Element) {
		return rejection
	}
	job.Unsure = true
	x.withhold(job, api.JobBlocked, 0, state.JobUpdated)
	x.failWithIncident(job.Element, failed(bpmn.FailureConstraint, noRetries(job), "%s", clipped(c.Message)))
	return nil
}
