// Package progress carries, in a context, whoever wants to hear how far long work has come.
package progress

import (
	"context"

	"github.com/belay-bpmn/belay/api"
)

type key struct{}

// With adds a listener to a context.
func With(ctx context.Context, report func(api.Progress)) context.Context {
	return context.WithValue(ctx, key{}, report)
}

// IsWanted spares work the counting of its total if nobody listens.
func IsWanted(ctx context.Context) bool { return ctx.Value(key{}) != nil }

// Report tells the context's listener, if it has one.
func Report(ctx context.Context, p api.Progress) {
	if report, ok := ctx.Value(key{}).(func(api.Progress)); ok {
		report(p)
	}
}
