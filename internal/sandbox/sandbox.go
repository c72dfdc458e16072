// Package sandbox is what scenarios and trial runs share: an engine on a virtual
// clock, and ways to see and describe where its tokens are.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/boundary"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/bpmn/diagram"
	"github.com/belay-bpmn/belay/engine"
)

// Epoch is where the virtual clock starts unless it is told otherwise.
var Epoch = time.Date(2030, time.January, 1, 9, 0, 0, 0, time.UTC)

// Open opens an engine whose clock stands at the given time.
func Open(ctx context.Context, config engine.Config, now time.Time) (*engine.Engine, error) {
	config.ControlledClock = true
	if config.Logger == nil {
		config.Logger = slog.New(slog.DiscardHandler)
	}
	e, err := engine.Open(ctx, config)
	if err != nil {
		return nil, err
	}
	if err := e.PinClock(ctx, now); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}

// After gives the time that an ISO 8601 duration, or one such as 90s, is after now.
func After(now time.Time, duration string) (time.Time, error) {
	if length, err := time.ParseDuration(duration); err == nil {
		return now.Add(length), nil
	}
	millis, err := boundary.ParseDuration(duration, now.UnixMilli())
	return time.UnixMilli(now.UnixMilli() + millis).UTC(), err
}

// Instance is a process instance, running or ended.
type Instance struct {
	Key       engine.Key
	ProcessID string
	// Caller is the call activity, or 0 for a root instance.
	Caller engine.Key
	// State is "active", "completed" or "terminated".
	State string
}

// Tokens lists the active elements of the root instances among these.
func Tokens(ctx context.Context, e *engine.Engine, instances []Instance) ([]api.Token, error) {
	var tokens []api.Token
	for _, instance := range instances {
		if instance.Caller == 0 && instance.State == Active {
			position, err := e.Position(ctx, instance.Key, math.MaxInt)
			if err != nil {
				return nil, err
			}
			tokens = append(tokens, position.Tokens...)
		}
	}
	return tokens, nil
}

// The states of an instance.
const (
	Active     = "active"
	Completed  = "completed"
	Terminated = "terminated"
)

// IsStep reports whether an entry is about an element that a diagram shows as one.
func IsStep(entry engine.Entry) bool {
	return entry.ElementKind != bpmn.ProcessScope && !entry.IsWrapper
}

// Passed gives the element and the flow, if any, that an entry shows a token to have reached.
func Passed(entry engine.Entry) (element, flow string) {
	switch entry.Type {
	case api.ElementActivated:
		return entry.ElementID, entry.Flow
	case api.TokenWaits:
		return "", entry.Flow
	}
	return "", ""
}

// WithFailureKind adds the variable by which a worker names the kind of its failure.
func WithFailureKind(variables engine.Variables, kind engine.FailureKind) engine.Variables {
	return append(variables, api.Pair{Name: "failureKind", JSON: fmt.Appendf(nil, "%q", kind)})
}

// MarkToken shows an active element, and its incident, on a diagram.
func MarkToken(marks map[string]diagram.Mark, token api.Token) {
	mark := marks[token.Node.ID]
	if !token.IsWrapper && token.Node.Kind != bpmn.ProcessScope {
		mark.Active++
	}
	if token.Incident != nil {
		mark.Incidents, mark.Tooltip = mark.Incidents+1, token.Incident.Message
	}
	marks[token.Node.ID] = mark
}
