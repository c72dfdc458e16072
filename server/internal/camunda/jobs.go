package camunda

import (
	"context"
	"time"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/room"
)

// ActivateJobs locks jobs, and has the place hold room for their answer. If
// there is none it gives them back, so that it holds nothing while it waits.
func ActivateJobs(ctx context.Context, e *engine.Engine, place *room.Place, request engine.JobRequest, wait time.Duration) ([]*engine.ActivatedJob, error) {
	jobs, err := e.ActivateJobs(ctx, request, wait)
	size := 0
	for _, job := range jobs {
		size += job.Variables.Size()
	}
	if place.TryTake(size) {
		return jobs, err
	}
	e.ReleaseJobs(jobs...)
	if err := place.Take(ctx, e.Limits().MaxJobBytes); err != nil {
		return nil, err
	}
	return e.ActivateJobs(ctx, request, 0)
}
