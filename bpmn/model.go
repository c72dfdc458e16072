// Package bpmn reads BPMN 2.0 XML, as Camunda Modeler writes it, into a
// validated graph with compiled expressions. The graph is never changed after
// Read returns, so any number of goroutines may share it.
package bpmn

import "github.com/belay-bpmn/belay/expressions"

// File is one BPMN file.
type File struct {
	Name string
	// Processes holds the executable processes, in document order.
	Processes []*Process
}

// Process is one executable process.
type Process struct {
	ID         string
	Name       string
	VersionTag string
	// Root is the scope of the process itself. Its ID is the process id.
	Root *Node
	// Nodes holds Root and every flow node below it, by id.
	Nodes map[string]*Node
	// Flows holds every sequence flow, by id.
	Flows map[string]*Flow
	// Forms holds the JSON of each embedded zeebe:userTaskForm, by id.
	Forms map[string]string
	// StartFormID names the deployed form of the none start event, if it has one.
	StartFormID string
	// StartFormKey is the key of its embedded or custom form instead, as written.
	StartFormKey string
}

// Node is a process, an activity, a gateway or an event. Every list is in
// document order.
type Node struct {
	ID      string
	Name    string
	Kind    Kind
	Process *Process
	// Parent is the flow scope; nil for the process.
	Parent *Node

	Incoming []*Flow
	Outgoing []*Flow
	// Default is the member of Outgoing to take when no other can be taken.
	Default *Flow

	// Children holds all nodes directly inside a scope, boundary events and
	// event subprocesses included.
	Children []*Node
	// Start is the none start event of a scope, or the one start event of an
	// event subprocess. It is nil for a process that only events start, and
	// for an ad-hoc subprocess.
	Start *Node
	// EventSubprocesses holds those directly inside a scope.
	EventSubprocesses []*Node
	// InclusiveJoins holds the inclusive gateways directly inside a scope that
	// have several incoming flows.
	InclusiveJoins []*Node

	// Boundaries holds the boundary events of an activity.
	Boundaries []*Node
	// AttachedTo is the activity of a boundary event.
	AttachedTo *Node
	// Event is what an event throws or catches, or the message that a receive
	// task waits for. Its Type is NoEvent everywhere else.
	Event Event

	// Handler undoes this activity: the activity associated with its
	// compensation boundary event, or the compensation event subprocess inside it.
	Handler *Node
	// ForCompensation is true for every node that is another node's Handler.
	ForCompensation bool

	Inputs  []Mapping
	Outputs []Mapping

	// Job is set when a worker does the work, also for a user task without
	// zeebe:userTask, whose type is UserTaskJobType.
	Job *Job
	// Script is set for a script task that evaluates FEEL.
	Script *Script
	// Decision is set for a business rule task that evaluates DMN.
	Decision *Decision
	// UserTask is set for both kinds of user task.
	UserTask *UserTask
	Call     *Call
	AdHoc    *AdHoc
	// Loop is set for a multi-instance activity or a standard loop.
	Loop *Loop

	// Listeners holds the execution listeners and the task listeners, by event.
	Listeners map[ListenerEvent][]*Job

	// Webhook is set if the node is a webhook connector.
	Webhook *Webhook

	Documentation string
	// Properties holds every zeebe:property as written.
	Properties map[string]string
	// Policy holds the belay.* properties, inherited ones included. Never nil.
	Policy *Policy
}

// Flow is a sequence flow.
type Flow struct {
	ID     string
	Name   string
	Source *Node
	Target *Node
	// Condition is nil for an unconditional flow and for a default flow.
	Condition *expressions.Expression
}

