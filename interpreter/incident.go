package interpreter

import (
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/state"
)

// raise makes the element wait for a person.
func (x *run) raise(e *state.Element, r remedy) {
	suspends := r.Action == bpmn.ActionSuspend
	if old := e.Incident; old != nil {
		// An element has one incident. One for work that has stopped says more
		// than one for work that is late, so it stays.
		if r.Failure.Running && !suspends {
			return
		}
		suspends = suspends || old.Suspends
		if r.Failure.Running {
			r.Failure = &old.Failure
		}
		x.endIncident(old)
	}
	incident := &state.Incident{Key: x.newKey(), Failure: *r.Failure, Suspends: suspends, CreatedAt: x.now}
	incident.Own(e)
	if job := e.Job; job != nil {
		incident.JobKey, incident.JobType = job.Key, job.Type
		// A worker that holds the job may still answer, so that its result is not lost.
		if job.State != api.JobBlocked && job.State != api.JobLocked && !suspends {
			x.withhold(job, api.JobBlocked, 0, state.JobUpdated)
		}
	}
	x.writer.Record(state.IncidentCreated, incident)
	if x.result.FailedAgain == nil && x.wasRetried(e) {
		x.result.FailedAgain = incident
	}
	if suspends {
		x.suspend()
	}
	if r.byPolicy() {
		x.startHandler(e, r.Failure)
	}
}

func (x *run) wasRetried(e *state.Element) bool {
	return slices.ContainsFunc(x.retried, func(old *state.Element) bool {
		// A join that was stuck is tried again as a new element.
		return old == e || old.Stuck && old.Node == e.Node && old.ScopeKey == e.ScopeKey
	})
}

func (x *run) endIncident(incident *state.Incident) {
	incident.Resolved, incident.ResolvedAt = true, x.now
	x.writer.Record(state.IncidentResolved, incident)
}

// closeIncident ends the element's incident, if any, without trying anything again.
func (x *run) closeIncident(e *state.Element) {
	incident := e.Incident
	if incident == nil {
		return
	}
	x.endIncident(incident)
	if incident.Suspends && len(x.suspenders()) == 0 {
		x.resume()
	}
}

// resolve ends an incident and repeats what failed.
func (x *run) resolve(incident *state.Incident) {
	e := incident.Element
	x.closeIncident(e)
	x.retried = append(x.retried, e)
	if scope := e.FlowScope(); scope != nil && scope.Hops > 0 {
		scope.Hops = 0
		x.touch(scope)
	}
	switch job := e.Job; {
	case e.Stuck:
		x.terminate(e) // its scope then looks at its joins afresh
	case job != nil:
		if job.State == api.JobBlocked {
			x.offer(job, state.JobUpdated)
		}
	case incident.Running:
	case e.Phase < state.Waiting:
		e.Phase, e.Listener = state.Activating, 0
	default:
		e.Listener = 0
	}
	x.schedule(e)
	x.repairCycles(e)
}

func (x *run) openIncident(key state.Key) (*state.Incident, *Rejection) {
	if incident := state.Find[*state.Incident](x.state, key); incident != nil {
		return incident, nil
	}
	return nil, reject(api.NotFound, "no open incident has the key %d", key)
}

// lacksRetries reports whether an incident's job must be given retries before it can be offered again.
func lacksRetries(incident *state.Incident) bool {
	job := incident.Element.Job
	return job != nil && job.State == api.JobBlocked && job.Retries <= 0 && job.Failures > 0
}

func (x *run) onResolveIncident(c api.ResolveIncident) *Rejection {
	incident, rejection := x.openIncident(c.Incident)
	if rejection != nil {
		return rejection
	}
	if lacksRetries(incident) {
		return reject(api.InvalidState, "job %d has no retries left; give it some before resolving incident %d", incident.Element.Job.Key, c.Incident)
	}
	x.note(incident.Element, &state.Note{Action: api.ActionResolve, Actor: x.actor(c.Actor)})
	x.resolve(incident)
	return nil
}

func (x *run) onRetryIncident(c api.RetryIncident) *Rejection {
	if c.Retries < 0 {
		return reject(api.InvalidArgument, "retries must be at least 1, but is %d", c.Retries)
	}
	incident, rejection := x.openIncident(c.Incident)
	if rejection != nil {
		return rejection
	}
	e := incident.Element
	keepsInputs := correctsAnInput(e, c.Variables)
	inputs, rejection := x.inputsAfter(e, c.Variables, keepsInputs)
	if rejection != nil {
		return rejection
	}
	x.note(e, &state.Note{Action: api.ActionRetry, Actor: x.actor(c.Actor), Reason: clipped(c.Reason)})
	x.correct(e, c.Variables, false)
	x.setLocals(e, inputs)
	x.retry(incident, c.Retries)
	if keepsInputs && e.Phase == state.Activating {
		x.activateAsMapped(e)
	}
	return nil
}

// retry resolves an incident, and first gives its job the retries that it needs.
func (x *run) retry(incident *state.Incident, retries int) {
	job := incident.Element.Job
	if retries == 0 && lacksRetries(incident) {
		retries = x.fullRetries(job)
	}
	if job != nil && retries > 0 {
		job.Retries = retries
		x.recordJob(state.JobRetriesUpdated, job)
	}
	x.resolve(incident)
}
