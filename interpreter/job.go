package interpreter

import (
	"cmp"
	"maps"
	"math"

	"github.com/go-json-experiment/json"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/state"
)

const defaultRetries = 3

// jobOverheadBytes is generous for a delivered job's keys, ids and field names.
const jobOverheadBytes = 1024

// startJob creates the job that plan evaluates.
func (x *run) startJob(e *state.Element, plan func(*state.Element) (*state.Job, *state.Failure)) *state.Failure {
	job, failure := plan(e)
	if failure == nil {
		x.createJob(e, job)
	}
	return failure
}

func (x *run) createJob(e *state.Element, job *state.Job) {
	job.Key, job.CreatedAt = x.newKey(), x.now
	job.Own(e)
	if job.Type == bpmn.MessageConnector {
		job.Chain = cmp.Or(x.result.Chain, &state.Chain{Origin: e.Key})
	}
	x.offer(job, state.JobCreated)
}

// elementJob evaluates the job that does an element's own work.
func (x *run) elementJob(e *state.Element) (*state.Job, *state.Failure) {
	job, failure := x.planJob(e, e.Node.Job)
	switch {
	case failure != nil:
	case e.Node.Kind == bpmn.AdHocSubprocess:
		job.Kind = api.AdHocJob
	case e.Node.UserTask != nil:
		var task *state.UserTask
		if task, failure = x.planUserTask(e); failure == nil {
			job.Headers = append(job.Headers, taskHeaders(e.Node.UserTask, task)...)
		}
	}
	return job, failure
}

func (x *run) planJob(e *state.Element, spec *bpmn.Job) (*state.Job, *state.Failure) {
	job := &state.Job{}
	var failure *state.Failure
	if job.Type, failure = x.name(e, spec.Type, "the job type"); failure != nil {
		return nil, failure
	}
	if job.Retries, failure = x.retries(e, spec); failure != nil {
		return nil, failure
	}
	if job.TimeoutMillis, failure = x.limit(e, e.Node.Policy.Timeout, "belay.timeout"); failure != nil {
		return nil, failure
	}
	if job.PickupMillis, failure = x.limit(e, e.Node.Policy.Pickup, "belay.pickup"); failure != nil {
		return nil, failure
	}
	job.Headers, failure = x.resourceHeader(e, spec.Resources)
	return job, failure
}

func (x *run) retries(e *state.Element, spec *bpmn.Job) (int, *state.Failure) {
	return x.integer(e, spec.Retries, "the job's retries", defaultRetries, math.MinInt32, math.MaxInt32)
}

// resourceHeader tells a worker the keys of the files that its task links to.
func (x *run) resourceHeader(e *state.Element, resources []bpmn.LinkedResource) ([]string, *state.Failure) {
	if len(resources) == 0 {
		return nil, nil
	}
	type link struct {
		Key      state.Key `json:"resourceKey,string"`
		Type     string    `json:"resourceType"`
		LinkName string    `json:"linkName"`
	}
	var links []link
	for _, resource := range resources {
		binding, failure := x.bind(e, resource.Binding)
		if failure != nil {
			return nil, failure
		}
		key := must(x.Catalog.FindResource(resource.ID, binding, x.definition(e)))
		if key == 0 {
			return nil, missing(api.ResourceNotFound, "resource", resource.ID, binding)
		}
		links = append(links, link{key, resource.Type, resource.LinkName})
	}
	return []string{"linkedResources", string(must(json.Marshal(links)))}, nil
}

func (x *run) recordJob(intent state.Intent, job *state.Job) {
	if intent == state.JobFailed || intent == state.JobTimedOut {
		job.Chain = nil
	}
	x.endAttempt(intent, job)
	job.Stamp(intent, x.now)
	x.writer.Record(intent, job)
}

// offer makes a job ready, unless an incident or a suspension holds it back.
func (x *run) offer(job *state.Job, intent state.Intent) {
	e := job.Element
	job.State, job.Due, job.Limit, job.IsParked = api.JobReady, 0, 0, false
	if x.state.Suspended() {
		job.State = api.JobPaused
	} else if e.Incident != nil {
		job.State = api.JobBlocked
	}
	x.recordJob(intent, job)
	if job.PickupMillis > 0 && job.State != api.JobBlocked {
		x.setPickup(e, job.PickupMillis)
	}
}

// withhold takes a job off offer, into the given state.
func (x *run) withhold(job *state.Job, to api.JobState, due int64, intent state.Intent) {
	job.State, job.Due, job.IsParked = to, due, false
	x.recordJob(intent, job)
	if job.PickupMillis > 0 {
		x.setPickup(job.Element, 0)
	}
}

func (x *run) cancelJob(e *state.Element) {
	if e.Job != nil {
		x.withhold(e.Job, api.JobEnded, 0, state.JobCanceled)
	}
}

// jobSpec is the part of the diagram that a live job comes from. Link checks that there is one.
func jobSpec(job *state.Job) *bpmn.Job {
	e := job.Element
	if job.Event == "" {
		return e.Node.Job
	}
	if listeners := e.Node.Listeners[job.Event]; e.Listener >= 0 && e.Listener < len(listeners) {
		return listeners[e.Listener]
	}
	return nil
}