// Event is an event definition.
type Event struct {
	Type EventType
	// Interrupting is set for a boundary event, or the start event of an event
	// subprocess, that ends its activity or the other work of its scope.
	Interrupting bool

	// Name is the name of a message or signal. It is nil for a message throw or
	// end event, which only creates a job.
	Name *expressions.Expression
	// CorrelationKey is nil for the message start event of a process.
	CorrelationKey *expressions.Expression

	// Code is an error or escalation code. A catcher's is a literal, or nil if
	// it catches everything.
	Code *expressions.Expression

	TimerType TimerType
	Timer     *expressions.Expression

	Condition *expressions.Expression
	// OnCreate and OnUpdate say which changes of a variable recheck Condition.
	OnCreate bool
	OnUpdate bool

	// Target is the catch event of a link throw event, or the activityRef of a
	// compensation throw or end event.
	Target *Node
	// Parallel starts the handlers of a compensation throw together.
	Parallel bool
}

// Mapping is an input or output mapping.
type Mapping struct {
	// Source is never nil: an empty source is the expression null.
	Source *expressions.Expression
	// Target is the target's path: a.b is ["a", "b"].
	Target []string
}

// UserTaskJobType is the job type of a user task that a worker manages.
const UserTaskJobType = "io.camunda.zeebe:userTask"

// Job describes the job of a task, an event or a listener.
type Job struct {
	Type *expressions.Expression
	// Retries is nil when the diagram leaves it to the default.
	Retries *expressions.Expression
	Headers map[string]string
	// Resources holds the zeebe:linkedResource entries.
	Resources []LinkedResource
	// Connector is set if the job is that of a REST or message connector task.
	Connector *Connector
}

// LinkedResource names a deployed file that a job's worker needs.
type LinkedResource struct {
	ID       string
	Type     string
	LinkName string
	Binding  Binding
}

// Binding says which version of a process, decision, form or resource is meant.
type Binding struct {
	Type       BindingType
	VersionTag string
	// TagExpression yields the version tag, if the diagram gives it as FEEL.
	TagExpression *expressions.Expression
}

// Script is the work of a FEEL script task.
type Script struct {
	Expression     *expressions.Expression
	ResultVariable string
}

// Decision is the work of a business rule task that calls a decision.
type Decision struct {
	ID             *expressions.Expression
	Binding        Binding
	ResultVariable string
}

// UserTask describes a user task. An expression is nil where the diagram has none.
type UserTask struct {
	Assignee *expressions.Expression
	// CandidateUsers and CandidateGroups yield lists; static comma-separated
	// text is compiled to one.
	CandidateUsers  *expressions.Expression
	CandidateGroups *expressions.Expression
	DueDate         *expressions.Expression
	FollowUpDate    *expressions.Expression
	Priority        *expressions.Expression

	// FormID names a deployed form.
	FormID      *expressions.Expression
	FormBinding Binding
	// FormKey is the key of an embedded or custom form, as written.
	FormKey string
	// ExternalForm is a reference that Belay only passes on.
	ExternalForm *expressions.Expression

	Headers map[string]string
}

// Call is the work of a call activity.
type Call struct {
	ProcessID          *expressions.Expression
	Binding            Binding
	AllParentVariables bool
	AllChildVariables  bool
	// BusinessID yields that of the called instance. If it is nil, the caller's is passed on.
	BusinessID *expressions.Expression
}

// AdHoc describes an ad-hoc subprocess. An expression is nil where the diagram has none.
type AdHoc struct {
	ActiveElements      *expressions.Expression
	CompletionCondition *expressions.Expression
	CancelRemaining     bool
	OutputCollection    string
	OutputElement       *expressions.Expression
}

// Loop describes how an activity repeats. An expression is nil where the diagram has none.
type Loop struct {
	// Sequential is always set for a standard loop.
	Sequential bool

	// InputCollection is nil for a standard loop.
	InputCollection     *expressions.Expression
	InputElement        string
	OutputCollection    string
	OutputElement       *expressions.Expression
	CompletionCondition *expressions.Expression

	// While is the condition of a standard loop. It is tested after each pass,
	// and before the first too if TestBefore is set.
	While      *expressions.Expression
	TestBefore bool
	// Maximum bounds the passes of a standard loop; 0 means no bound.
	Maximum int
}
