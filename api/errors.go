package api

import "errors"

// Error is a refusal or a failure, with a code from Camunda's API.
type Error struct {
	Code    Code
	Message string
	// Cause is what errors.Is finds behind it, such as the error of the caller's context.
	Cause error
}

func (e *Error) Error() string { return e.Message }

// Unwrap gives the Cause.
func (e *Error) Unwrap() error { return e.Cause }

// Code classifies an Error.
type Code string

// The codes of errors.
const (
	InvalidArgument Code = "INVALID_ARGUMENT"
	NotFound        Code = "NOT_FOUND"
	InvalidState    Code = "INVALID_STATE"
	AlreadyExists   Code = "ALREADY_EXISTS"
	// ResourceExhausted and Unavailable say that nothing was applied, and that trying again may work.
	ResourceExhausted Code = "RESOURCE_EXHAUSTED"
	Unavailable       Code = "UNAVAILABLE"
	// After DeadlineExceeded and Internal the command may have been applied.
	DeadlineExceeded Code = "DEADLINE_EXCEEDED"
	Internal         Code = "INTERNAL"
)

// CodeOf is the code of an Error; Internal for any other error, and empty for nil.
func CodeOf(err error) Code {
	if err == nil {
		return ""
	}
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.Code
	}
	return Internal
}
