// Package panics keeps a bug in Belay from ending the program that it runs in.
package panics

import (
	"fmt"
	"runtime/debug"
)

// Error is a panic that was caught.
type Error struct {
	Message string
	Stack   []byte
}

func (e *Error) Error() string { return "Belay met a fault of its own; please report it: " + e.Message }

// Catch calls work, and turns its panic into an *Error.
func Catch(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = &Error{fmt.Sprint(cause), debug.Stack()}
		}
	}()
	return work()
}
