package engine

import (
	"errors"
	"fmt"

	"github.com/belay-bpmn/belay/interpreter"
)

// Code classifies an Error.
type Code = interpreter.Code

// The codes of errors.
const (
	InvalidArgument      = interpreter.InvalidArgument
	NotFound             = interpreter.NotFound
	InvalidState         = interpreter.InvalidState
	AlreadyExists   Code = "ALREADY_EXISTS"
	// ResourceExhausted and Unavailable say that nothing was applied, and that trying again may work.
	ResourceExhausted Code = "RESOURCE_EXHAUSTED"
	Unavailable       Code = "UNAVAILABLE"
	// After DeadlineExceeded and Internal the command may have been applied.
	DeadlineExceeded Code = "DEADLINE_EXCEEDED"
	Internal         Code = "INTERNAL"
)

// CodeOf is the code of an error from this package; Internal for any other, and empty for nil.
func CodeOf(err error) Code {
	if err == nil {
		return ""
	}
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.Code
	}
	return Internal
}

func refuse(code Code, format string, args ...any) error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// isRefusal tells an answer to one caller from an error that spoils the whole transaction.
func isRefusal(err error) bool {
	_, ok := errors.AsType[*Error](err)
	return ok
}

// unlessRefused drops a refusal, for work whose target may rightly be gone.
func unlessRefused(err error) error {
	if isRefusal(err) {
		return nil
	}
	return err
}
