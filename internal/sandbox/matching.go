package sandbox

import (
	"context"
	"math"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
)

// Matching gives every result of one of the engine's searches.
func Matching[T any](ctx context.Context, search func(context.Context, engine.Query) (api.Page[T], error), filter ...engine.Condition) ([]T, error) {
	return all(ctx, search, new(string), math.MaxInt, filter...)
}
