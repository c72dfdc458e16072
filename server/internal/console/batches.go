package console

import (
	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
)

func showBatches(r *request) (listing[api.Batch], error) {
	r.Live = true
	return newestFirst(r, r.engine.SearchBatches, "startDate", nil)
}

type batchView struct {
	api.Batch
	Done  int
	Items listing[api.BatchItem]
}

func showBatch(r *request) (v batchView, err error) {
	if v.Batch, err = r.engine.Batch(r.ctx, r.key()); err != nil {
		return v, err
	}
	v.Done, r.Live = v.Completed+v.Skipped+v.Failed, v.EndedAt.IsZero()
	filter := engine.Filter{api.Equal("batchOperationKey", v.Key)}
	if v.Failed > 0 {
		filter = append(filter, api.Equal("state", "FAILED"))
	}
	v.Items, err = newestFirst(r, r.engine.SearchBatchItems, "position", filter)
	return v, err
}

func cancelBatch(r *request) (string, error) { return r.Here(), r.engine.CancelBatch(r.ctx, r.key()) }
