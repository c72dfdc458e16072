package sandbox

import (
	"cmp"
	"context"
	"math"
	"strings"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
)

const pageSize = 1000

// all reads up to about most results of a search after a cursor, and moves the cursor on.
func all[T any](ctx context.Context, search func(context.Context, engine.Query) (api.Page[T], error), cursor *string, most int, filter ...engine.Condition) ([]T, error) {
	var items []T
	for {
		page, err := search(ctx, engine.Query{Filter: filter, Page: api.Paging{Limit: min(most, pageSize), After: *cursor}})
		items, *cursor = append(items, page.Items...), cmp.Or(page.EndCursor, *cursor)
		if err != nil || len(page.Items) < pageSize || len(items) >= most {
			return items, err
		}
	}
}

// Instances lists all process instances, called ones included, by key: each root is after the older ones.
func Instances(ctx context.Context, e *engine.Engine) ([]Instance, error) {
	return InstancesAfter(ctx, e, new(string), math.MaxInt)
}

// InstancesAfter is Instances from a cursor, which it moves on. It misses no root instance.
// It stops after about most, since an engine can start them faster than they are read.
func InstancesAfter(ctx context.Context, e *engine.Engine, cursor *string, most int) ([]Instance, error) {
	found, err := all(ctx, e.SearchProcessInstances, cursor, most)
	instances := make([]Instance, len(found))
	for i, instance := range found {
		instances[i] = Instance{instance.Key, instance.ProcessID, instance.ParentElementKey, strings.ToLower(instance.State)}
	}
	return instances, err
}

// Variables gives the own variables of an instance or an element, also of one that has ended.
func Variables(ctx context.Context, e *engine.Engine, scope engine.Key) (engine.Variables, error) {
	found, err := all(ctx, e.SearchVariables, new(string), math.MaxInt, api.Equal("scopeKey", scope))
	if err == nil {
		err = e.CompleteValues(ctx, found)
	}
	variables := make(engine.Variables, len(found))
	for i, variable := range found {
		variables[i] = api.Pair{Name: variable.Name, JSON: []byte(variable.Value)}
	}
	return variables, err
}

// Task gives the attributes of a user task.
func Task(ctx context.Context, e *engine.Engine, key engine.Key) (api.TaskAttributes, error) {
	task, err := e.UserTask(ctx, key)
	return api.TaskAttributes{
		Assignee: task.Assignee, CandidateUsers: task.CandidateUsers, CandidateGroups: task.CandidateGroups,
		DueDate: task.DueDate, FollowUpDate: task.FollowUpDate, Priority: task.Priority,
	}, err
}
