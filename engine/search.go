package engine

import (
	"context"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/search"
	"github.com/belay-bpmn/belay/persistence"
)

// Searches see every command that has been acknowledged. A field or an operator
// that is not supported is an InvalidArgument error that lists those that are,
// and a key that names nothing is a NotFound error.

// lookUp reads one value from the search tables.
func lookUp[A, T any](ctx context.Context, e *Engine, read func(search.Tables, A) (T, error), argument A) (value T, err error) {
	err = e.loop.Query(ctx, func(r persistence.Reader) (err error) {
		value, err = read(r.Search(), argument)
		return err
	})
	return value, err
}

// SearchProcessInstances searches for process instances, running or not.
func (e *Engine) SearchProcessInstances(ctx context.Context, q Query) (api.Page[api.ProcessInstance], error) {
	return lookUp(ctx, e, search.ProcessInstances.Search, q)
}

// ProcessInstance finds a process instance, running or not.
func (e *Engine) ProcessInstance(ctx context.Context, key Key) (api.ProcessInstance, error) {
	return lookUp(ctx, e, search.ProcessInstances.Get, key)
}

// SearchElementInstances searches for element instances; processes are not among them.
func (e *Engine) SearchElementInstances(ctx context.Context, q Query) (api.Page[api.ElementInstance], error) {
	return lookUp(ctx, e, search.ElementInstances.Search, q)
}

// ElementInstance finds an element instance.
func (e *Engine) ElementInstance(ctx context.Context, key Key) (api.ElementInstance, error) {
	return lookUp(ctx, e, search.ElementInstances.Get, key)
}

// SearchJobs searches for jobs.
func (e *Engine) SearchJobs(ctx context.Context, q Query) (api.Page[api.Job], error) {
	return lookUp(ctx, e, search.Jobs.Search, q)
}

// Job finds a job.
func (e *Engine) Job(ctx context.Context, key Key) (api.Job, error) {
	return lookUp(ctx, e, search.Jobs.Get, key)
}

// SearchIncidents searches for incidents. Beside Camunda's fields there are failureKind,
// errorCode, cause, jobType and enclosingKey, which finds those at or inside an element
// or instance, called instances included.
func (e *Engine) SearchIncidents(ctx context.Context, q Query) (api.Page[api.Incident], error) {
	return lookUp(ctx, e, search.Incidents.Search, q)
}

// Incident finds an incident.
func (e *Engine) Incident(ctx context.Context, key Key) (api.Incident, error) {
	return lookUp(ctx, e, search.Incidents.Get, key)
}

// SearchUserTasks searches for user tasks.
func (e *Engine) SearchUserTasks(ctx context.Context, q Query) (api.Page[api.UserTask], error) {
	return lookUp(ctx, e, search.UserTasks.Search, q)
}

// UserTask finds a user task.
func (e *Engine) UserTask(ctx context.Context, key Key) (api.UserTask, error) {
	return lookUp(ctx, e, search.UserTasks.Get, key)
}

// SearchMessageSubscriptions searches for the waits of elements for messages.
func (e *Engine) SearchMessageSubscriptions(ctx context.Context, q Query) (api.Page[api.MessageSubscription], error) {
	return lookUp(ctx, e, search.MessageSubscriptions.Search, q)
}

// SearchCorrelatedMessages searches for the messages that have reached a subscription.
func (e *Engine) SearchCorrelatedMessages(ctx context.Context, q Query) (api.Page[api.CorrelatedMessage], error) {
	return lookUp(ctx, e, search.CorrelatedMessages.Search, q)
}

// SearchProcessDefinitions searches for the versions of processes, deleted ones included.
func (e *Engine) SearchProcessDefinitions(ctx context.Context, q Query) (api.Page[api.ProcessDefinition], error) {
	return lookUp(ctx, e, search.ProcessDefinitions.Search, q)
}

// ProcessDefinition finds a version of a process.
func (e *Engine) ProcessDefinition(ctx context.Context, key Key) (api.ProcessDefinition, error) {
	return lookUp(ctx, e, search.ProcessDefinitions.Get, key)
}

// SearchDecisionDefinitions searches for the versions of decisions.
func (e *Engine) SearchDecisionDefinitions(ctx context.Context, q Query) (api.Page[api.DecisionDefinition], error) {
	return lookUp(ctx, e, search.DecisionDefinitions.Search, q)
}

// DecisionDefinition finds a version of a decision.
func (e *Engine) DecisionDefinition(ctx context.Context, key Key) (api.DecisionDefinition, error) {
	return lookUp(ctx, e, search.DecisionDefinitions.Get, key)
}

// SearchDecisionRequirements searches for the versions of DMN files.
func (e *Engine) SearchDecisionRequirements(ctx context.Context, q Query) (api.Page[api.DecisionRequirements], error) {
	return lookUp(ctx, e, search.AllDecisionRequirements.Search, q)
}

// DecisionRequirements finds a version of a DMN file.
func (e *Engine) DecisionRequirements(ctx context.Context, key Key) (api.DecisionRequirements, error) {
	return lookUp(ctx, e, search.AllDecisionRequirements.Get, key)
}

// SearchDecisionInstances searches for the evaluations of decisions by business rule tasks.
func (e *Engine) SearchDecisionInstances(ctx context.Context, q Query) (api.Page[api.DecisionInstance], error) {
	return lookUp(ctx, e, search.DecisionInstances.Search, q)
}

// DecisionInstance finds an evaluation of a decision.
func (e *Engine) DecisionInstance(ctx context.Context, key Key) (api.DecisionInstance, error) {
	return lookUp(ctx, e, search.DecisionInstances.Get, key)
}
