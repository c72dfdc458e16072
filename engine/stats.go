package engine

import (
	"context"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine/internal/execution"
	"github.com/belay-bpmn/belay/engine/internal/loop"
	"github.com/belay-bpmn/belay/persistence"
)

// Stats gives the counters. It does not wait for the loop, and works while the
// store is down; PendingAlerts is then 0.
func (e *Engine) Stats(ctx context.Context) api.Stats {
	s := e.counters.Total()
	s.Queued, s.Shed = e.loop.Load()
	if e.config.Tracer != nil {
		s.SpansLost = e.config.Tracer.Lost()
	}
	if e.config.AlertWebhook != "" {
		_ = e.loop.Read(ctx, func(r persistence.Reader) (err error) { // the loop reports a store that is down
			s.PendingAlerts, err = r.CountAlerts()
			return err
		})
	}
	return s
}

// ServedJobTypes lists, sorted, the job types for which a worker waits on this
// node, or has asked it within the last minute.
func (e *Engine) ServedJobTypes(ctx context.Context) ([]string, error) {
	waited, err := loop.Ask(ctx, e.loop, loop.Request{}, func(t *execution.Tx) ([]string, error) { return t.Dispatcher().WaitedTypes(), nil })
	for _, jobType := range waited {
		e.counters.SawWorker(jobType)
	}
	return e.counters.ServedTypes(), err
}
