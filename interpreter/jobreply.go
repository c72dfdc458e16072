package interpreter

import (
	"cmp"
	"slices"
	"strings"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/boundary"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/state"
)

func (x *run) liveJob(key state.Key) (*state.Job, *Rejection) {
	if job := state.Find[*state.Job](x.state, key); job != nil {
		return job, nil
	}
	return nil, reject(api.NotFound, "no job has the key %d; it may have been completed, canceled or withdrawn", key)
}

// openJob finds a job that a worker can answer, whoever holds it.
func (x *run) openJob(key state.Key) (*state.Job, *Rejection) {
	job, rejection := x.liveJob(key)
	switch {
	case rejection != nil:
		return nil, rejection
	case job.State == api.JobBackingOff:
		return nil, reject(api.InvalidState, "job %d has failed and waits for its next attempt", key)
	case job.State == api.JobBlocked:
		return nil, reject(api.InvalidState, "job %d has failed and waits for its incident to be resolved", key)
	}
	return job, nil
}

func (x *run) onCompleteJob(c api.CompleteJob) *Rejection {
	job, rejection := x.openJob(c.Job)
	if rejection == nil {
		rejection = x.checkResult(c, job)
	}
	if rejection != nil {
		return rejection
	}
	x.completeJob(job, c)
	return nil
}

// checkWaitingResults refuses a large result that might have to wait in its element, if too many do already.
func (x *run) checkWaitingResults(result state.Variables) *Rejection {
	limit := x.Limits.MaxVariableBytes
	if x.state.PayloadBytes() <= limit || state.BulkOf(result.Size()) == 0 || !x.state.Suspended() && x.checkRoomForNew(result.Size(), len(result)) == nil {
		return nil
	}
	return reject(api.InvalidState, "results of more than %d bytes (MaxVariableBytes) already wait in process instance %d; resolve its incidents, or resume it", limit, x.state.Key())
}

// CheckMessage refuses the variables of a message where a job's result would be, since they wait in the same way.
func CheckMessage(s *state.State, limits Limits, variables state.Variables) error {
	x := run{Env: Env{Limits: limits}, state: s}
	if rejection := x.checkWaitingResults(variables); rejection != nil {
		return rejection
	}
	return nil
}

func (x *run) completeJob(job *state.Job, c api.CompleteJob) {
	e := job.Element
	job.Denied, job.DeniedReason, x.result.Chain = c.Denied, clipped(c.DeniedReason), job.Chain
	x.withhold(job, api.JobEnded, 0, state.JobCompleted)
	switch job.Kind {
	case api.ElementJob:
		x.finishWorkBy(x.sendersOf(c.Variables), e, c.Variables)
	case api.ExecutionListenerJob:
		x.listenerCompleted(e, c.Variables)
	case api.TaskListenerJob:
		x.taskListenerCompleted(e, c)
	case api.AdHocJob:
		x.takeAdHocResult(e, c)
	}
}

func (x *run) checkResult(c api.CompleteJob, job *state.Job) *Rejection {
	switch job.Kind {
	case api.ElementJob:
		return x.checkWaitingResults(c.Variables) // its result waits in the element if there is no room
	case api.TaskListenerJob:
		return x.checkTaskListenerResult(job.Element.Task, c)
	case api.AdHocJob:
		if rejection := x.checkAdHocResult(job.Element, c); rejection != nil {
			return rejection
		}
	}
	return x.needRoom(job.Element, c.Variables, false)
}

func (x *run) onFailJob(c api.FailJob) *Rejection {
	job, rejection := x.openJob(c.Job)
	if rejection == nil {
		rejection = x.needRoom(job.Element, c.Variables, true)
	}
	if rejection != nil {
		return rejection
	}
	x.setLocals(job.Element, c.Variables)
	failure := &state.Failure{Kind: bpmn.FailureAbort, Type: noRetries(job), Message: x.kept(c.Message)}
	named := bpmn.FailureKind(strings.Trim(string(c.Variables.Get("failureKind")), `"`))
	if slices.Contains(bpmn.FailureKinds, named) {
		failure.Kind = named
	}
	job.Unsure = job.Unsure || c.Unsure || failure.Kind == bpmn.FailureTimeout
	x.attemptFailed(job, state.JobFailed, c.Retries, c.Backoff.Milliseconds(), failure)
	return nil
}

