package handlers

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine/internal/wake"
	"github.com/belay-bpmn/belay/internal/tracecontext"
)

// runJob calls the handler's function, and returns once its answer is committed.
func (h *Handler) runJob(job *api.ActivatedJob) {
	ctx := &jobContext{handler: h, job: job}
	defer ctx.end()
	answer, err := h.attempt(ctx)
	isDone := false
	if err == nil && answer == nil {
		return
	} else if err == nil {
		// An answer that is refused, such as a BPMN error from a listener, is a failure like any other.
		if err = h.answer(answer); err == nil || api.CodeOf(err) != api.InvalidArgument && api.CodeOf(err) != api.InvalidState {
			h.logLost(job, err)
			return
		}
		_, completes := answer.(api.CompleteJob)
		isDone, err = completes && api.CodeOf(err) == api.InvalidState, fmt.Errorf("%s: %w", tracecontext.Refused, err)
	}
	failure := api.FailJob{Job: job.Key, Retries: job.Retries - 1, Message: err.Error(), Backoff: h.config.RetryDelay, Unsure: isDone}
	switch {
	case h.working.Err() != nil:
		failure.Retries, failure.Backoff, failure.Unsure = job.Retries, 0, true // it was cut short, at any point
	case ctx.isOverdue():
		return // the engine has dealt with the timeout, and the job may be in its next attempt
	}
	h.logLost(job, h.answer(failure))
}

// attempt gives the command that completes the job or throws its error.
func (h *Handler) attempt(ctx *jobContext) (answer api.Command, err error) {
	job := ctx.job
	defer func() {
		if cause := recover(); cause != nil {
			h.config.Log.Error("a handler panicked", "jobType", job.Type, "job", job.Key, "error", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("the handler panicked: %v", cause)
		}
	}()
	if answer, err = h.config.Call(withTrace(ctx, job), job); err != nil {
		return nil, errors.New(err.Error()) // here, since a nil pointer's Error may panic too
	}
	return answer, nil
}

// withTrace makes the job's attempt the context's span, if its instance is traced.
func withTrace(ctx context.Context, job *api.ActivatedJob) context.Context {
	if parent := job.Headers[tracecontext.Parent]; parent != "" {
		return tracecontext.With(ctx, []string{parent}, []string{job.Headers[tracecontext.State]})
	}
	return ctx
}

// answer insists while the queue is full or the store away, since the work has been done.
func (h *Handler) answer(command api.Command) error {
	for delay := time.Millisecond; ; delay = min(2*delay, longestPause) {
		err := h.config.Engine.Begin(context.Background(), command)
		if code := api.CodeOf(err); code != api.ResourceExhausted && code != api.Unavailable || !wake.Pause(h.working, delay) {
			return err
		}
	}
}

// logLost reports an answer that was not taken, unless the job had simply gone.
func (h *Handler) logLost(job *api.ActivatedJob, err error) {
	if err != nil && api.CodeOf(err) != api.NotFound {
		h.config.Log.Warn("a handler's answer was not taken", "jobType", job.Type, "job", job.Key, "error", err)
	}
}

// JobFrom gives the job of a handler's context, and nil for any other.
func JobFrom(ctx context.Context) *api.ActivatedJob {
	job, _ := ctx.Value(jobKey{}).(*api.ActivatedJob)
	return job
}

type jobKey struct{}

// jobContext ends with its job's time limit. It sets a timer only once it is
// asked, which a quick handler never does.
type jobContext struct {
	handler *Handler
	job     *api.ActivatedJob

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
		if !c.handler.config.ControlledClock {
			c.timed, c.cancel = context.WithDeadline(c.handler.working, c.job.Deadline)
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
	for wake.Pause(c.timed, clockPoll) {
		if c.isOverdue() {
			cancel(context.DeadlineExceeded)
		}
	}
}

func (c *jobContext) isOverdue() bool {
	now := time.Now()
	if config := &c.handler.config; config.ControlledClock {
		now, _ = config.Engine.Now(c.handler.working) // on an error the zero time, so not overdue
	}
	return !now.Before(c.job.Deadline)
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
