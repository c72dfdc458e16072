package state

import (
	"cmp"
	"iter"

	"github.com/belay-bpmn/belay/bpmn"
)

// Phase says what an element instance does next. The numbers are stored.
type Phase uint8

// The phases, in the order in which an element passes them.
const (
	// Held is a catch event that has triggered and waits for the work that it
	// interrupts to end.
	Held Phase = iota
	// Activating applies the input mappings.
	Activating
	// Starting runs the start listeners.
	Starting
	// Opening subscribes to events and starts the work.
	Opening
	// Waiting waits for the work: a job, an event, or its children.
	Waiting
	// Completing stops any children that are left and takes over the work's result.
	Completing
	// Ending runs the end listeners.
	Ending
	// Leaving chooses the outgoing flows.
	Leaving
	// Terminating stops the work and the children.
	Terminating
	// Stopping waits for them to have stopped.
	Stopping
	// Completed and Terminated are final.
	Completed
	Terminated
)

// Role tells apart the instances that share one node. The numbers are stored.
type Role uint8

// The roles.
const (
	Plain Role = iota
	// Body wraps the iterations of a multi-instance activity or a standard loop.
	Body
	Iteration
	// AdHocFlow wraps one activated path inside an ad-hoc subprocess.
	AdHocFlow
	// Undoer runs the compensation of a whole instance, directly below its process.
	Undoer
)

// Element is one instance of a process, an activity, a gateway or an event.
type Element struct {
	header
	Role  Role
	Phase Phase
	// Entered is set once the element has been activated. One that is dropped
	// before that never shows in searches.
	Entered bool

	Key Key
	// ScopeKey is the element around this one: its flow scope or, for a called
	// process, the call activity. It is 0 for the root.
	ScopeKey   Key
	Definition Key
	ID         string
	// Via is the sequence flow by which the token came.
	Via       string
	StartedAt int64
	EndedAt   int64
	// Turn orders the elements whose next step was left for a later command.
	Turn Key

	// Payload is the work's result, kept until the output mappings have run.
	Payload Variables
	// PayloadBy has the actor of each variable in the Payload, or is empty if none has one.
	PayloadBy []string
	// Listener counts the listeners that have run in this phase.
	Listener int
	// Trigger is the node by which the element goes on: the start event of a
	// scope, or the event that an event-based gateway caught.
	Trigger string
	// Successor is a held element to release once this one has terminated or,
	// for an interrupted scope, once its other children have.
	Successor Key
	// Ousts is set while an interrupted scope has children left to stop: those with lower
	// keys, but for its Successor. OustsToUndo says that their work is to be undone.
	Ousts       Key
	OustsToUndo bool
	// Interrupted is set on a scope whose work an event has stopped.
	Interrupted bool
	// Fulfilled says that what the element would first wait for is there: a catch
	// event's trigger, a scope's first token, a completion condition, or the
	// completions that a throw is to undo.
	Fulfilled bool
	// Failed is set on an element that ends as failed, and on a scope whose
	// last token did.
	Failed bool
	// Hops counts the flows taken in this scope since the instance last rested.
	Hops int

	// Index is an iteration's position, from 1.
	Index int
	// Total, Created and Done count a body's iterations. Created and Done also
	// count the handlers of a throw and the paths of an ad-hoc subprocess.
	Total, Created, Done int

	// Undoes is the completion that this compensation handler undoes, and Throw
	// the element that waits for it.
	Undoes, Throw Key
	// UndoesID is the id of that completion's activity, for the history.
	UndoesID string

	// Repeated is set once a policy has restarted, reoffered or reallocated the work.
	Repeated bool
	// Forced is set by the action complete, and Skipped too if the work was not done.
	Forced, Skipped bool
	// Unwinding is set on an element that is terminated so that its work can be undone.
	Unwinding bool
	// Worked is set once the element's work, or for a body some of it, was really done.
	Worked bool
	// Asks is set on an ad-hoc subprocess whose worker is to get a fresh job.
	Asks bool
	// Stuck is set on a join that is only there to hold an incident.
	Stuck bool
	// HasOlderTask is set while its user task has the settings of a version that it was migrated from.
	HasOlderTask bool
	// Deferred is a failure to be answered when the suspended instance resumes.
	Deferred *Failure

	// Process is set on the element of a process instance.
	Process *Process

	// The fields below are not stored. They follow from the records.

	// Node is set by the interpreter, for live elements.
	Node *bpmn.Node
	// Queued is the interpreter's mark for an element on its agenda.
	Queued bool
	// Stale is the interpreter's mark for a change that no record holds yet.
	Stale bool
	// Hopped is the interpreter's mark for a scope whose Hops it has raised, and
	// RecordedHops the number that the latest record holds.
	Hopped       bool
	RecordedHops int
	// Plan is the interpreter's sorted copy of the completions that a throw has claimed.
	Plan []*Completion

	Scope *Element
	// Instance is the element of the process instance that this one belongs to.
	Instance      *Element
	Job           *Job
	Task          *UserTask
	Incident      *Incident
	Subscriptions []*Subscription

	first, last, previous, next *Element
	children                    int
	variables                   variableSet
	tokens                      map[string][]*Token
	turn                        alarm
	taken                       Place
	recorded                    route
	// recordedPayload is the start of the Payload in the latest record. A Payload is replaced, and never changed.
	recordedPayload *Pair
}

