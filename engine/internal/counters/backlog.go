package counters

import (
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/persistence"
)

// lateAfter is well above the time that a node with little to do takes to notice a timer.
const lateAfter = 5 * time.Second

// ReadBacklog counts what waits in the store.
func ReadBacklog(r persistence.Reader, now time.Time) (api.Backlog, error) {
	b := api.Backlog{At: now, Jobs: map[string]api.WaitingJobs{}, Incidents: map[string]int64{}}
	queues, others, err := r.Queues(MaxJobTypes)
	if err != nil {
		return b, err
	}
	if others > 0 {
		b.Jobs[api.OtherName] = api.WaitingJobs{Count: others}
	}
	for _, q := range queues {
		sum := b.Jobs[Label(q.Type)]
		if since := state.TimeOf(q.Since); q.Since != 0 && (sum.Since.IsZero() || since.Before(sum.Since)) {
			sum.Since = since
		}
		sum.Count += q.Jobs
		b.Jobs[Label(q.Type)] = sum
	}
	err = r.OpenIncidents(func(process string, open int64) {
		if len(b.Incidents) >= MaxProcesses {
			process = api.OtherName
		}
		b.Incidents[Label(process)] += open
	})
	if err != nil {
		return b, err
	}
	late, since, err := r.Overdue(now.Add(-lateAfter).UnixMilli())
	b.LateTimers, b.LateSince = late, state.TimeOf(since.Int64)
	return b, err
}
