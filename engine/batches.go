package engine

import (
	"cmp"
	"context"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine/internal/copies"
	"github.com/belay-bpmn/belay/engine/internal/execution"
	"github.com/belay-bpmn/belay/engine/internal/loop"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/search"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/persistence"
)

// NewBatch describes a batch.
type NewBatch struct {
	Filter BatchFilter
	// Command is applied to each match, whose key takes the place of its own:
	//   - RetryIncident to open incidents;
	//   - Intervene and ReportFailure to active elements;
	//   - InterveneInstance to the roots of running instances: suspend to those that are not suspended, and resume to those that are;
	//   - Modify and Migrate to running instances, and Cancel to those that are roots.
	Command Command
	// Delete, instead of a Command, deletes the finished root instances that match.
	Delete bool
	// DryRun only counts the matches: the Batch has a Total and Counted, and no key.
	DryRun bool
	// Counted, from a dry run, keeps the batch to exactly the matches of that. What has
	// come to match since is left alone, and what no longer matches is skipped.
	Counted string
}

// itemsPerLoad keeps the storing of a large batch's items from holding up other requests.
const itemsPerLoad = 2048

// StartBatch fixes the matches of a filter, which must not be empty, and returns
// once they are stored. Each then gets the command exactly once, between other
// work, and also after a restart.
func (e *Engine) StartBatch(ctx context.Context, n NewBatch) (api.Batch, error) {
	return e.startBatch(ctx, n, n.Filter.String())
}

// startBatch is given the words for what the batch acts on.
func (e *Engine) startBatch(ctx context.Context, n NewBatch, selection string) (api.Batch, error) {
	command, load, err := copies.In(n.Command)
	if err = cmp.Or(err, execution.CheckCount(load.Variables, e.config.Limits.MaxVariables)); err != nil || n.Delete == (command != nil) {
		return api.Batch{}, cmp.Or(err, refuse.Invalid("a batch needs either a command or to delete"))
	}
	work, row, target, err := execution.PlanBatch(command, load, selection)
	if err == nil {
		err = e.loop.Do(ctx, loop.Request{}, work.Check)
	}
	if err != nil {
		return api.Batch{}, err
	}
	var matches []search.Match
	err = e.loop.Query(ctx, func(r persistence.Reader) (err error) {
		matches, err = r.Search().Matches(target, n.Filter)
		return err
	})
	gone := 0
	if err == nil && n.Counted != "" {
		matches, gone, err = execution.KeepCounted(target, n.Counted, matches)
	}
	if row.Total = len(matches); err == nil && !n.DryRun {
		row, err = e.storeBatch(ctx, row, matches, gone)
	}
	if err != nil {
		return api.Batch{}, err
	}
	batch := api.Batch{
		Key: row.Key, Type: row.Type, Action: row.Action, Actor: row.Actor, State: row.State.String(), Total: row.Total, Skipped: row.Skipped,
		StartedAt: state.TimeOf(row.Started), EndedAt: state.TimeOf(row.Ended.Int64),
	}
	execution.DescribeBatch(&batch, row.Work)
	if n.DryRun {
		batch.Counted = execution.PackMatches(target, matches[gone:])
	}
	return batch, nil
}

func (e *Engine) storeBatch(ctx context.Context, row persistence.Batch, matches []search.Match, gone int) (_ persistence.Batch, err error) {
	for from := 0; err == nil && (from == 0 || from < len(matches)); from += itemsPerLoad {
		before, some := row, matches[from:min(from+itemsPerLoad, len(matches))]
		row, err = loop.Ask(ctx, e.loop, loop.Request{}, func(t *execution.Tx) (persistence.Batch, error) {
			after := before
			err := t.AddBatchItems(&after, from, some, gone)
			return after, err
		})
	}
	return row, err
}

// CancelBatch ends a batch. What it has done stays done.
func (e *Engine) CancelBatch(ctx context.Context, key Key) error {
	return e.steerBatch(ctx, key, "canceled", search.BatchCanceled, search.BatchActive, search.BatchSuspended)
}

// SuspendBatch pauses a batch.
func (e *Engine) SuspendBatch(ctx context.Context, key Key) error {
	return e.steerBatch(ctx, key, "suspended", search.BatchSuspended, search.BatchActive)
}

// ResumeBatch lets a suspended batch go on.
func (e *Engine) ResumeBatch(ctx context.Context, key Key) error {
	return e.steerBatch(ctx, key, "resumed", search.BatchActive, search.BatchSuspended)
}

func (e *Engine) steerBatch(ctx context.Context, key Key, verb string, to search.BatchState, from ...search.BatchState) error {
	return e.loop.Do(ctx, loop.Request{}, func(t *execution.Tx) error { return t.SteerBatch(key, verb, to, from...) })
}

// readBatches is lookUp without the wait for the search tables, since a batch's rows are written in its commits.
func readBatches[A, T any](ctx context.Context, e *Engine, read func(search.Tables, A) (T, error), argument A) (value T, err error) {
	err = e.loop.Read(ctx, func(r persistence.Reader) (err error) {
		value, err = read(r.Search(), argument)
		return err
	})
	return value, err
}

// Batch finds a batch, with its progress.
func (e *Engine) Batch(ctx context.Context, key Key) (batch api.Batch, err error) {
	err = e.loop.Read(ctx, func(r persistence.Reader) (err error) {
		if batch, err = search.Batches.Get(r.Search(), key); err != nil {
			return err
		}
		work, err := r.BatchWork(key)
		execution.DescribeBatch(&batch, work)
		return err
	})
	return batch, err
}

// SearchBatches searches for batches.
func (e *Engine) SearchBatches(ctx context.Context, q Query) (api.Page[api.Batch], error) {
	return readBatches(ctx, e, search.Batches.Search, q)
}

// SearchBatchItems searches for the matches of batches, with their outcomes.
func (e *Engine) SearchBatchItems(ctx context.Context, q Query) (api.Page[api.BatchItem], error) {
	return readBatches(ctx, e, search.BatchItems.Search, q)
}
