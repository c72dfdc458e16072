package engine

import (
	"context"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine/internal/export"
	"github.com/belay-bpmn/belay/internal/progress"
	"github.com/belay-bpmn/belay/internal/refuse"
)

// maxExports bounds the memory that exports take on one node.
const maxExports = 4

// Export shows visit the root instances that have finished, and returns the cursor that
// follows the last one which visit accepted, also with an error. Exports that each go on from the cursor of
// the one before, on any node, show every instance exactly once.
//
// A cursor that cannot be honoured is an InvalidState error: the store has been restored
// to a moment before it, or retention has deleted instances that follow it.
func (e *Engine) Export(ctx context.Context, q api.ExportQuery, visit func(*api.ExportedInstance) error) (cursor string, err error) {
	defer e.exports.Add(-1)
	if e.exports.Add(1) > maxExports {
		return q.After, refuse.With(ResourceExhausted, "this node is running %d exports, which is the limit; try again when one has ended", maxExports)
	}
	x := export.Export{Loop: e.loop, Compiled: e.compiled, Compute: e.turns.compute, Query: q, Visit: func(line *api.ExportedInstance) error {
		if e.draining.Err() != nil {
			return refuse.Closed()
		}
		return visit(line)
	}}
	return x.Run(ctx)
}

// WithProgress has Export, Backup, Copy and Verify call report now and then, one call at a time.
func WithProgress(ctx context.Context, report func(api.Progress)) context.Context {
	return progress.With(ctx, report)
}
