package console

import (
	"context"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/refuse"
)

// Each step is sent with the task's form. All but the last show the page again, with what was typed.
var taskActions = actions{
	"claim": taskStep(claimTask), "takeover": taskStep(takeOverTask), "release": taskStep(releaseTask), "begin": taskStep(startTask),
	"complete": withForm(mayFillTask, completeTask),
}

func taskStep(step func(*request, taskView) error) func(*request) (string, error) {
	return withForm(mayFillTask, func(r *request) (string, error) {
		v, err := r.readIdleTask()
		if err == nil {
			err = step(r, v)
		}
		return r.afterTaskStep(stay, err)
	})
}

func mayFillTask(r *request) error {
	_, err := r.readOpenTask()
	return err
}

// readOpenTask refuses a task that the person cannot do.
func (r *request) readOpenTask() (taskView, error) {
	v, err := r.readTask()
	switch {
	case err != nil:
		return v, err
	case !r.CanWrite:
		return v, refuse.With(api.InvalidState, "this task is neither assigned nor offered to you")
	case !v.IsOpen():
		return v, refuse.With(api.InvalidState, "the task is already %s", words(v.State))
	}
	return v, nil
}

// readIdleTask refuses unless the token agrees with the task, so that a premise about the one holds for the other.
func (r *request) readIdleTask() (taskView, error) {
	v, err := r.readOpenTask()
	switch own, job := v.token.Task, v.token.Job; {
	case err != nil:
		return v, err
	case !v.IsIdle():
		return v, refuse.With(api.InvalidState, "another change to the task is under way")
	case own != nil && own.Key == v.Key && own.Assignee == v.Assignee || job != nil && job.Key == v.Job:
		return v, nil
	}
	return v, refuse.With(api.InvalidState, "the task has just changed; look at it again")
}

// listenerPatience is how long a step waits for the task's listeners, before the page says what it waits for.
const listenerPatience = 1500 * time.Millisecond

// change applies a command if the task is still with whom it was read.
func (r *request) change(v taskView, command engine.Command) error {
	ctx := r.ctx
	if m, err := r.model(v.DefinitionKey); err == nil && m.Nodes[v.ElementID] != nil && len(m.Nodes[v.ElementID].Listeners) > 0 {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, listenerPatience)
		defer cancel()
	}
	_, err := r.engine.DoIf(ctx, api.Premise{Element: v.ElementKey, Standing: v.token.Standing(), Variables: v.overwritten}, command)
	return err
}

// afterTaskStep does not count it as a failure that listeners take their time.
func (r *request) afterTaskStep(next string, err error) (string, error) {
	if api.CodeOf(err) == api.DeadlineExceeded {
		if v, readErr := r.readTask(); readErr == nil && !v.IsIdle() {
			return stay, nil
		}
	}
	return next, err
}

func (r *request) assign(v taskView, action string) error {
	if v.Person == "" {
		return refuse.Invalid("give your name")
	}
	if v.Job != 0 {
		return r.change(v, api.Intervene{Element: v.ElementKey, Action: bpmn.ActionReallocate, Assignee: v.Person, Actor: v.Person, Reason: action})
	}
	return r.change(v, api.AssignTask{Task: v.Key, Assignee: v.Person, Action: action})
}

func (v taskView) refuseOthers() error {
	if v.IsOthers() {
		return refuse.With(api.InvalidState, "%s has this task; take it over first", v.Assignee)
	}
	return nil
}

func claimTask(r *request, v taskView) error {
	if v.Assignee != "" {
		return v.refuseOthers()
	}
	return r.assign(v, "claim")
}

// takeOverTask takes the task only from the person whom the confirmation named.
func takeOverTask(r *request, v taskView) error {
	if v.IsOthers() && r.posted.Get("from") != v.Assignee {
		return refuse.With(api.InvalidState, "the task is now with %s; confirm again to take it from them", v.Assignee)
	}
	if v.IsOthers() {
		return r.assign(v, api.TakeOver)
	}
	return claimTask(r, v)
}

func releaseTask(r *request, v taskView) error {
	if err := v.refuseOthers(); err != nil {
		return err
	}
	return r.change(v, api.AssignTask{Task: v.Key})
}

func startTask(r *request, v taskView) error {
	if err := v.refuseOthers(); err != nil {
		return err
	}
	return r.change(v, api.StartTask{Task: v.Key})
}

func completeTask(r *request) (string, error) {
	v, err := r.readIdleTask()
	if err == nil {
		err = v.refuseOthers()
	}
	if err == nil {
		err = r.readTaskForm(&v)
	}
	if err != nil {
		return "", err
	}
	variables, err := r.entered(v.Form, api.DocumentMetadata{ProcessID: v.ProcessID, Instance: v.InstanceKey})
	overwritten := v.Form.digestsOf(variables)
	if err == nil && v.Assignee != v.Person {
		v, err = r.claimToComplete(v)
	}
	if v.overwritten = overwritten; err == nil && v.Job != 0 {
		err = r.change(v, api.CompleteJob{Job: v.Job, Variables: variables})
	} else if err == nil {
		err = r.change(v, api.CompleteTask{Task: v.Key, Variables: variables})
	}
	return r.afterTaskStep(address("/tasks", "done", "complete"), err)
}

// claimToComplete reads the task again, since a listener may have given it to somebody else.
func (r *request) claimToComplete(v taskView) (taskView, error) {
	err := r.assign(v, "claim")
	if err == nil {
		v, err = r.readIdleTask()
	}
	if err == nil {
		err = v.refuseOthers()
	}
	return v, err
}
