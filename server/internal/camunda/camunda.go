// Package camunda holds the conventions that Camunda's REST and gRPC APIs share.
package camunda

import (
	"fmt"
	"slices"
	"time"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/refuse"
)

const (
	// Version is the level of Camunda's API that Belay answers. Modeler compares it with a diagram's.
	Version = "8.9.0"
	// Tenant is the only tenant.
	Tenant = "<default>"
)

// CheckTenant refuses any tenant but the default one, which may be left empty.
func CheckTenant(ids ...string) error {
	for _, id := range ids {
		if id != "" && id != Tenant {
			return refuse.Invalid("Belay has only the tenant %s, not %q", Tenant, id)
		}
	}
	return nil
}

// Millis is a duration given in milliseconds. Callers say "for ever" with the largest
// number that they have, which becomes a hundred years.
func Millis(millis int64) time.Duration {
	const most = 100 * 365 * 24 * 60 * 60 * 1000
	return time.Duration(min(max(millis, -most), most)) * time.Millisecond
}

// LongPoll is how long an activation with this requestTimeout waits for jobs. A negative one does not wait.
func LongPoll(requestTimeout int64) time.Duration {
	if requestTimeout == 0 {
		return 10 * time.Second
	}
	return Millis(requestTimeout)
}

// RequestTimeout is how long a caller with this requestTimeout waits for an instance's result.
func RequestTimeout(requestTimeout int64) time.Duration {
	if requestTimeout <= 0 {
		return 15 * time.Second
	}
	return Millis(requestTimeout)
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

// OptionalKey reads a key for which clients send -1 or 0 to mean none, which is 0.
func OptionalKey(key int64) engine.Key { return engine.Key(max(key, 0)) }

// ParseDate reads an RFC 3339 time as Unix milliseconds. Only the empty text,
// by which clients remove a date, gives 0.
func ParseDate(text string) (int64, error) {
	if text == "" {
		return 0, nil
	}
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return 0, fmt.Errorf("expected a time such as 2030-01-31T09:00:00Z, but found %.40q", text)
	}
	if at.IsZero() || at.UnixMilli() == 0 {
		return 1, nil // either would count as no date
	}
	return at.UnixMilli(), nil
}

// ListenerEvent keeps to the events that clients know, as searches do: to them, beforeAll is a start.
func ListenerEvent(event bpmn.ListenerEvent) bpmn.ListenerEvent {
	if event == bpmn.OnBeforeAll {
		return bpmn.OnStart
	}
	return event
}