// route is where an element stands, and how and when it came there. Its scope never changes.
type route struct {
	Place
	via       string
	startedAt int64
}

func (e *Element) route() route { return route{Place{e.Definition, e.ID}, e.Via, e.StartedAt} }

// Process holds what only a process instance has.
type Process struct {
	// Depth counts the calls between the root and this instance.
	Depth      int
	Tags       []string
	BusinessID string
	// StartKey is the correlation key of the message that started the instance,
	// and StartedAs the process that no other message with that key may start meanwhile.
	StartKey, StartedAs string
	// StartedBy is the actor who started a root, directly or by a message or signal.
	StartedBy string
	// Trace is set on a root that is a part of a trace. It is the span above the instance, in the stored form of package tracecontext.
	Trace string
	// IsHandler is set on a root that was started to handle a failure.
	IsHandler bool
	// StopAfter lists the elements after which the instance is terminated.
	StopAfter []string
	// Suspended and SuspendedAt are set on a root while it is paused.
	Suspended   bool
	SuspendedAt int64
	// Undoing is set on a root once the action compensate has been applied.
	Undoing bool
	// Cause is the failure that ends the instance, if one does.
	Cause *Failure
	// Outcome is the id of the latest end event that may end the instance.
	Outcome string
	// LoopBytes is what a root has written in a loop since it last rested, and Chain the signals that then set it going.
	LoopBytes int
	Chain     *Chain

	// observedIn is the definition that the instance's previous record had.
	observedIn Key
}

// Ended reports whether the element has completed or terminated.
func (e *Element) Ended() bool { return e.Phase >= Completed }

// Going reports whether the element has neither ended nor been told to.
func (e *Element) Going() bool { return e.Phase < Terminating }

// ChildCount is the number of live elements directly inside this one.
func (e *Element) ChildCount() int { return e.children }

// FirstChild is the oldest live child, or nil.
func (e *Element) FirstChild() *Element { return e.first }

// Children yields the live children, oldest first. The loop's body may end the
// child that it is given.
func (e *Element) Children() iter.Seq[*Element] {
	return func(yield func(*Element) bool) {
		for child := e.first; child != nil; {
			next := child.next
			if !yield(child) {
				return
			}
			child = next
		}
	}
}

// Tree yields the element and all live ones below it, parents first.
func (e *Element) Tree() iter.Seq[*Element] {
	return func(yield func(*Element) bool) {
		for at := e; yield(at); {
			if at.first != nil {
				at = at.first
				continue
			}
			for at != e && at.next == nil {
				at = at.Scope
			}
			if at == e {
				return
			}
			at = at.next
		}
	}
}

// FlowScope is the element whose variables this one sees next; nil for a process.
func (e *Element) FlowScope() *Element {
	if e.Process != nil {
		return nil
	}
	return e.Scope
}

// Tokens holds the tokens that wait at joins in this scope, by flow id, oldest first.
func (e *Element) Tokens() map[string][]*Token { return e.tokens }

func (e *Element) key() Key { return e.Key }

// usualPhase is what a record need not say of an element that has been entered. It is part of the stored form.
func usualPhase(intent Intent) Phase {
	switch intent {
	case ElementActivated:
		return Activating
	case ElementCompleted:
		return Completed
	}
	return Waiting
}

