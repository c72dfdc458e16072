package search

import (
	"fmt"

	"github.com/belay-bpmn/belay/api"
)

// BatchState is the stored state of a batch.
type BatchState int64

// The states of a batch. While it is loading its items, no search shows it.
const (
	BatchActive BatchState = iota
	BatchCompleted
	BatchPartlyCompleted
	BatchSuspended
	BatchCanceled
	BatchLoading
)

// ItemState is the stored state of a batch's item.
type ItemState int64

// The states of an item.
const (
	ItemActive ItemState = iota
	ItemCompleted
	ItemSkipped
	ItemFailed
	// itemCanceled is not stored; it stands for an active item of a canceled batch.
	itemCanceled
)

var (
	batchStates = []string{"ACTIVE", "COMPLETED", "PARTIALLY_COMPLETED", "SUSPENDED", "CANCELED"}
	itemStates  = []string{"ACTIVE", "COMPLETED", "SKIPPED", "FAILED", "CANCELED"}
)

func (s BatchState) String() string { return batchStates[s] }

// Batches searches for batches.
var Batches = Kind[api.Batch]{func(v *api.Batch) shape {
	return shape{
		singular: "batch", plural: "batches", table: "belay_batch", only: fmt.Sprintf("t.state <> %d", BatchLoading),
		fields: []field{
			key("batchOperationKey", "t.key", &v.Key),
			text("operationType", "t.type", &v.Type),
			text("action", "t.action", &v.Action),
			text("actorId", "nullif(t.actor, '')", &v.Actor).optional(),
			enum("state", "t.state", &v.State, batchStates, "CREATED", "FAILED"),
			number("", "t.total", &v.Total),
			number("", "t.completed", &v.Completed),
			number("", "t.skipped", &v.Skipped),
			number("", "t.failed", &v.Failed),
			date("startDate", "t.started", &v.StartedAt),
			date("endDate", "t.ended", &v.EndedAt).optional(),
		},
	}
}}

// BatchItems searches for the items of batches.
var BatchItems = Kind[api.BatchItem]{func(v *api.BatchItem) shape {
	shown := fmt.Sprintf("CASE WHEN t.state = %d AND b.state = %d THEN %d ELSE t.state END", ItemActive, BatchCanceled, itemCanceled)
	return shape{
		singular: "batch item", plural: "batch items", table: "belay_batch_item", joins: "LEFT JOIN belay_batch b ON b.key = t.batch",
		only: fmt.Sprintf("b.state <> %d", BatchLoading),
		fields: []field{
			key("position", "t.key", &v.Position),
			key("batchOperationKey", "t.batch", &v.BatchKey).narrowed(func(batch any) string {
				return fmt.Sprintf("t.key >= (SELECT first_item FROM belay_batch WHERE key = %[1]d) AND t.key < (SELECT first_item + total FROM belay_batch WHERE key = %[1]d)", batch)
			}),
			text("operationType", "b.type", &v.Type),
			key("itemKey", "t.target", &v.Key),
			key("processInstanceKey", "t.instance", &v.InstanceKey),
			key("rootProcessInstanceKey", "t.root", &v.RootKey),
			enum("state", shown, &v.State, itemStates),
			date("processedDate", "t.processed", &v.ProcessedAt).optional(),
			text("errorMessage", "t.error", &v.Error).optional(),
		},
	}
}}
