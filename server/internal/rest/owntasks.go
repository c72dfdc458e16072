package rest

import (
	"context"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/server/internal/access"
)

// What follows keeps a caller with the role tasks to their own.

// ownTask finds the user task in the path, unless it is beyond the caller.
func (a *service) ownTask(c echo.Context, need access.Need) (api.UserTask, error) {
	wanted, err := pathKey(c)
	if err != nil {
		return api.UserTask{}, err
	}
	ctx := c.Request().Context()
	task, err := a.engine.UserTask(ctx, wanted)
	if engine.CodeOf(err) == engine.NotFound {
		return task, access.NoSuchTask(wanted)
	} else if err != nil {
		return task, err
	}
	return task, access.CheckTask(ctx, task, need)
}

// keepToOwnTasks comes before every handler.
func (a *service) keepToOwnTasks(c echo.Context, need access.Need) (err error) {
	if need == access.SeeingTasks && c.Param("key") != "" && !access.May(c.Request().Context(), access.Reading) {
		_, err = a.ownTask(c, need)
	}
	return err
}

var isOpenTask = api.In("state", "CREATING", "CREATED", "ASSIGNING", "UPDATING", "COMPLETING")

func searchOwnTasks(e *engine.Engine, ctx context.Context, q engine.Query) (api.Page[api.UserTask], error) {
	if own := access.TaskFilter(ctx); own != nil {
		if testsVariables(q.Filter) {
			own = append(own, isOpenTask)
		}
		q.Filter = slices.Concat(q.Filter, own)
	}
	return e.SearchUserTasks(ctx, q)
}

// testsVariables reports whether a filter could tell what an instance has come to hold since a task ended.
func testsVariables(filter engine.Filter) bool {
	return slices.ContainsFunc(filter, func(c engine.Condition) bool {
		alternatives, _ := c.Alternatives()
		return c.Variable() != "" || slices.ContainsFunc(alternatives, testsVariables)
	})
}

// checkVariablesAreOwn refuses the variables around a task that has ended, which have gone on changing.
func checkVariablesAreOwn(ctx context.Context, task api.UserTask) error {
	if !task.EndedAt.IsZero() && !access.May(ctx, access.Reading) {
		return &access.Refusal{Kind: access.Forbidden, Message: "the task has ended, so its instance's variables take the role read"}
	}
	return nil
}

// doTask is do for the steps that the role tasks may take.
func doTask[R commandRequest](a *service, c echo.Context) error {
	ctx := c.Request().Context()
	if access.May(ctx, access.Operating) {
		return do[R](a, c)
	}
	task, err := a.ownTask(c, access.DoingTasks)
	if err != nil {
		return err
	}
	var request R
	if err := a.read(c, &request); err != nil {
		return err
	}
	person := access.Actor(ctx)
	command, err := request.command(task.Key, person)
	if err != nil {
		return err
	}
	assignment, _ := command.(api.AssignTask)
	switch {
	case assignment.Assignee != "" && assignment.Assignee != person:
		return &access.Refusal{Kind: access.Forbidden, Message: "the role tasks assigns a task only to the caller"}
	case task.Assignee == "" || task.Assignee == person:
	case assignment.Assignee == "":
		return refuse.With(engine.InvalidState, "%s has this task; assign it to yourself first", task.Assignee)
	default:
		assignment.Action = api.TakeOver
		command = assignment
	}
	return replyNothing(c, a.doWhileWith(ctx, task, command))
}

// doWhileWith applies a command only if the task is still with whom it was found.
func (a *service) doWhileWith(ctx context.Context, task api.UserTask, command engine.Command) error {
	remedies, err := a.engine.Remedies(ctx, task.ElementKey)
	if err != nil {
		return err
	}
	token := remedies.Token
	if token.Task == nil || token.Task.Key != task.Key || token.Task.Assignee != task.Assignee {
		return refuse.With(engine.InvalidState, "user task %d has just changed; look at it again", task.Key)
	}
	_, err = a.engine.DoIf(ctx, api.Premise{Element: task.ElementKey, Standing: token.Standing()}, command)
	return err
}