// attemptFailed schedules a job's next attempt or, if no retries are left, fails its element.
func (x *run) attemptFailed(job *state.Job, intent state.Intent, retries int, backoffMillis int64, failure *state.Failure) {
	if !isPutOff(job, retries) {
		retries, backoffMillis = x.spare(job, retries, backoffMillis)
		job.Failures++
	}
	job.Retries, job.ErrorCode, job.ErrorMessage = max(retries, 0), "", failure.Message
	if retries > 0 {
		failure = nil
		if backoffMillis <= 0 {
			backoffMillis, failure = x.backoff(job)
		}
	}
	switch {
	case failure != nil:
		failure.Message = cmp.Or(failure.Message, "the worker failed the job with no retries left, and gave no message")
		x.withhold(job, api.JobBlocked, 0, intent)
		x.fail(job.Element, failure)
	case backoffMillis > 0:
		x.withhold(job, api.JobBackingOff, later(x.now, backoffMillis), intent)
	default:
		x.offer(job, intent)
	}
}

// backoff is the policy's wait before the job's next attempt.
func (x *run) backoff(job *state.Job) (int64, *state.Failure) {
	policy := job.Element.Node.Policy
	if policy.RetryDelay == nil {
		return 0, nil
	}
	var values [4]expressions.Value
	for i, setting := range []*expressions.Expression{policy.RetryDelay, policy.RetryFactor, policy.RetryMaxDelay, policy.RetryJitter} {
		if setting == nil {
			continue
		}
		var failure *state.Failure
		if values[i], failure = convert(x, job.Element, setting, "the belay.retry setting", notNull); failure != nil {
			return 0, failure
		}
	}
	backoff, err := boundary.ReadBackoff(values[0], values[1], values[2], values[3], x.now)
	if err != nil {
		return 0, badValue("%v", err)
	}
	return backoff.Before(max(job.Failures, 1), uint64(job.Key)), nil
}

func notNull(value expressions.Value) (expressions.Value, error) {
	if value == nil {
		return nil, expected("a value", value)
	}
	return value, nil
}

func (x *run) onThrowError(c api.ThrowError) *Rejection {
	job, rejection := x.openJob(c.Job)
	switch {
	case rejection != nil:
		return rejection
	case job.Event != "":
		return reject(api.InvalidState, "job %d belongs to a listener, which cannot throw a BPMN error; fail it instead", c.Job)
	case x.doomed(job.Element):
		return reject(api.NotFound, "job %d is being canceled", c.Job)
	}
	e := job.Element
	if rejection := cmp.Or(needLabel("the error code", c.Code), x.needRoom(e, c.Variables, true)); rejection != nil {
		return rejection
	}
	// The worker has said whether the work may have been done, whatever became of earlier attempts.
	job.ErrorCode, job.ErrorMessage, job.Unsure = c.Code, x.kept(c.Message), c.Unsure
	thrown := state.Failure{Kind: businessError, Code: c.Code, Message: job.ErrorMessage}
	x.locate(e, &thrown)
	next := api.JobEnded
	if _, event := x.findCatcher(e, bpmn.ErrorEvent, c.Code); event == nil {
		next = api.JobBlocked
	} else if c.Unsure {
		x.rememberUnsureError(e)
	}
	x.withhold(job, next, 0, state.JobErrorThrown)
	if failure := x.throwError(e, thrown, c.Variables); failure != nil {
		x.fail(e, failure)
	}
	return nil
}

func (x *run) onUpdateJob(c api.UpdateJob) *Rejection {
	job, rejection := x.liveJob(c.Job)
	switch {
	case c.Retries != nil && *c.Retries < 1:
		return reject(api.InvalidArgument, "retries must be at least 1, but is %d", *c.Retries)
	case c.Retries == nil && c.Timeout == nil:
		return reject(api.InvalidArgument, "the update must change the retries, the timeout or both")
	case rejection != nil:
		return rejection
	case c.Timeout != nil && job.State != api.JobLocked:
		return reject(api.InvalidState, "job %d is not held by a worker, so it has no timeout to change", c.Job)
	}
	if c.Retries != nil {
		job.Retries = *c.Retries
		x.recordJob(state.JobRetriesUpdated, job)
	}
	if c.Timeout != nil {
		job.Due = lockEnd(job, x.now, max(c.Timeout.Milliseconds(), 0))
		x.recordJob(state.JobUpdated, job)
	}
	return nil
}
