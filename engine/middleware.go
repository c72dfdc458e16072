package engine

import (
	"context"
	"errors"
	"slices"
)

// JobFunc does a job, and returns the command that answers it: a CompleteJob or a ThrowError for Handle.
// With an error the job fails. With neither, the function has answered by itself, as HandleInTx's does.
type JobFunc func(context.Context, *ActivatedJob) (Command, error)

// Middleware wraps a handler, such as to log, measure or trace each job. It may pass on another context, change
// the answer, or give one without calling next. As in a handler, a *BusinessError throws a BPMN error.
type Middleware func(next JobFunc) JobFunc

// wrap puts the first middleware outermost.
func wrap(call JobFunc, middleware []Middleware) JobFunc {
	for _, around := range slices.Backward(middleware) {
		call = throwing(around(call))
	}
	return call
}

// throwing has the middleware further out see a BPMN error in one form, whoever has thrown it.
func throwing(call JobFunc) JobFunc {
	return func(ctx context.Context, job *ActivatedJob) (Command, error) {
		answer, err := call(ctx, job)
		if _, isThrown := errors.AsType[*BusinessError](err); isThrown {
			return answerOf(job, nil, err)
		}
		return answer, err
	}
}
