// Package refuse words the refusals that the APIs and the console make themselves, as the engine's own.
package refuse

import (
	"fmt"

	"github.com/belay-bpmn/belay/engine"
)

// Invalid is an error with the code InvalidArgument.
func Invalid(format string, args ...any) error {
	return &engine.Error{Code: engine.InvalidArgument, Message: fmt.Sprintf(format, args...)}
}

// NotFound is an error with the code NotFound.
func NotFound(format string, args ...any) error {
	return &engine.Error{Code: engine.NotFound, Message: fmt.Sprintf(format, args...)}
}
