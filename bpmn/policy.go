package bpmn

import "github.com/belay-bpmn/belay/expressions"

// FailureKind classifies a failure.
type FailureKind string

// The kinds of failure that a policy can answer.
const (
	FailureAbort       FailureKind = "abort"
	FailureTimeout     FailureKind = "timeout"
	FailureUnavailable FailureKind = "unavailable"
	FailureConstraint  FailureKind = "constraint"
	FailureExternal    FailureKind = "external"
	FailureUncaught    FailureKind = "uncaught"
	FailureUnknown     FailureKind = "unknown"
)

// FailureKinds lists every kind that a policy can answer.
var FailureKinds = []FailureKind{
	FailureAbort, FailureTimeout, FailureUnavailable, FailureConstraint, FailureExternal, FailureUncaught, FailureUnknown,
}

// Action is the answer to a failure, from a policy or from an operator.
type Action string

// The actions.
const (
	ActionIncident   Action = "incident"
	ActionContinue   Action = "continue"
	ActionRestart    Action = "restart"
	ActionReoffer    Action = "reoffer"
	ActionReallocate Action = "reallocate"
	ActionComplete   Action = "complete"
	ActionFail       Action = "fail"
	ActionThrow      Action = "throw"
	ActionSuspend    Action = "suspend"
	ActionCompensate Action = "compensate"
	ActionTerminate  Action = "terminate"
)

// Actions lists every action.
var Actions = []Action{
	ActionIncident, ActionContinue, ActionRestart, ActionReoffer, ActionReallocate, ActionComplete,
	ActionFail, ActionThrow, ActionSuspend, ActionCompensate, ActionTerminate,
}

// Policy holds a node's belay.* properties with inheritance resolved. An
// expression is nil where nothing is set. A static value is a string literal,
// except that Require, Ensure and Fallback are always FEEL.
type Policy struct {
	RetryDelay    *expressions.Expression
	RetryFactor   *expressions.Expression
	RetryMaxDelay *expressions.Expression
	RetryJitter   *expressions.Expression

	Timeout  *expressions.Expression
	Pickup   *expressions.Expression
	Deadline *expressions.Expression

	Require *expressions.Expression
	Ensure  *expressions.Expression

	// OnFailure has an entry for each kind that some property answers.
	OnFailure map[FailureKind]Rule

	Fallback      *expressions.Expression
	UndoIfUnknown *expressions.Expression
	ReallocateTo  *expressions.Expression
	Handler       *expressions.Expression
}

// Rule is one belay.onFailure property, with its origin for the history.
type Rule struct {
	Action *expressions.Expression
	// Property is the name as written, such as belay.onFailure.timeout.
	Property string
	// ElementID is the element that sets it.
	ElementID string
}
