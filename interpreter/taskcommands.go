package interpreter

import (
	"cmp"

	"github.com/belay-bpmn/belay/internal/state"
)

// idleTask finds a user task on which no other change is under way.
func (x *run) idleTask(key state.Key) (*state.UserTask, *Rejection) {
	task := state.Find[*state.UserTask](x.state, key)
	if task == nil || x.doomed(task.Element) {
		return nil, reject(NotFound, "no open user task has the key %d; it may have been completed, canceled or withdrawn", key)
	}
	if task.State != state.TaskIsCreated {
		return nil, reject(InvalidState, "user task %d is %s: it waits for a listener", key, task.State)
	}
	return task, nil
}

func (c AssignTask) run(x *run) *Rejection {
	task, rejection := x.idleTask(c.Task)
	if rejection != nil {
		return rejection
	}
	if c.Claim && task.Assignee != "" && task.Assignee != c.Assignee {
		return reject(InvalidState, "user task %d is already assigned to %q", c.Task, task.Assignee)
	}
	proposed, action := task.TaskAttributes, "assign"
	proposed.Assignee = c.Assignee
	if c.Assignee == "" {
		action = "unassign"
	}
	x.changeTask(task, state.TaskIsAssigning, proposed, cmp.Or(c.Action, action))
	x.continueUserTask(task.Element)
	return nil
}

func (c UpdateTask) run(x *run) *Rejection {
	task, rejection := x.idleTask(c.Task)
	if rejection = cmp.Or(c.Changes.check(), rejection); rejection != nil {
		return rejection
	}
	proposed := task.TaskAttributes
	c.Changes.applyTo(&proposed)
	proposed.Assignee = task.Assignee
	x.changeTask(task, state.TaskIsUpdating, proposed, cmp.Or(c.Action, "update"))
	x.continueUserTask(task.Element)
	return nil
}

// askListeners makes the setting of a task's variables an update of the task.
func (c SetVariables) askListeners(x *run, task *state.UserTask) *Rejection {
	if _, rejection := x.idleTask(task.Key); rejection != nil {
		return rejection
	}
	task.Element.Payload, task.SetsLocals = c.Variables, c.Local
	x.changeTask(task, state.TaskIsUpdating, task.TaskAttributes, "")
	x.continueUserTask(task.Element)
	return nil
}

func (c CompleteTask) run(x *run) *Rejection {
	task, rejection := x.idleTask(c.Task)
	if rejection != nil {
		return rejection
	}
	task.Element.Payload = c.Variables
	x.changeTask(task, state.TaskIsCompleting, task.TaskAttributes, cmp.Or(c.Action, "complete"))
	x.continueUserTask(task.Element)
	return nil
}

func (c StartTask) run(x *run) *Rejection {
	task, rejection := x.idleTask(c.Task)
	switch {
	case rejection != nil:
		return rejection
	case task.Assignee == "":
		return reject(InvalidState, "user task %d has no assignee; assign it before starting it", c.Task)
	case !task.Started:
		task.Started = true
		x.writer.Record(state.TaskStarted, task)
	}
	return nil
}

func (c TaskChanges) check() *Rejection {
	if c.Priority != nil && (*c.Priority < 0 || *c.Priority > maxPriority) {
		return reject(InvalidArgument, "priority must be from 0 to %d, but is %d", maxPriority, *c.Priority)
	}
	return nil
}

func (c TaskChanges) applyTo(a *state.TaskAttributes) {
	change(&a.Assignee, c.Assignee)
	change(&a.CandidateUsers, c.CandidateUsers)
	change(&a.CandidateGroups, c.CandidateGroups)
	change(&a.DueDate, c.DueDate)
	change(&a.FollowUpDate, c.FollowUpDate)
	change(&a.Priority, c.Priority)
}

func change[T any](field, to *T) {
	if to != nil {
		*field = *to
	}
}
