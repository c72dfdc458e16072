package engine

import "github.com/belay-bpmn/belay/api"

// The parts of a query. Fields have the names that they have in Camunda's API,
// and a Query or a Filter reads and writes itself as the JSON of that API.
// Conditions are made with api.Equal, api.Where and their kin.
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
