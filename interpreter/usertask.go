package interpreter

import (
	"cmp"
	"slices"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/boundary"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/state"
)

const (
	defaultPriority = 50
	maxPriority     = 100
)

func (x *run) startUserTask(e *state.Element) *state.Failure {
	task, failure := x.planUserTask(e)
	if failure == nil {
		x.createUserTask(e, task)
	}
	return failure
}

func (x *run) createUserTask(e *state.Element, task *state.UserTask) {
	task.Key, task.CreatedAt = x.newKey(), x.now
	task.Own(e)
	proposed := task.TaskAttributes
	task.Assignee = ""
	x.changeTask(task, api.TaskIsCreating, proposed, "")
}

func (x *run) planUserTask(e *state.Element) (*state.UserTask, *state.Failure) {
	spec, task := e.Node.UserTask, &state.UserTask{}
	var failures [8]*state.Failure
	task.Assignee, failures[0] = x.text(e, spec.Assignee, "the assignee")
	task.CandidateUsers, failures[1] = x.texts(e, spec.CandidateUsers, "the candidate users")
	task.CandidateGroups, failures[2] = x.texts(e, spec.CandidateGroups, "the candidate groups")
	task.DueDate, failures[3] = x.date(e, spec.DueDate, "the due date")
	task.FollowUpDate, failures[4] = x.date(e, spec.FollowUpDate, "the follow-up date")
	task.Priority, failures[5] = x.integer(e, spec.Priority, "the priority", defaultPriority, 0, maxPriority)
	task.ExternalForm, failures[6] = x.text(e, spec.ExternalForm, "the external form reference")
	task.PickupMillis, failures[7] = x.limit(e, e.Node.Policy.Pickup, "belay.pickup")
	if failure := cmp.Or(failures[:]...); failure != nil || spec.FormID == nil {
		return task, failure
	}
	id, binding, failure := x.reference(e, spec.FormID, spec.FormBinding, "the form id")
	if failure != nil {
		return nil, failure
	}
	task.FormKey = must(x.Catalog.FindForm(id, binding, x.definition(e)))
	if task.FormKey == 0 {
		return nil, missing(api.FormNotFound, "form", id, binding)
	}
	return task, nil
}

// date gives 0 for no expression, null and an empty string, which all mean no date.
func (x *run) date(e *state.Element, expression *expressions.Expression, what string) (int64, *state.Failure) {
	return convert(x, e, expression, what, func(value expressions.Value) (int64, error) {
		if value == nil || value == "" {
			return 0, nil
		}
		date, err := boundary.ParseDate(value)
		return date.UnixMilli(), err
	})
}

func formatTime(millis int64) string { return time.UnixMilli(millis).UTC().Format(time.RFC3339Nano) }

// changeTask begins a change that the task's listeners get to see first.
func (x *run) changeTask(task *state.UserTask, to api.TaskState, proposed state.TaskAttributes, action string) {
	task.State, task.Proposed, task.Action, task.Element.Listener = to, &proposed, action, 0
	task.Changes, task.Actor = task.Changes+1, x.writer.Signer()
	x.touch(task.Element)
	x.writer.Record(state.TaskChanging, task)
}

// advanceUserTask runs the listeners of the change under way, and then makes it.
func (x *run) advanceUserTask(e *state.Element) *state.Failure {
	for task := e.Task; task != nil && task.Proposed != nil; task = e.Task {
		// A task's states are spelled like the events of its listeners.
		done, failure := x.nextListener(e, bpmn.ListenerEvent(task.State), api.TaskListenerJob)
		if !done {
			return failure
		}
		x.finishTaskChange(task)
	}
	return nil
}

// continueUserTask is advanceUserTask for commands, which people wait for: it
// does not wait for its turn behind an incident or a suspension.
func (x *run) continueUserTask(e *state.Element) {
	x.touch(e)
	if !e.Going() {
		x.schedule(e)
	} else if failure := x.advanceUserTask(e); failure != nil {
		x.fail(e, failure)
	}
}