func (e *Element) fields(c *codec) {
	c.key(1, &e.Key)
	isBrief := c.asBefore(2, e.recorded == e.route())
	if !isBrief {
		c.key(2, &e.ScopeKey)
		number(c, 3, &e.Definition)
		text(c, 4, &e.ID)
	}
	choice(c, 5, &e.Role, Undoer)
	phase := usualPhase(c.intent)
	isUsual := c.has(usualBit|6, e.Entered && e.Phase == phase)
	if isUsual {
		e.Entered, e.Phase = true, phase
	} else {
		choice(c, 6, &e.Phase, Terminated)
	}
	if !isBrief {
		text(c, 7, &e.Via)
	}
	if !isUsual {
		c.flag(8, &e.Entered)
	}
	if !isBrief {
		c.time(9, &e.StartedAt)
	}
	c.time(10, &e.EndedAt)
	c.key(11, &e.Turn)
	if !c.asBefore(12, len(e.Payload) > 0 && &e.Payload[0] == e.recordedPayload) {
		c.variables(12, &e.Payload)
	}
	number(c, 13, &e.Listener)
	text(c, 14, &e.Trigger)
	c.key(15, &e.Successor)
	c.flag(16, &e.Interrupted)
	c.flag(17, &e.Fulfilled)
	c.flag(18, &e.Failed)
	number(c, 19, &e.Hops)
	number(c, 20, &e.Index)
	number(c, 21, &e.Total)
	number(c, 22, &e.Created)
	number(c, 23, &e.Done)
	c.key(24, &e.Undoes)
	c.key(25, &e.Throw)
	c.flag(26, &e.Repeated)
	c.flag(27, &e.Skipped)
	nested(c, 28, &e.Deferred)
	nested(c, 29, &e.Process)
	c.flag(30, &e.Forced)
	c.flag(31, &e.Unwinding)
	c.flag(32, &e.Stuck)
	c.flag(33, &e.Worked)
	c.flag(34, &e.Asks)
	text(c, 35, &e.UndoesID)
	c.texts(36, &e.PayloadBy)
	c.flag(37, &e.HasOlderTask)
	c.key(38, &e.Ousts)
	c.flag(39, &e.OustsToUndo)
}

func (p *Process) fields(c *codec) {
	number(c, 1, &p.Depth)
	c.texts(2, &p.Tags)
	text(c, 3, &p.BusinessID)
	text(c, 4, &p.StartKey)
	c.flag(5, &p.IsHandler)
	c.texts(6, &p.StopAfter)
	c.flag(7, &p.Suspended)
	c.time(8, &p.SuspendedAt)
	c.flag(9, &p.Undoing)
	nested(c, 10, &p.Cause)
	text(c, 11, &p.StartedAs)
	number(c, 12, &p.LoopBytes)
	if c.reading {
		p.Chain = nil // other instances may share it
	}
	nested(c, 13, &p.Chain)
	text(c, 14, &p.StartedBy)
	text(c, 20, &p.Trace)
	text(c, 15, &p.Outcome)
}

func (e *Element) apply(s *State, isNew bool) bool {
	if isNew && !e.attach(s) || e.Ended() && e.ownsAnything() {
		return false
	}
	if len(e.Payload) == 0 || &e.Payload[0] != e.recordedPayload || e.Ended() {
		e.bulk.weigh(&s.payloadBytes, e.Payload.Size(), !e.Ended())
	}
	if e.Deferred != nil || e.message > 0 {
		e.message.weigh(&s.messageBytes, len(cmp.Or(e.Deferred, &Failure{}).Message), !e.Ended())
	}
	e.RecordedHops, e.recorded, e.recordedPayload = e.Hops, e.route(), nil
	if len(e.Payload) > 0 {
		e.recordedPayload = &e.Payload[0]
	}
	s.backlog.set(&e.turn, e, int64(e.Turn), e.Turn != 0 && !e.Ended())
	if e.Ended() {
		s.variableBytes -= e.variables.bytes
		s.variableCount -= len(e.variables.list)
		e.detach()
		delete(s.entities, e.Key)
	}
	return true
}

func (e *Element) ownsAnything() bool {
	return e.children+len(e.tokens)+len(e.Subscriptions) > 0 || e.Job != nil || e.Task != nil || e.Incident != nil
}

func (e *Element) attach(s *State) bool {
	e.Scope, e.Instance = s.Element(e.ScopeKey), e
	if e.Scope == nil {
		isFirst := s.root == nil
		s.root = e
		return isFirst && e.Key == s.key && e.Process != nil
	}
	if e.Scope == e {
		return false
	}
	if e.Process == nil {
		e.Instance = e.Scope.Instance
	}
	scope := e.Scope
	e.previous = scope.last
	if scope.last == nil {
		scope.first = e
	} else {
		scope.last.next = e
	}
	scope.last = e
	scope.children++
	return true
}

func (e *Element) detach() {
	scope := e.Scope
	if scope == nil {
		return
	}
	if e.previous == nil {
		scope.first = e.next
	} else {
		e.previous.next = e.next
	}
	if e.next == nil {
		scope.last = e.previous
	} else {
		e.next.previous = e.previous
	}
	e.previous, e.next = nil, nil
	scope.children--
}
