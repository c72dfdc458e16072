package engine

import (
	"context"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/search"
)

// Report says where a process's time went in a period, how its instances ended, and what failed.
// It also counts the instances that have been deleted since.
func (e *Engine) Report(ctx context.Context, q api.ReportQuery) (api.Report, error) {
	return lookUpNow(ctx, e, search.Tables.Report, q)
}

// JobFigures counts the jobs that were created, completed and failed in a period.
func (e *Engine) JobFigures(ctx context.Context, q api.JobFiguresQuery) (api.Page[api.JobFigures], error) {
	return lookUpNow(ctx, e, search.Tables.JobFigures, q)
}

// lookUpNow is lookUp for what depends on the engine's clock.
func lookUpNow[A, T any](ctx context.Context, e *Engine, read func(search.Tables, A, time.Time) (T, error), argument A) (value T, err error) {
	now, err := e.Now(ctx)
	if err != nil {
		return value, err
	}
	return lookUp(ctx, e, func(t search.Tables, argument A) (T, error) { return read(t, argument, now) }, argument)
}
