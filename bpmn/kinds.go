package bpmn

// Kind is the kind of a node, spelled as in Camunda's API.
type Kind string

// The kinds of node. A transaction is a Subprocess to Camunda's clients, which
// accept no other name for it; see Kind.APIName.
const (
	ProcessScope      Kind = "PROCESS"
	Subprocess        Kind = "SUB_PROCESS"
	EventSubprocess   Kind = "EVENT_SUB_PROCESS"
	AdHocSubprocess   Kind = "AD_HOC_SUB_PROCESS"
	Transaction       Kind = "TRANSACTION"
	CallActivity      Kind = "CALL_ACTIVITY"
	StartEvent        Kind = "START_EVENT"
	CatchEvent        Kind = "INTERMEDIATE_CATCH_EVENT"
	ThrowEvent        Kind = "INTERMEDIATE_THROW_EVENT"
	BoundaryEvent     Kind = "BOUNDARY_EVENT"
	EndEvent          Kind = "END_EVENT"
	PlainTask         Kind = "TASK"
	ManualTask        Kind = "MANUAL_TASK"
	ServiceTask       Kind = "SERVICE_TASK"
	SendTask          Kind = "SEND_TASK"
	ReceiveTask       Kind = "RECEIVE_TASK"
	HumanTask         Kind = "USER_TASK"
	ScriptTask        Kind = "SCRIPT_TASK"
	BusinessRuleTask  Kind = "BUSINESS_RULE_TASK"
	ExclusiveGateway  Kind = "EXCLUSIVE_GATEWAY"
	InclusiveGateway  Kind = "INCLUSIVE_GATEWAY"
	ParallelGateway   Kind = "PARALLEL_GATEWAY"
	EventBasedGateway Kind = "EVENT_BASED_GATEWAY"
)

// APIName is the element type that Camunda's clients expect.
func (k Kind) APIName() string {
	if k == Transaction {
		return string(Subprocess)
	}
	return string(k)
}

// IsScope reports whether nodes of this kind contain other nodes.
func (k Kind) IsScope() bool {
	return k == ProcessScope || k == Subprocess || k == EventSubprocess || k == AdHocSubprocess || k == Transaction
}

// IsGateway reports whether k is one of the gateways.
func (k Kind) IsGateway() bool {
	return k == ExclusiveGateway || k == InclusiveGateway || k == ParallelGateway || k == EventBasedGateway
}

// IsEvent reports whether k is one of the events.
func (k Kind) IsEvent() bool {
	return k == StartEvent || k == CatchEvent || k == ThrowEvent || k == BoundaryEvent || k == EndEvent
}

// IsActivity reports whether k is a task, a call activity or a subprocess of any kind.
func (k Kind) IsActivity() bool {
	return k != ProcessScope && !k.IsGateway() && !k.IsEvent()
}

// EventType says what an event throws or catches.
type EventType string

// The event types.
const (
	NoEvent           EventType = ""
	MessageEvent      EventType = "message"
	TimerEvent        EventType = "timer"
	ErrorEvent        EventType = "error"
	EscalationEvent   EventType = "escalation"
	SignalEvent       EventType = "signal"
	ConditionalEvent  EventType = "conditional"
	CompensationEvent EventType = "compensation"
	CancelEvent       EventType = "cancel"
	LinkEvent         EventType = "link"
	TerminateEvent    EventType = "terminate"
)

// TimerType says how a timer's value is read.
type TimerType string

// The timer types.
const (
	TimerDate     TimerType = "date"
	TimerDuration TimerType = "duration"
	TimerCycle    TimerType = "cycle"
)

// BindingType is the value of a bindingType attribute.
type BindingType string

// The binding types.
const (
	BindLatest     BindingType = "latest"
	BindDeployment BindingType = "deployment"
	BindVersionTag BindingType = "versionTag"
)

// ListenerEvent is the moment at which a listener runs, spelled as in Camunda's API.
type ListenerEvent string

// The events of execution listeners, then those of task listeners.
const (
	OnStart      ListenerEvent = "START"
	OnEnd        ListenerEvent = "END"
	OnBeforeAll  ListenerEvent = "BEFORE_ALL"
	OnCancel     ListenerEvent = "CANCEL"
	OnCreating   ListenerEvent = "CREATING"
	OnAssigning  ListenerEvent = "ASSIGNING"
	OnUpdating   ListenerEvent = "UPDATING"
	OnCompleting ListenerEvent = "COMPLETING"
	OnCanceling  ListenerEvent = "CANCELING"
)

// APIName keeps to the events that Camunda's clients know: to them, beforeAll is a start.
func (e ListenerEvent) APIName() string {
	switch e {
	case "":
		return "UNSPECIFIED"
	case OnBeforeAll:
		return string(OnStart)
	}
	return string(e)
}
