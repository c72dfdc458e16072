package interpreter

import (
	"cmp"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/state"
)

// idleTask finds a user task on which no other change is under way.
func (x *run) idleTask(key state.Key) (*state.UserTask, *Rejection) {
	task := state.Find[*state.UserTask](x.state, key)
	if task == nil || x.doomed(task.Element) {
		return nil, reject(api.NotFound, "no open user task has the key %d; it may have been completed, canceled or withdrawn", key)
	}
	if task.State != api.TaskIsCreated {
		return nil, reject(api.InvalidState, "user task %d is %s: it waits for a listener", key, task.State)
	}
	return task, nil
}

func (x *run) onAssignTask(c api.AssignTask) *Rejection {
	task, rejection := x.idleTask(c.Task)
	if rejection = cmp.Or(x.needRoomForPeople(state.TaskAttributes{Assignee: c.Assignee}), needLabel("the action", c.Action), rejection); rejection != nil {
		return rejection
	}
	if c.Claim && task.Assignee != "" && task.Assignee != c.Assignee {
		return reject(api.InvalidState, "user task %d is already assigned to %q", c.Task, task.Assignee)
	}
	proposed, action := task.TaskAttributes, "assign"
	proposed.Assignee = c.Assignee
	if c.Assignee == "" {
		action = "unassign"
	}
	x.changeTask(task, api.TaskIsAssigning, proposed, cmp.Or(c.Action, action))
	x.continueUserTask(task.Element)
	return nil
}

func (x *run) onUpdateTask(c api.UpdateTask) *Rejection {
	task, rejection := x.idleTask(c.Task)
	if rejection = cmp.Or(x.checkChanges(c.Changes), needLabel("the action", c.Action), rejection); rejection != nil {
		return rejection
	}
	proposed := task.TaskAttributes
	applyChanges(c.Changes, &proposed)
	proposed.Assignee = task.Assignee
	x.changeTask(task, api.TaskIsUpdating, proposed, cmp.Or(c.Action, "update"))
	x.continueUserTask(task.Element)
	return nil
}

// AsksListeners reports whether variables that are set on an element go to a task's
// updating listeners first. With an incident they are a repair, which none may hold up.
func AsksListeners(e *state.Element) bool {
	return e.Task != nil && e.Going() && e.Incident == nil && len(e.Node.Listeners[bpmn.OnUpdating]) > 0
}

// askListeners makes the setting of a task's variables an update of the task.
func (x *run) askListeners(c api.SetVariables, task *state.UserTask) *Rejection {
	if _, rejection := x.idleTask(task.Key); rejection != nil {
		return rejection
	}
	task.Element.Payload, task.SetsLocals = c.Variables, c.Local
	x.changeTask(task, api.TaskIsUpdating, task.TaskAttributes, "")
	x.continueUserTask(task.Element)
	return nil
}

func (x *run) onCompleteTask(c api.CompleteTask) *Rejection {
	task, rejection := x.idleTask(c.Task)
	if rejection = cmp.Or(needLabel("the action", c.Action), rejection, x.checkWaitingResults(c.Variables)); rejection != nil {
		return rejection
	}
	task.Element.Payload, task.Element.PayloadBy = c.Variables, x.sendersOf(c.Variables)
	x.changeTask(task, api.TaskIsCompleting, task.TaskAttributes, cmp.Or(c.Action, "complete"))
	x.continueUserTask(task.Element)
	return nil
}

func (x *run) onStartTask(c api.StartTask) *Rejection {
	task, rejection := x.idleTask(c.Task)
	switch {
	case rejection != nil:
		return rejection
	case task.Assignee == "":
		return reject(api.InvalidState, "user task %d has no assignee; assign it before starting it", c.Task)
	case !task.Started:
		task.Started = true
		x.writer.Record(state.TaskStarted, task)
	}
	return nil
}

func (x *run) checkChanges(c api.TaskChanges) *Rejection {
	if c.Priority != nil && (*c.Priority < 0 || *c.Priority > maxPriority) {
		return reject(api.InvalidArgument, "priority must be from 0 to %d, but is %d", maxPriority, *c.Priority)
	}
	var changed state.TaskAttributes
	applyChanges(c, &changed)
	return x.needRoomForPeople(changed)
}

func applyChanges(c api.TaskChanges, a *state.TaskAttributes) {
	change(&a.Assignee, c.Assignee)
	change(&a.CandidateUsers, c.CandidateUsers)
	change(&a.CandidateGroups, c.CandidateGroups)
	changeDate(&a.DueDate, c.DueDate)
	changeDate(&a.FollowUpDate, c.FollowUpDate)
	change(&a.Priority, c.Priority)
}

func change[T any](field, to *T) {
	if to != nil {
		*field = *to
	}
}

func changeDate(field *int64, to *time.Time) {
	if to != nil {
		*field = state.MillisOf(*to)
	}
}
