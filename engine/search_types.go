package engine

import "github.com/belay-bpmn/belay/api"

// The parts of a query. Fields have the names that they have in Camunda's API,
// and a Query or a Filter reads and writes itself as the JSON of that API.
type (
	Query     = api.Query
	Filter    = api.Filter
	Condition = api.Condition
	Operator  = api.Operator
	Order     = api.Order
	Paging    = api.Paging
)

// Page is a part of a query's results.
type Page[T any] = api.Page[T]

// The results of searches. A field that has no value is zero.
type (
	Location             = api.Location
	ProcessInstance      = api.ProcessInstance
	ElementInstance      = api.ElementInstance
	Variable             = api.Variable
	Job                  = api.Job
	Incident             = api.Incident
	UserTask             = api.UserTask
	MessageSubscription  = api.MessageSubscription
	CorrelatedMessage    = api.CorrelatedMessage
	ProcessDefinition    = api.ProcessDefinition
	DecisionDefinition   = api.DecisionDefinition
	DecisionRequirements = api.DecisionRequirements
	DecisionInstance     = api.DecisionInstance
)

// The results of statistics.
type (
	ElementCount      = api.ElementCount
	InstanceCount     = api.InstanceCount
	SubscriptionCount = api.SubscriptionCount
	TakenFlow         = api.TakenFlow
	IncidentGroup     = api.IncidentGroup
	ReadyJobs         = api.ReadyJobs
)

// The operators for Where.
const (
	Eq     = api.Eq
	Neq    = api.Neq
	Exists = api.Exists
	OneOf  = api.OneOf
	NoneOf = api.NoneOf
	Like   = api.Like
	Gt     = api.Gt
	Gte    = api.Gte
	Lt     = api.Lt
	Lte    = api.Lte
)

// Equal holds if the field has the value. Any field also takes its value as text.
func Equal[V api.Comparable](field string, value V) Condition { return api.Equal(field, value) }

// In holds if the field has one of the values.
func In[V api.Comparable](field string, values ...V) Condition { return api.In(field, values...) }

// Where compares a field by any operator.
func Where[V api.Comparable](field string, operator Operator, values ...V) Condition {
	return api.Where(field, operator, values...)
}

// Or holds if any of the filters does.
func Or(alternatives ...Filter) Condition { return api.Or(alternatives...) }

// Tagged holds if the instance has all the tags.
func Tagged(tags ...string) Condition { return api.Tagged(tags...) }

// HasVariable tests the JSON of a variable. field is "variables" for an instance,
// and "processInstanceVariables" or "localVariables" for a user task.
func HasVariable(field, name string, operator Operator, json ...string) Condition {
	return api.HasVariable(field, name, operator, json...)
}
