package console

import (
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/server/internal/access"
)

// refuseUnseen is for a task that the person may not see. If it was taken from them,
// they learn by whom, and nothing of what came after. Others do not learn that it exists.
func (r *request) refuseUnseen(t task) error {
	assignees, err := r.assigneesOf(t)
	if err != nil {
		return err
	}
	if at := slices.Index(assignees, r.Actor); at > 0 && assignees[at-1] != "" {
		return refuse.NotFound("this task has been taken over from you by %s, so you can no longer see or do it", assignees[at-1])
	}
	return access.NoSuchTask(t.Key)
}

// maxTaskJobs bounds how far back assigneesOf looks for a task that is a job.
const maxTaskJobs = 100

// assigneesOf lists who has had a task, the latest first. An empty name stands for nobody.
func (r *request) assigneesOf(t task) (names []string, _ error) {
	if t.Job != 0 {
		jobs, err := r.latestJobs(maxTaskJobs, taskJobs(api.Equal("elementInstanceKey", t.ElementKey)))
		for _, job := range jobs {
			names = append(names, taskOfJob(job).Assignee)
		}
		return names, err
	}
	entries, err := r.engine.History(r.ctx, t.InstanceKey, engine.HistoryQuery{Keep: func(entry *engine.Entry) bool {
		return entry.Key == t.Key && (entry.Type == api.TaskCreated || entry.Type == api.TaskAssigned)
	}})
	for _, entry := range slices.Backward(entries) {
		names = append(names, entry.Holder)
	}
	return names, err
}