func (x *run) finishTaskChange(task *state.UserTask) {
	e, change, proposed, before := task.Element, task.State, *task.Proposed, task.Assignee
	task.TaskAttributes, task.Proposed, task.State = proposed, nil, api.TaskIsCreated
	task.Started = task.Started && task.Assignee == before
	switch change {
	case api.TaskIsCreating:
		asksFirst := proposed.Assignee != "" && len(e.Node.Listeners[bpmn.OnAssigning]) > 0
		if asksFirst {
			task.Assignee = ""
		}
		x.writer.Record(state.TaskCreated, task)
		if asksFirst {
			x.changeTask(task, api.TaskIsAssigning, proposed, "")
		}
	case api.TaskIsAssigning:
		x.writer.Record(state.TaskAssigned, task)
	case api.TaskIsUpdating:
		x.writer.Record(state.TaskUpdated, task)
		variables := e.Payload
		e.Payload, e.PayloadBy = nil, nil
		signer := x.writer.Sign(task.Actor)
		x.correct(e, variables, task.SetsLocals)
		x.writer.Sign(signer)
	case api.TaskIsCompleting:
		x.endUserTask(task, api.TaskIsCompleted, state.TaskCompleted)
		x.finishWorkBy(e.PayloadBy, e, e.Payload)
		return
	default:
		x.endUserTask(task, api.TaskIsCanceled, state.TaskCanceled)
		return
	}
	if task.Assignee != "" {
		x.setPickup(e, 0)
	} else if before != "" || change == api.TaskIsCreating {
		x.setPickup(e, task.PickupMillis)
	}
}

func (x *run) endUserTask(task *state.UserTask, final api.TaskState, intent state.Intent) {
	task.State, task.Proposed, task.EndedAt = final, nil, x.now
	x.writer.Record(intent, task)
}

func (x *run) checkTaskListenerResult(task *state.UserTask, c api.CompleteJob) *Rejection {
	switch corrects := c.Corrections != (api.TaskChanges{}); {
	case len(c.Variables) > 0:
		return reject(api.InvalidArgument, "a task listener cannot return variables; complete its job without any")
	case c.Denied && corrects:
		return reject(api.InvalidArgument, "a task listener cannot both deny a change and correct it")
	case c.Denied && (task.State == api.TaskIsCreating || task.State == api.TaskIsCanceling):
		return reject(api.InvalidArgument, "a %s listener cannot deny", task.State)
	}
	return x.checkChanges(c.Corrections)
}

func (x *run) taskListenerCompleted(e *state.Element, c api.CompleteJob) {
	task := e.Task
	if c.Denied {
		task.State, task.Proposed, e.Payload, e.PayloadBy, e.Listener = api.TaskIsCreated, nil, nil, nil, 0
		x.writer.Record(state.TaskDenied, task)
		if task.Assignee == "" && task.PickupMillis > 0 {
			x.setPickup(e, task.PickupMillis)
		}
	} else {
		applyChanges(c.Corrections, task.Proposed)
		e.Listener++
		x.writer.Record(state.TaskChanging, task)
	}
	x.continueUserTask(e)
}

func taskDelivery(task *state.UserTask) *api.ProposedTask {
	p := task.Proposed
	d := &api.ProposedTask{Key: task.Key, FormKey: task.FormKey, Action: task.Action, TaskAttributes: api.TaskAttributes{
		Assignee: p.Assignee, CandidateUsers: p.CandidateUsers, CandidateGroups: p.CandidateGroups,
		DueDate: state.TimeOf(p.DueDate), FollowUpDate: state.TimeOf(p.FollowUpDate), Priority: p.Priority,
	}}
	for name, differs := range map[string]bool{
		"assignee":            p.Assignee != task.Assignee,
		"candidateUsersList":  !slices.Equal(p.CandidateUsers, task.CandidateUsers),
		"candidateGroupsList": !slices.Equal(p.CandidateGroups, task.CandidateGroups),
		"dueDate":             p.DueDate != task.DueDate,
		"followUpDate":        p.FollowUpDate != task.FollowUpDate,
		"priority":            p.Priority != task.Priority,
		"variables":           task.State == api.TaskIsUpdating && len(task.Element.Payload) > 0,
	} {
		if differs {
			d.Changed = append(d.Changed, name)
		}
	}
	slices.Sort(d.Changed)
	return d
}

// withPayload shows a listener the variables that the task is completed or updated with.
func withPayload(variables, payload state.Variables, fetch []string) state.Variables {
	isFetched, isReplaced := map[string]bool{}, map[string]bool{}
	for _, name := range fetch {
		isFetched[name] = true
	}
	payload = slices.DeleteFunc(slices.Clone(payload), func(p state.Pair) bool { return len(fetch) > 0 && !isFetched[p.Name] })
	for _, pair := range payload {
		isReplaced[pair.Name] = true
	}
	return append(slices.DeleteFunc(variables, func(p state.Pair) bool { return isReplaced[p.Name] }), payload...)
}
