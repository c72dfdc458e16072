package engine

import (
	"context"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine/internal/counters"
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

// Backlog counts the jobs, incidents and late timers that wait, on all nodes. It
// reads beside the loop, and takes time in proportion to their number.
func (e *Engine) Backlog(ctx context.Context) (backlog api.Backlog, _ error) {
	now, err := e.Now(ctx)
	if err != nil {
		return backlog, err
	}
	err = e.loop.Query(ctx, func(r persistence.Reader) (err error) {
		backlog, err = counters.ReadBacklog(r, now)
		return err
	})
	return backlog, err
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
