package execution

import (
	"cmp"
	"database/sql"
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/search"
	"github.com/belay-bpmn/belay/persistence"
)

// AddBatchItems stores some of a new batch's matches, from a position on. The first call
// stores the batch, and only the one that completes its Total makes it visible and active.
// The first gone of all its matches are skipped at once.
func (t *Tx) AddBatchItems(row *persistence.Batch, from int, matches []search.Match, gone int) (err error) {
	if from == 0 {
		row.State, row.Started, row.Actor = search.BatchLoading, t.Store.Now, cmp.Or(row.Actor, t.Actor())
		err = t.Store.AddBatch(row)
	} else {
		err = t.goOnLoading(row)
	}
	if err == nil {
		err = t.Store.AddItems(row, from, matches)
	}
	if skipped := min(gone-from, len(matches)); err == nil && skipped > 0 {
		err = t.Store.FinishItems(row, slices.Repeat([]persistence.Outcome{{State: search.ItemSkipped}}, skipped), t.Now)
	}
	if err != nil || from+len(matches) < row.Total {
		return err
	}
	row.Started = t.Now
	t.LogDeed("started a batch", "batch", row.Key, "action", row.Action, "items", row.Total)
	return t.moveBatch(row, search.BatchActive)
}

// goOnLoading shows that the batch's node is alive, so that the batch is not deleted as abandoned.
func (t *Tx) goOnLoading(row *persistence.Batch) error {
	stored, err := t.Store.Batch(row.Key)
	if err != nil {
		return err
	}
	if stored == nil || t.Store.IsAbandoned(stored) {
		return refuse.With(api.Unavailable, "storing the batch was held up for too long, so it was not started; try again")
	}
	row.Started = t.Store.Now
	return t.Store.SaveBatch(row)
}

// SteerBatch takes a batch from one of some states to another. verb names that for the refusal.
func (t *Tx) SteerBatch(key api.Key, verb string, to search.BatchState, from ...search.BatchState) error {
	row, err := t.Store.Batch(key)
	switch {
	case err != nil:
		return err
	case row == nil || row.State == search.BatchLoading:
		return refuse.NotFound("no batch has the key %d", key)
	case !slices.Contains(from, row.State):
		return refuse.With(api.InvalidState, "batch %d is %s, so it cannot be %s", key, row.State, verb)
	}
	t.LogDeed(verb+" a batch", "batch", key)
	return t.moveBatch(row, to)
}

// moveBatch gives a batch a state, and an active one its follow-up.
func (t *Tx) moveBatch(row *persistence.Batch, to search.BatchState) error {
	t.setBatchState(row, to)
	if err := t.Store.SaveBatch(row); err != nil || row.State != search.BatchActive {
		return err
	}
	// With the batch's own key, it replaces one that has not yet noticed a suspension.
	return t.storeNew(&followUp{key: row.Key, Kind: runBatch})
}

func (t *Tx) setBatchState(row *persistence.Batch, to search.BatchState) {
	row.State = to
	if to == search.BatchActive && row.Done() == row.Total {
		row.State = search.BatchCompleted
		if row.Failed > 0 {
			row.State = search.BatchPartlyCompleted
		}
	}
	row.Ended = sql.NullInt64{Int64: t.Now, Valid: row.State != search.BatchActive && row.State != search.BatchSuspended}
}
