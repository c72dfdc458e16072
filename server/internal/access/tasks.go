package access

import (
	"context"
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/refuse"
)

// hasTask reports whether a task is assigned or offered to the caller or their groups, or to nobody.
// TaskFilter says the same to a search.
func (c *Caller) hasTask(t api.UserTask) bool {
	isInGroup := slices.ContainsFunc(c.Groups, func(group string) bool { return slices.Contains(t.CandidateGroups, group) })
	isAnybodys := t.Assignee == "" && len(t.CandidateUsers)+len(t.CandidateGroups) == 0
	return c.Roles&Tasks != 0 && (t.Assignee == c.Name || slices.Contains(t.CandidateUsers, c.Name) || isInGroup || isAnybodys)
}

// TaskFilter keeps a search of user tasks to those that the caller may see.
func TaskFilter(ctx context.Context) engine.Filter {
	if May(ctx, Reading) {
		return nil
	}
	c, lacks := CallerOf(ctx), func(field string) engine.Condition { return api.Where(field, api.Exists, false) }
	ways := []engine.Filter{
		{api.Equal("assignee", c.Name)}, {api.Equal("candidateUser", c.Name)},
		{lacks("assignee"), lacks("candidateUser"), lacks("candidateGroup")},
	}
	if len(c.Groups) > 0 {
		ways = append(ways, engine.Filter{api.In("candidateGroup", c.Groups...)})
	}
	return engine.Filter{api.Or(ways...)}
}

// SeesTask reports whether the caller may see a task.
func SeesTask(ctx context.Context, t api.UserTask) bool {
	return May(ctx, Reading) || CallerOf(ctx).hasTask(t)
}

// DoesTask reports whether the caller may claim, take over or complete a task.
func DoesTask(ctx context.Context, t api.UserTask) bool {
	return May(ctx, Operating) || CallerOf(ctx).hasTask(t)
}

// CheckTask refuses a task that is beyond the caller's SeeingTasks or DoingTasks. One that they may not see is not found.
func CheckTask(ctx context.Context, t api.UserTask, need Need) error {
	switch {
	case !SeesTask(ctx, t):
		return NoSuchTask(t.Key)
	case need == DoingTasks && !DoesTask(ctx, t):
		return &Refusal{Forbidden, "this task is neither assigned nor offered to " + Actor(ctx)}
	}
	return nil
}

// NoSuchTask is the same for a task that does not exist and for somebody else's.
func NoSuchTask(key engine.Key) error {
	return refuse.NotFound("you have no user task with the key %d; if you had, somebody else has it now", key)
}
