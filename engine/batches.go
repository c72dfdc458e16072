package engine

import (
	"context"
	"database/sql"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/belay-bpmn/belay/internal/search"
	"github.com/belay-bpmn/belay/persistence"
)

// A batch is one command for many instances. This file accepts and steers
// batches, and batches_work.go does their work.

// What batches act on, and how they fare.
type (
	BatchFilter = search.BatchFilter
	Batch       = search.Batch
	BatchItem   = search.BatchItem
)

// NewBatch describes a batch.
type NewBatch struct {
	Filter BatchFilter
	// Command is applied to each match, whose key takes the place of its own:
	//   - RetryIncident to open incidents;
	//   - Intervene and ReportFailure to active elements;
	//   - InterveneInstance to the roots of running instances;
	//   - Modify and Migrate to running instances, and Cancel to those that are roots.
	Command Command
	// Delete, instead of a Command, deletes the finished root instances that match.
	Delete bool
	// DryRun only counts the matches: the Batch has a Total, and no key.
	DryRun bool
}

// itemsPerLoad keeps the storing of a large batch's items from holding up other requests.
const itemsPerLoad = 2048

// StartBatch fixes the matches of a filter, which must not be empty, and returns
// once they are stored. Each then gets the command exactly once, between other
// work, and also after a restart.
func (e *Engine) StartBatch(ctx context.Context, n NewBatch) (Batch, error) {
	work, row, target, err := planBatch(n)
	if err == nil {
		err = e.submit(ctx, &request{run: work.check})
	}
	if err != nil {
		return Batch{}, err
	}
	var matches []search.Match
	err = e.query(ctx, func(r persistence.Reader) (err error) {
		matches, err = r.Search().Matches(target, n.Filter)
		return err
	})
	row.Total = len(matches)
	if err == nil && !n.DryRun {
		if row.Work, err = json.Marshal(work, json.OmitZeroStructFields(true), lenientText); err == nil {
			err = e.storeBatch(ctx, &row, matches)
		}
	}
	if err != nil {
		return Batch{}, err
	}
	return Batch{
		Key: row.Key, Type: row.Type, Action: row.Action, Actor: row.Actor, State: row.State.String(), Total: row.Total,
		StartedAt: timeOf(row.Started), EndedAt: timeOf(row.Ended.Int64),
	}, nil
}

// storeBatch takes several commits for many matches. Only the last makes the batch visible and active.
func (e *Engine) storeBatch(ctx context.Context, row *persistence.Batch, matches []search.Match) error {
	for from := 0; from == 0 || from < len(matches); from += itemsPerLoad {
		end := min(from+itemsPerLoad, len(matches))
		stored, err := ask(ctx, e, request{}, func(t *transaction) (persistence.Batch, error) {
			row := *row
			if from == 0 {
				row.State, row.Started = search.BatchLoading, t.tx.Now
				if err := t.tx.AddBatch(&row); err != nil {
					return row, err
				}
			}
			err := t.tx.AddItems(&row, from, matches[from:end])
			if err == nil && end == len(matches) {
				row.Started = t.now
				err = t.moveBatch(&row, search.BatchActive)
			}
			return row, err
		})
		if err != nil {
			return err
		}
		*row = stored
	}
	return nil
}

// moveBatch gives a batch a state, and an active one its follow-up.
func (t *transaction) moveBatch(row *persistence.Batch, to search.BatchState) error {
	t.setBatchState(row, to)
	if err := t.tx.SaveBatch(row); err != nil || row.State != search.BatchActive {
		return err
	}
	// With the batch's own key, it replaces one that has not yet noticed a suspension.
	return t.storeFollowUp(&followUp{key: row.Key, Kind: runBatch})
}

func (t *transaction) setBatchState(row *persistence.Batch, to search.BatchState) {
	row.State = to
	if to == search.BatchActive && row.Done() == row.Total {
		row.State = search.BatchCompleted
		if row.Failed > 0 {
			row.State = search.BatchPartlyCompleted
		}
	}
	row.Ended = sql.NullInt64{Int64: t.now, Valid: row.State != search.BatchActive && row.State != search.BatchSuspended}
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
	return e.submit(ctx, &request{run: func(t *transaction) error {
		row, err := t.tx.Batch(key)
		switch {
		case err != nil:
			return err
		case row == nil || row.State == search.BatchLoading:
			return refuse(NotFound, "no batch has the key %d", key)
		case !slices.Contains(from, row.State):
			return refuse(InvalidState, "batch %d is %s, so it cannot be %s", key, row.State, verb)
		}
		return t.moveBatch(row, to)
	}})
}

// readBatches is lookUp without the wait for the search tables, since a batch's rows are written in its commits.
func readBatches[A, T any](ctx context.Context, e *Engine, read func(search.Tables, A) (T, error), argument A) (value T, err error) {
	err = e.read(ctx, func(r persistence.Reader) (err error) {
		value, err = read(r.Search(), argument)
		return err
	})
	return value, err
}

// Batch finds a batch, with its progress.
func (e *Engine) Batch(ctx context.Context, key Key) (Batch, error) {
	return readBatches(ctx, e, search.Batches.Get, key)
}

// SearchBatches searches for batches.
func (e *Engine) SearchBatches(ctx context.Context, q Query) (Page[Batch], error) {
	return readBatches(ctx, e, search.Batches.Search, q)
}

// SearchBatchItems searches for the matches of batches, with their outcomes.
func (e *Engine) SearchBatchItems(ctx context.Context, q Query) (Page[BatchItem], error) {
	return readBatches(ctx, e, search.BatchItems.Search, q)
}
