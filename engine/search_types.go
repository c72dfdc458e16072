package engine

import "github.com/belay-bpmn/belay/internal/search"

// The parts of a query. Fields have the names that they have in Camunda's API,
// and a Query or a Filter reads and writes itself as the JSON of that API.
type (
	Query     = search.Query
	Filter    = search.Filter
	Condition = search.Condition
	Operator  = search.Operator
	Order     = search.Order
	Paging    = search.Paging
)

// Page is a part of a query's results.
type Page[T any] = search.Page[T]

// The results of searches. A field that has no value is zero.
type (
	Location             = search.Location
	ProcessInstance      = search.ProcessInstance
	ElementInstance      = search.ElementInstance
	Variable             = search.Variable
	Job                  = search.Job
	Incident             = search.Incident
	UserTask             = search.UserTask
	MessageSubscription  = search.MessageSubscription
	CorrelatedMessage    = search.CorrelatedMessage
	ProcessDefinition    = search.ProcessDefinition
	DecisionDefinition   = search.DecisionDefinition
	DecisionRequirements = search.DecisionRequirements
	DecisionInstance     = search.DecisionInstance
)

// The results of statistics.
type (
	ElementCount      = search.ElementCount
	InstanceCount     = search.InstanceCount
	SubscriptionCount = search.SubscriptionCount
	TakenFlow         = search.TakenFlow
	IncidentGroup     = search.IncidentGroup
	ReadyJobs         = search.ReadyJobs
)

// The operators for Where.
const (
	Eq     = search.Eq
	Neq    = search.Neq
	Exists = search.Exists
	OneOf  = search.OneOf
	NoneOf = search.NoneOf
	Like   = search.Like
	Gt     = search.Gt
	Gte    = search.Gte
	Lt     = search.Lt
	Lte    = search.Lte
)

// Equal holds if the field has the value. Any field also takes its value as text.
func Equal[V search.Value](field string, value V) Condition { return search.Equal(field, value) }

// In holds if the field has one of the values.
func In[V search.Value](field string, values ...V) Condition { return search.In(field, values...) }

// Where compares a field by any operator.
func Where[V search.Value](field string, operator Operator, values ...V) Condition {
	return search.Where(field, operator, values...)
}

// Or holds if any of the filters does.
func Or(alternatives ...Filter) Condition { return search.Or(alternatives...) }

// Tagged holds if the instance has all the tags.
func Tagged(tags ...string) Condition { return search.Tagged(tags...) }

// HasVariable tests the JSON of a variable. field is "variables" for an instance,
// and "processInstanceVariables" or "localVariables" for a user task.
func HasVariable(field, name string, operator Operator, json ...string) Condition {
	return search.HasVariable(field, name, operator, json...)
}
