package engine

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"
)

// BusinessError is an error by which a handler throws a BPMN error. It may be wrapped.
type BusinessError struct {
	// Code is matched against the errorCode of the diagram's error events.
	Code    string
	Message string
	// Variables is a struct or a map for the event that catches the error, or nil.
	// A boundary event passes them on only through its output mappings.
	Variables any
}

func (e *BusinessError) Error() string { return e.Code + ": " + e.Message }

// runJob calls the handler's function, and returns once its answer is committed.
func (h *Handler) runJob(job *ActivatedJob) {
	ctx := &jobContext{handler: h, job: job}
	defer ctx.end()
	answer, err := h.attempt(ctx)
	if err == nil {
		// An answer that is refused, such as a BPMN error from a listener, is a failure like any other.
		if err = h.answer(answer); err == nil || CodeOf(err) != InvalidArgument && CodeOf(err) != InvalidState {
			h.logLost(job, err)
			return
		}
	}
	failure := FailJob{Job: job.Key, Retries: job.Retries - 1, Message: err.Error(), BackoffMillis: h.config.RetryDelay.Milliseconds()}
	switch {
	case h.working.Err() != nil:
		failure.Retries, failure.BackoffMillis = job.Retries, 0
	case ctx.isOverdue():
		return // the engine has dealt with the timeout, and the job may be in its next attempt
	}
	h.logLost(job, h.answer(failure))
}

// attempt gives the command that completes the job or throws its error.
func (h *Handler) attempt(ctx *jobContext) (answer Command, err error) {
	job := ctx.job
	defer func() {
		if cause := recover(); cause != nil {
			h.engine.log.Error("a handler panicked", "jobType", job.Type, "job", job.Key, "error", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("the handler panicked: %v", cause)
		}
	}()
	result, err := h.call(ctx, job.Variables)
	if err == nil {
		return CompleteJob{Job: job.Key, Variables: result}, nil
	}
	thrown, ok := errors.AsType[*BusinessError](err)
	if !ok {
		return nil, errors.New(err.Error()) // here, since a nil pointer's Error may panic too
	}
	variables, err := VariablesOf(thrown.Variables)
	return ThrowError{Job: job.Key, Code: thrown.Code, Message: thrown.Message, Variables: variables}, err
}

// answer insists while the queue is full or the store away, since the work has been done.
func (h *Handler) answer(command Command) error {
	for delay := time.Millisecond; ; delay = min(2*delay, failurePause) {
		err := h.engine.Begin(context.Background(), command)
		if code := CodeOf(err); code != ResourceExhausted && code != Unavailable || !pause(h.working, delay) {
			return err
		}
	}
}

// logLost reports an answer that was not taken, unless the job had simply gone.
func (h *Handler) logLost(job *ActivatedJob, err error) {
	if err != nil && CodeOf(err) != NotFound {
		h.engine.log.Warn("a handler's answer was not taken", "jobType", job.Type, "job", job.Key, "error", err)
	}
}

// JobFrom gives the job of a handler's context, and nil for any other. It must not be changed.
func JobFrom(ctx context.Context) *ActivatedJob {
	job, _ := ctx.Value(jobKey{}).(*ActivatedJob)
	return job
}

type jobKey struct{}

// jobContext ends with its job's time limit. It sets a timer only once it is
// asked, which a quick handler never does.
type jobContext struct {
	handler *Handler
	job     *ActivatedJob

	once   sync.Once
	timed  context.Context
	cancel context.CancelFunc
}

func (c *jobContext) Deadline() (time.Time, bool) { return c.armed().Deadline() }
func (c *jobContext) Done() <-chan struct{}       { return c.armed().Done() }

func (c *jobContext) Err() error {
	if c.armed().Err() == nil {
		return nil
	}
	return context.Cause(c.timed)
}

func (c *jobContext) Value(key any) any {
	if key == (jobKey{}) {
		return c.job
	}
	return c.armed().Value(key)
}

func (c *jobContext) armed() context.Context {
	c.once.Do(func() {
		if !c.handler.engine.config.ControlledClock {
			c.timed, c.cancel = context.WithDeadline(c.handler.working, time.UnixMilli(c.job.Deadline))
			return
		}
		timed, cancel := context.WithCancelCause(c.handler.working)
		c.timed, c.cancel = timed, func() { cancel(nil) }
		go c.followClock(cancel)
	})
	return c.timed
}

// clockPoll is how often a job's context looks at a controlled clock, which any node may move.
const clockPoll = 20 * time.Millisecond

func (c *jobContext) followClock(cancel context.CancelCauseFunc) {
	for pause(c.timed, clockPoll) {
		if c.isOverdue() {
			cancel(context.DeadlineExceeded)
		}
	}
}

func (c *jobContext) isOverdue() bool {
	now := time.Now()
	if e := c.handler.engine; e.config.ControlledClock {
		now, _ = e.Now(c.handler.working) // on an error the zero time, so not overdue
	}
	return now.UnixMilli() >= c.job.Deadline
}

var endedContext, endContext = func() (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx, cancel
}()

func (c *jobContext) end() {
	c.once.Do(func() { c.timed, c.cancel = endedContext, endContext })
	c.cancel()
}
