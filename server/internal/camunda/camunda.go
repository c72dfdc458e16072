// Package camunda holds the conventions that Camunda's REST and gRPC APIs share.
package camunda

import (
	"slices"
	"time"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/wire"
)

// Version is the level of Camunda's API that Belay answers. Modeler compares it with a diagram's.
const Version = "8.9.0"

// LongPoll is how long an activation with this requestTimeout waits for jobs. A negative one does not wait.
func LongPoll(requestTimeout int64) time.Duration {
	if requestTimeout == 0 {
		return 10 * time.Second
	}
	return wire.Millis(requestTimeout).Duration()
}

// RequestTimeout is how long a caller with this requestTimeout waits for an instance's result.
func RequestTimeout(requestTimeout int64) time.Duration {
	if requestTimeout <= 0 {
		return 15 * time.Second
	}
	return wire.Millis(requestTimeout).Duration()
}

// Fetch keeps the variables that are named, or all if none is.
func Fetch(variables engine.Variables, names []string) (kept engine.Variables) {
	if len(names) == 0 {
		return variables
	}
	names = slices.Sorted(slices.Values(names))
	for _, variable := range variables {
		if _, ok := slices.BinarySearch(names, variable.Name); ok {
			kept = append(kept, variable)
		}
	}
	return kept
}
