package console

import (
	"github.com/go-json-experiment/json"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/boundary"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine"
)

// task is a user task of either kind: one that the engine manages, or one that is a job.
// The Key of the second kind is its element's, since each new assignee gets a new job.
type task struct {
	api.UserTask
	// Job is set for the second kind.
	Job         api.Key
	IsSuspended bool
}

// IsOpen reports whether the task has yet to end.
func (t task) IsOpen() bool { return t.EndedAt.IsZero() }

const defaultPriority = 50

// taskOfJob reads what a job's headers say of its task.
func taskOfJob(job api.Job) task {
	header := func(name string) string { return job.Headers["io.camunda.zeebe:"+name] }
	t := task{Job: job.Key, UserTask: api.UserTask{
		Key: job.ElementKey, Location: job.Location, State: "CREATED", Assignee: header("assignee"), Priority: defaultPriority,
		FormKey: parseKey(header("formKey")), CreatedAt: job.CreatedAt, EndedAt: job.EndedAt,
	}}
	if job.State == "COMPLETED" {
		t.State = job.State
	} else if !t.IsOpen() {
		t.State = "CANCELED"
	}
	// A header that is absent leaves its field empty.
	_ = json.Unmarshal([]byte(header("candidateUsers")), &t.CandidateUsers)
	_ = json.Unmarshal([]byte(header("candidateGroups")), &t.CandidateGroups)
	t.DueDate, _ = boundary.ParseDate(header("dueDate"))
	t.FollowUpDate, _ = boundary.ParseDate(header("followUpDate"))
	return t
}

func taskJobs(conditions ...engine.Condition) engine.Filter {
	return append(conditions, api.Equal("type", bpmn.UserTaskJobType), api.Equal("kind", "BPMN_ELEMENT"))
}

// addInstances tells tasks whether they are suspended, and their process's name, which jobs lack.
func (r *request) addInstances(tasks []task) error {
	var keys []api.Key
	for _, t := range tasks {
		keys = append(keys, t.RootKey, t.InstanceKey)
	}
	if len(keys) == 0 {
		return nil
	}
	found, err := r.engine.SearchProcessInstances(r.ctx, first(len(keys), api.In("processInstanceKey", keys...)))
	for _, instance := range found.Items {
		for i := range tasks {
			t := &tasks[i]
			if instance.Key == t.RootKey {
				t.IsSuspended = instance.Suspended && t.IsOpen()
			}
			if instance.Key == t.InstanceKey {
				t.ProcessName = instance.ProcessName
			}
		}
	}
	return err
}

func (r *request) latestJobs(limit int, filter engine.Filter) ([]api.Job, error) {
	query := first(limit, filter...)
	query.Sort = []api.Order{{Field: "jobKey", Descending: true}}
	found, err := r.engine.SearchJobs(r.ctx, query)
	return found.Items, err
}
