package engine

import (
	"context"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/search"
)

// CallHierarchy lists the instances from the root down to the given one.
func (e *Engine) CallHierarchy(ctx context.Context, instance Key) ([]api.ProcessInstance, error) {
	return lookUp(ctx, e, search.Tables.CallHierarchy, instance)
}

// TakenFlows lists the sequence flows that a process instance has taken, by id.
func (e *Engine) TakenFlows(ctx context.Context, instance Key) ([]api.TakenFlow, error) {
	return lookUp(ctx, e, search.Tables.TakenFlows, instance)
}

// InstanceElementCounts counts the elements of one process instance, by id.
func (e *Engine) InstanceElementCounts(ctx context.Context, instance Key) ([]api.ElementCount, error) {
	return lookUp(ctx, e, search.Tables.InstanceElementCounts, instance)
}

// DefinitionElementCounts counts the elements of all instances of a process definition, by id.
func (e *Engine) DefinitionElementCounts(ctx context.Context, definition Key) ([]api.ElementCount, error) {
	return lookUp(ctx, e, search.Tables.DefinitionElementCounts, definition)
}

// FilteredElementCounts is DefinitionElementCounts for the instances that pass a filter. Its time grows with their number.
func (e *Engine) FilteredElementCounts(ctx context.Context, definition Key, filter Filter) ([]api.ElementCount, error) {
	return lookUp(ctx, e, func(t search.Tables, filter Filter) ([]api.ElementCount, error) {
		return t.FilteredElementCounts(definition, filter)
	}, filter)
}

// ErrorCounts counts the instances that have an active incident, by its message and then by their definition.
func (e *Engine) ErrorCounts(ctx context.Context) ([]api.ErrorCount, error) {
	return lookUp(ctx, e, func(t search.Tables, _ struct{}) ([]api.ErrorCount, error) { return t.ErrorCounts() }, struct{}{})
}

// InstanceCounts counts the instances of each version of a process, or of all
// processes if the id is empty. It lists them by id, and then latest first.
func (e *Engine) InstanceCounts(ctx context.Context, processID string) ([]api.InstanceCount, error) {
	return lookUp(ctx, e, search.Tables.InstanceCounts, processID)
}

// IncidentGroups groups the active incidents that pass a filter by process,
// element, kind and cause. It lists the largest first; a limit of 0 is 100.
func (e *Engine) IncidentGroups(ctx context.Context, filter Filter, limit int) ([]api.IncidentGroup, error) {
	return lookUp(ctx, e, func(t search.Tables, filter Filter) ([]api.IncidentGroup, error) {
		return t.IncidentGroups(filter, limit)
	}, filter)
}

// SubscriptionCounts counts the open message subscriptions that pass a filter, for each process definition that has any.
func (e *Engine) SubscriptionCounts(ctx context.Context, q Query) (api.Page[api.SubscriptionCount], error) {
	return lookUp(ctx, e, search.Tables.SubscriptionCounts, q)
}

// ReadyJobs lists the job types that have work waiting for a worker, most first.
func (e *Engine) ReadyJobs(ctx context.Context) ([]api.ReadyJobs, error) {
	return lookUp(ctx, e, func(t search.Tables, _ struct{}) ([]api.ReadyJobs, error) { return t.ReadyJobs() }, struct{}{})
}
