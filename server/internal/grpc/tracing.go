package grpc

import (
	"context"

	"google.golang.org/grpc/metadata"

	"github.com/belay-bpmn/belay/internal/tracecontext"
)

// withTrace gives a call's context the span that its metadata names. Only the calls that start instances or send messages look.
func withTrace(ctx context.Context) context.Context {
	parents := metadata.ValueFromIncomingContext(ctx, tracecontext.Parent)
	if parents == nil {
		return ctx
	}
	return tracecontext.With(ctx, parents, metadata.ValueFromIncomingContext(ctx, tracecontext.State))
}
