package state

// Intent says what happened to an entity. The numbers are stored: add new
// intents at the end of their group, and never renumber one.
type Intent uint8

// Every command's records begin with the time and end with the last key used.
const (
	timeSet Intent = iota + 1
	keysUsed
)

// The intents for elements.
const (
	// ElementUpdated is bookkeeping, of no interest to readers of the history.
	ElementUpdated Intent = iota + 10
	ElementActivated
	ElementCompleted
	ElementTerminated
	// ElementDropped ends an element that was never activated.
	ElementDropped
	ElementMigrated
)

// The intents for jobs.
const (
	JobCreated Intent = iota + 30
	JobActivated
	JobCompleted
	JobFailed
	JobErrorThrown
	JobTimedOut
	JobCanceled
	JobRetriesUpdated
	// JobUpdated is any other change, such as being offered again.
	JobUpdated
)

// The intents for user tasks.
const (
	TaskCreated Intent = iota + 50
	TaskAssigned
	TaskUpdated
	TaskStarted
	TaskCompleted
	TaskCanceled
	TaskDenied
	// TaskChanging is bookkeeping while listeners run.
	TaskChanging
)

// The intents for subscriptions.
const (
	SubscriptionOpened Intent = iota + 70
	SubscriptionTriggered
	SubscriptionUpdated
	SubscriptionClosed
)

// The intents for all other entities.
const (
	IncidentCreated Intent = iota + 90
	IncidentResolved
	VariableSet
	ItemSet
	TokenArrived
	TokenConsumed
	TokenDiscarded
	CompletionChanged
	Noted
	DecisionEvaluated
)

// Record is one change: what happened, and the entity that it happened to.
// Entity is the live value, so it also shows any later change.
type Record struct {
	Intent Intent
	At     int64
	Entity Entity
	// Actor is who gave the command, on the records that it made itself.
	Actor string
}

// Entity is *Element, *Job, *UserTask, *Subscription, *Incident, *Variable,
// *Item, *Token, *Completion, *Note or *Evaluation.
type Entity interface {
	key() Key
	marks() *header
	fields(*codec)
	// apply brings the state's indexes in line with the entity's fields. It
	// returns false if the entity does not fit the state.
	apply(s *State, isNew bool) bool
}

type header struct {
	touched bool
	// message is for its state's MessageBytes, and bulk for the sum that goes with its type.
	bulk, message share
}

func (h *header) marks() *header { return h }

// Listing is the store's note on a job or subscription, which it lists in a
// table for others to find. It is no part of the records.
type Listing struct {
	// Listed says that there is a row, under the process id or host ListedAs.
	Listed   bool
	ListedAs string
	// Noted says that the store knows that the row may have to change.
	Noted bool
}

// Own ties a new entity to its element.
func (o *owned) Own(e *Element) { o.ElementKey, o.Element = e.Key, e }

// ElementOf is an entity's element, or the entity itself if it is one.
func ElementOf(entity Entity) *Element {
	if o, isOwned := entity.(interface{ owner() *Element }); isOwned {
		return o.owner()
	}
	e, _ := entity.(*Element)
	return e
}

func (o *owned) owner() *Element { return o.Element }

// owned is the part of an entity that ties it to an element.
type owned struct {
	ElementKey Key
	// Element is not stored. It stays valid after the element has ended.
	Element *Element
}

func (o *owned) link(s *State) bool {
	if o.Element == nil {
		o.Element = s.Element(o.ElementKey)
	}
	return o.Element != nil && o.Element.Key == o.ElementKey
}

func (i Intent) isForElement() bool { return i >= ElementUpdated && i <= ElementMigrated }
func (i Intent) isForJob() bool     { return i >= JobCreated && i <= JobUpdated }

// blank is an empty entity of the type that records of this intent hold.
func (i Intent) blank() Entity {
	switch {
	case i.isForElement():
		return new(Element)
	case i.isForJob():
		return new(Job)
	case i >= TaskCreated && i <= TaskChanging:
		return new(UserTask)
	case i >= SubscriptionOpened && i <= SubscriptionClosed:
		return new(Subscription)
	case i == IncidentCreated || i == IncidentResolved:
		return new(Incident)
	case i == VariableSet:
		return new(Variable)
	case i == ItemSet:
		return new(Item)
	case i >= TokenArrived && i <= TokenDiscarded:
		return new(Token)
	case i == CompletionChanged:
		return new(Completion)
	case i == Noted:
		return new(Note)
	case i == DecisionEvaluated:
		return new(Evaluation)
	}
	return nil
}