func (c ActivateJob) run(x *run) *Rejection {
	job := state.Find[*state.Job](x.state, c.Job)
	if job == nil || job.State != api.JobReady || job.ReservedFor != "" && job.ReservedFor != c.Worker {
		return reject(api.NotFound, "job %d is not on offer", c.Job)
	}
	if x.state.Suspended() {
		x.withhold(job, api.JobPaused, 0, state.JobUpdated) // alignJobs has not come to it yet
		return nil
	}
	e := job.Element
	if x.terminateIfDoomed(e) {
		return nil
	}
	delivery := x.delivery(job, c.Fetch)
	if delivery.Size > x.Limits.MaxJobBytes {
		x.withhold(job, api.JobBlocked, 0, state.JobUpdated)
		x.fail(e, failed(bpmn.FailureConstraint, api.MessageSizeExceeded,
			"the job takes %d bytes with its variables, but the limit is %d (MaxJobBytes); have the worker fetch fewer variables, or make them smaller",
			delivery.Size, x.Limits.MaxJobBytes))
		return nil
	}
	if c.Room > 0 && delivery.Size > c.Room {
		return &Rejection{Code: NoRoom, Message: "the batch is full"}
	}
	job.Worker, job.Host = c.Worker, calledHost(job)
	job.Attempts++
	if job.TimeoutMillis > 0 {
		job.Limit = later(x.now, job.TimeoutMillis)
	}
	x.withhold(job, api.JobLocked, lockEnd(job, x.now, c.TimeoutMillis), state.JobActivated)
	delivery.Worker, delivery.Attempt, delivery.Deadline = job.Worker, job.Attempts, state.TimeOf(job.Due)
	x.result.Job = delivery
	return nil
}

// endOfTime is the last millisecond of the year 9999, the latest that a date can be written as.
const endOfTime = 253402300799999

// later adds a caller's duration to a time without overflowing.
func later(now, millis int64) int64 { return min(now+min(millis, endOfTime), endOfTime) }

func lockEnd(job *state.Job, now, timeoutMillis int64) int64 {
	if job.Limit != 0 {
		return min(later(now, timeoutMillis), job.Limit)
	}
	return later(now, timeoutMillis)
}

// delivery shares nothing that later commands change. Its headers, tags and values are still the state's own.
func (x *run) delivery(job *state.Job, fetch []string) *api.ActivatedJob {
	e := job.Element
	definition := x.definition(e)
	d := &api.ActivatedJob{
		Key: job.Key, Type: job.Type, Kind: job.Kind, Event: job.Event,
		Definition: definition.Key, ProcessID: definition.Process.ID, Version: definition.Version,
		Root: x.state.Key(), Instance: e.Instance.Key, Element: e.Key, ElementID: e.ID, Retries: job.Retries,
		Headers: JobHeaders(job), Variables: e.Fetch(fetch), Tags: e.Instance.Process.Tags, BusinessID: e.Instance.Process.BusinessID,
	}
	if job.Kind == api.TaskListenerJob {
		d.Task = taskDelivery(e.Task)
		d.Variables = withPayload(d.Variables, e.Payload, fetch)
	}
	d.Size = jobOverheadBytes + d.Variables.Size() + len(d.Type) + len(d.BusinessID)
	for _, tag := range d.Tags {
		d.Size += len(tag)
	}
	if trace := x.trace(); trace != "" {
		d.Size += traceHeaderBytes + len(trace) // the engine adds them
	}
	for name, value := range d.Headers {
		d.Size += len(name) + len(value) + len(`"":"",`)
	}
	return d
}

// JobHeaders is the custom headers of a live job. The caller must not change them.
func JobHeaders(job *state.Job) map[string]string {
	static := jobSpec(job).Headers
	if len(job.Headers) == 0 {
		return static
	}
	headers := make(map[string]string, len(static)+len(job.Headers)/2)
	maps.Copy(headers, static)
	for i := 0; i+1 < len(job.Headers); i += 2 {
		headers[job.Headers[i]] = job.Headers[i+1]
	}
	maps.DeleteFunc(headers, func(_, value string) bool { return value == "" })
	return headers
}

func (c ReleaseJob) run(x *run) *Rejection {
	job := state.Find[*state.Job](x.state, c.Job)
	if job == nil || job.State != api.JobLocked || job.Attempts != c.Attempt {
		return reject(api.NotFound, "job %d is no longer locked for that attempt", c.Job)
	}
	job.Attempts--
	job.Worker = ""
	x.offer(job, state.JobUpdated)
	x.result.Attempts = nil // no worker has made it
	return nil
}

// jobDue ends a job's backoff or its lock.
func (x *run) jobDue(job *state.Job) {
	if job.State == api.JobBackingOff {
		x.offer(job, state.JobUpdated)
		return
	}
	job.Unsure = true
	if job.TimeoutMillis == 0 {
		x.reportAttempt(job)
		x.offer(job, state.JobTimedOut)
		return
	}
	failure := failed(bpmn.FailureTimeout, noRetries(job), "expected worker %q to answer within %s, but it did not",
		job.Worker, expressions.DurationText(job.TimeoutMillis))
	if job.Due < job.Limit {
		failure.Message = "expected worker " + quote(job.Worker) + " to answer before its lock on the job ran out, but it did not"
	}
	x.attemptFailed(job, state.JobTimedOut, job.Retries-1, 0, failure)
}

func noRetries(job *state.Job) api.ErrorType {
	return [...]api.ErrorType{
		api.ElementJob:           api.JobNoRetries,
		api.ExecutionListenerJob: api.ExecutionListenerNoRetries,
		api.TaskListenerJob:      api.TaskListenerNoRetries,
		api.AdHocJob:             api.AdHocNoRetries,
	}[job.Kind]
}
