package engine

import (
	"context"

	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/room"
)

// Callers read their files, evaluate their expressions and replay what they export on their own goroutines. If many
// did much of that at once, they would take all cores from the loop, and any amount of memory.

const (
	// Up to lightBytes of input and lightSteps of an expression take a few milliseconds, and need no turn.
	lightBytes, lightSteps = 64 << 10, 100_000
	// bytesPerTurn is what one turn may need: a request, decoded, and an expression's memory.
	bytesPerTurn = 512 << 20
)

// turns holds a token for each heavy computation under way.
type turns chan struct{}

func newTurns(memoryBytes int) turns {
	return make(turns, max(min(room.Cores()/2, memoryBytes/bytesPerTurn), 1))
}

// compute does work on an input of some size, which waits for a turn if that is large.
func (t turns) compute(ctx context.Context, bytes int, work func() error) error {
	if bytes <= lightBytes {
		return work()
	}
	select {
	case t <- struct{}{}:
		defer func() { <-t }()
		return work()
	case <-ctx.Done():
		return refuse.Late(ctx, "the caller stopped waiting behind other heavy requests: %v", ctx.Err())
	}
}

// read is compute for work that waits for nothing. A crowd of light ones then stands in a line too.
func (t turns) read(ctx context.Context, bytes int, work func() error) error {
	if bytes <= lightBytes {
		return room.Briefly(work)
	}
	return t.compute(ctx, bytes, work)
}

// evaluate calls work with few steps and, if those run out, once more with a turn.
func (t turns) evaluate(ctx context.Context, env expressions.Env, work func(expressions.Env) error) error {
	light, usage := env, new(expressions.Usage)
	light.Limits.Steps, light.Usage = min(env.Limits.Steps, lightSteps), usage
	if err := room.Briefly(func() error { return work(light) }); usage.Steps < lightSteps {
		return err
	}
	return t.compute(ctx, lightBytes+1, func() error { return work(env) })
}
