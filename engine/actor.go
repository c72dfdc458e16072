package engine

import (
	"context"

	"github.com/belay-bpmn/belay/engine/internal/execution"
)

// WithActor returns a context whose commands the history credits to a person or a client.
// The Actor of a command that has one comes first.
func WithActor(ctx context.Context, name string) context.Context {
	return execution.WithActor(ctx, name)
}
