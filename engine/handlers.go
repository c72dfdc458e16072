package engine

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	"github.com/belay-bpmn/belay/engine/internal/handlers"
	"github.com/belay-bpmn/belay/internal/refuse"
)

// HandlerConfig says which jobs a handler takes, and how. Only Type is required.
type HandlerConfig struct {
	// Type is the job type, as the diagram's task definition gives it.
	Type string
	// Worker is the name that the history shows; "go" by default.
	Worker string
	// Concurrency is the most jobs that run at once; 64 by default.
	Concurrency int
	// Timeout is how long a job is locked for the handler; 5 minutes by default.
	// A shorter belay.timeout in the diagram takes its place.
	Timeout time.Duration
	// RetryDelay is the wait before a failed job is offered again; none by default.
	RetryDelay time.Duration
	// Grace is how long stopping lets running jobs go on before it ends their
	// contexts; 30 seconds by default.
	Grace time.Duration
	// Middleware wraps the function, the first outermost.
	Middleware []Middleware
}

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

// Handler is a function that is registered for a job type.
type Handler struct{ running *handlers.Handler }

// Stop takes no more jobs, and returns once the running ones are answered. After
// the grace period it ends their contexts; a job that then fails keeps its retries.
// Engine.Close stops all handlers.
func (h *Handler) Stop() { h.running.Stop() }

// Handle has a function do the jobs of one type, until the handler is stopped or the engine closed.
//
// In and Out are structs or maps, whose members are variables; struct{} stands
// for none. Only the variables that a struct names are fetched. The context ends
// with the job's time limit, JobFrom gives its job, and its span is that of the instance's trace.
//
// A *BusinessError throws a BPMN error. Any other error, or a panic, fails the
// job and takes one from its retries. A job may be run more than once.
func Handle[In, Out any](e *Engine, config HandlerConfig, do func(context.Context, In) (Out, error)) (*Handler, error) {
	return handle[In, Out](e, config, func(ctx context.Context, job *ActivatedJob, in In) (Command, error) {
		out, err := do(ctx, in)
		return answerOf(job, &out, err)
	})
}

func handle[In, Out any](e *Engine, config HandlerConfig, call func(context.Context, *ActivatedJob, In) (Command, error)) (*Handler, error) {
	for _, t := range []reflect.Type{reflect.TypeFor[In](), reflect.TypeFor[Out]()} {
		if !handlers.HoldsVariables(t) {
			return nil, refuse.Invalid("the handler for %q must take and return a struct or a map, whose members are variables, but has %s", config.Type, t)
		}
	}
	return e.HandleJobs(config, handlers.VariablesToFetch(reflect.TypeFor[In]()), func(ctx context.Context, job *ActivatedJob) (Command, error) {
		var in In
		if err := DecodeVariables(job.Variables, &in); err != nil {
			return nil, err
		}
		return call(ctx, job, in)
	})
}

// answerOf is the command for what a handler's function has returned.
func answerOf(job *ActivatedJob, out any, err error) (Command, error) {
	if thrown, ok := errors.AsType[*BusinessError](err); ok {
		variables, err := VariablesOf(thrown.Variables)
		return ThrowError{Job: job.Key, Code: thrown.Code, Message: thrown.Message, Variables: variables}, err
	} else if err != nil {
		return nil, err
	}
	variables, err := VariablesOf(out)
	return CompleteJob{Job: job.Key, Variables: variables}, err
}

// HandleJobs is Handle for a function that gets the job, with the variables named in fetch
// or else all, and returns the command that answers it. If the function changes the job's lock, it
// sets the job's Deadline to match before it first uses the context.
func (e *Engine) HandleJobs(config HandlerConfig, fetch []string, call JobFunc) (*Handler, error) {
	request := JobRequest{
		Type: config.Type, Worker: cmp.Or(config.Worker, "go"), Timeout: cmp.Or(config.Timeout, 5*time.Minute), Max: cmp.Or(config.Concurrency, 64), Fetch: fetch,
		maxBytes: e.config.Limits.MemoryBytes / 16,
	}
	if err := request.check(1); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(config.Middleware, func(m Middleware) bool { return m == nil }) {
		return nil, refuse.Invalid("a middleware of the handler for %q is nil", config.Type)
	}
	running, err := e.handlers.Start(handlers.Config{
		Engine: e, Log: e.config.Logger, ControlledClock: e.config.ControlledClock, Call: wrap(call, config.Middleware),
		JobType: config.Type, Concurrency: request.Max, RetryDelay: config.RetryDelay, Grace: cmp.Or(config.Grace, 30*time.Second),
		Stream: func(ctx context.Context, send func(*ActivatedJob) error) bool {
			return e.StreamJobs(ctx, request, send) != nil && e.draining.Err() == nil
		},
	})
	if err != nil {
		return nil, err
	}
	return &Handler{running}, nil
}

// JobFrom gives the job of a handler's context, and nil for any other.
func JobFrom(ctx context.Context) *ActivatedJob { return handlers.JobFrom(ctx) }
