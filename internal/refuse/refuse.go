// Package refuse makes and recognises the errors that answer a caller.
package refuse

import (
	"context"
	"errors"
	"fmt"

	"github.com/belay-bpmn/belay/api"
)

// With is an error with this code.
func With(code api.Code, format string, args ...any) error {
	return &api.Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Invalid is an error with the code InvalidArgument.
func Invalid(format string, args ...any) error { return With(api.InvalidArgument, format, args...) }

// NotFound is an error with the code NotFound.
func NotFound(format string, args ...any) error { return With(api.NotFound, format, args...) }

// Late answers a caller whose context has ended. It wraps that context's error.
func Late(ctx context.Context, format string, args ...any) error {
	return &api.Error{Code: api.DeadlineExceeded, Message: fmt.Sprintf(format, args...), Cause: ctx.Err()}
}

// Closed answers callers who come while the engine closes.
func Closed() error { return With(api.Unavailable, "the engine is shutting down") }

// Is tells an answer to one caller from an error that spoils a whole transaction.
func Is(err error) bool {
	_, ok := errors.AsType[*api.Error](err)
	return ok
}

// Unless drops a refusal, for work whose target may rightly be gone.
func Unless(err error) error {
	if Is(err) {
		return nil
	}
	return err
}
