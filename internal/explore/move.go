package explore

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/state"
)

// verb is something that workers, people, other systems or the clock can do.
type verb uint8

const (
	start verb = iota
	// startAfter begins just after a start event, since a timer brings no variables.
	startAfter
	complete
	throw
	fail
	timeOut
	// trigger sends a message or a signal, lets a timer run out, or changes what a condition reads.
	trigger
	activate
	// intervene has an operator complete a step whose process, decision or form is not
	// among the files, or throw an error from such a step or from a user task.
	intervene
)

// move is one thing that happens to an instance from outside.
type move struct {
	verb verb
	// element is where it happens, and node the step or the event.
	element state.Key
	node    *bpmn.Node
	// name is the code of an error, or the element to activate in an ad-hoc subprocess.
	name string
	// subscription is set for trigger.
	subscription state.Key
	inputs       []input
}

// isOrdinary reports whether the move is how its step is meant to end.
func (m *move) isOrdinary() bool {
	switch m.verb {
	case throw, fail, timeOut:
		return false
	case intervene:
		return m.name == ""
	case trigger:
		return m.node != nil && m.node.Kind != bpmn.BoundaryEvent && m.node.Kind != bpmn.StartEvent
	}
	return true
}

// repeats reports whether the move fires an event that can fire again and again.
func (m *move) repeats() bool { return m.verb == trigger && m.node != nil && repeats(m.node) }

func (m *model) starts() (moves []move) {
	for _, node := range m.process.Root.Children {
		if node.Kind != bpmn.StartEvent {
			continue
		}
		moves = append(moves, move{verb: start, node: node})
		if node.Event.Type == bpmn.TimerEvent && len(node.Outgoing) > 0 {
			moves = append(moves, move{verb: startAfter, node: node})
		}
	}
	slices.SortStableFunc(moves, func(a, b move) int { return cmp.Compare(a.node.Event.Type, b.node.Event.Type) })
	return moves
}

// moves lists all that can happen next, element by element, the newest first.
func (m *model) moves(s *state.State) (moves []move) {
	elements := newestFirst(s)
	mayRepeat := !m.isRepeating(elements)
	for _, e := range elements {
		if e.Incident != nil {
			return m.standIns(e) // any other incident has ended the path
		}
		moves = append(moves, m.answers(e, elements)...)
		for _, b := range e.Subscriptions {
			event := e.Node.Process.Nodes[b.EventID]
			if (event == nil || mayRepeat || !repeats(event)) && m.canTrigger(b, event, elements) {
				moves = append(moves, move{verb: trigger, element: e.Key, node: event, subscription: b.Key})
			}
		}
	}
	return moves
}

func newestFirst(s *state.State) []*state.Element {
	return slices.SortedFunc(s.Root().Tree(), func(a, b *state.Element) int { return cmp.Compare(b.Key, a.Key) })
}

// isRepeating reports whether what a repeating event has started is still going
// on. None fires meanwhile, or there would be no end of reminders.
func (m *model) isRepeating(elements []*state.Element) bool {
	for _, e := range elements {
		if m.aside[e.Node] || m.repeated[e.Node] && twins(e) > 1 {
			return true
		}
		for id, tokens := range e.Tokens() {
			if len(tokens) > 1 || m.aside[e.Node.Process.Flows[id].Source] {
				return true
			}
		}
	}
	return false
}

// twins counts the tokens that are at an element's node in its scope.
func twins(e *state.Element) (n int) {
	if e.Scope == nil || e.Role == state.Iteration || e.Role == state.AdHocFlow || e.Undoes != 0 {
		return 1
	}
	for sibling := range e.Scope.Children() {
		if sibling.Node == e.Node {
			n++
		}
	}
	return n
}

// answers lists what a worker or a person can do at an element.
func (m *model) answers(e *state.Element, all []*state.Element) (moves []move) {
	add := func(v verb, names ...string) {
		for _, name := range names {
			moves = append(moves, move{verb: v, element: e.Key, node: e.Node, name: name})
		}
	}
	switch job := e.Job; {
	case job != nil && job.State == api.JobReady:
		add(complete, "")
		if job.Kind == api.AdHocJob && e.ChildCount() == 0 {
			add(complete, activatable(e.Node)...)
		}
		if job.Event == "" {
			add(throw, m.codesFor(e)...)
		}
		if job.Event != "" || e.Node.UserTask == nil {
			add(fail, "")
		}
		// A worker cannot ask for a certain job, and gets the oldest of its type.
		isOlder := func(o *state.Element) bool { return o.Job != nil && o.Job.Type == job.Type && o.Job.Key < job.Key }
		if job.TimeoutMillis > 0 && !slices.ContainsFunc(all, isOlder) {
			add(timeOut, "")
		}
	case job != nil:
	case e.Task != nil && e.Task.State == api.TaskIsCreated:
		add(complete, "")
		add(intervene, m.codesFor(e)...)
	case e.Node.AdHoc != nil && e.Node.Job == nil && e.Role != state.Body && e.ChildCount() == 0 && e.Phase == state.Waiting:
		add(activate, activatable(e.Node)...)
	}
	return moves
}

func isMissing(incident *state.Incident) bool {
	return incident.Kind == bpmn.FailureUnavailable &&
		slices.Contains([]api.ErrorType{api.CalledElementError, api.CalledDecisionError, api.FormNotFound, api.ResourceNotFound}, incident.Type)
}

func (m *model) standIns(e *state.Element) []move {
	moves := []move{{verb: intervene, element: e.Key, node: e.Node}}
	if e.Node.Call != nil || e.Node.Job != nil {
		for _, code := range m.codesFor(e) {
			moves = append(moves, move{verb: intervene, element: e.Key, node: e.Node, name: code})
		}
	}
	return moves
}

func (m *model) canTrigger(b *state.Subscription, event *bpmn.Node, all []*state.Element) bool {
	switch b.Kind {
	case api.ForMessage:
		return slices.Contains(subscribers(all, b), b)
	case api.ForSignal:
		// A process that throws the signal for which it waits is taken to be the only one that does.
		return event.Kind != bpmn.CatchEvent || !slices.ContainsFunc(m.nodes, func(node *bpmn.Node) bool {
			name, _ := node.Event.Name.Literal()
			return throws(node) && node.Event.Type == bpmn.SignalEvent && name == b.Name && node.Process == event.Process
		})
	}
	return true
}

// subscribers lists, oldest first, those whom a message or a signal like this one reaches.
func subscribers(elements []*state.Element, like *state.Subscription) (found []*state.Subscription) {
	for _, e := range elements {
		for _, b := range e.Subscriptions {
			if b.Kind == like.Kind && b.Name == like.Name && b.CorrelationKey == like.CorrelationKey {
				found = append(found, b)
			}
		}
	}
	slices.SortFunc(found, func(a, b *state.Subscription) int { return cmp.Compare(a.Key, b.Key) })
	reached := map[string]bool{}
	return slices.DeleteFunc(found, func(b *state.Subscription) bool {
		again := reached[b.ProcessID]
		reached[b.ProcessID] = b.Kind == api.ForMessage // it reaches each process once
		return again
	})
}

// anyCode is thrown for an event that catches every error.
const anyCode = "SOME_ERROR"

// connectorError finds the codes in a connector's errorExpression.
var connectorError = regexp.MustCompile(`bpmnError\(\s*"([^"\\]+)"\s*[,)]`)

// codesFor lists the errors that are meant for an element: those that its own
// header names, and those that are caught at it or, unless a person does the work, around it.
func (m *model) codesFor(e *state.Element) (codes []string) {
	add := func(code string) {
		if !slices.Contains(codes, code) && !strings.HasPrefix(code, "belay:") {
			codes = append(codes, code)
		}
	}
	if job := e.Node.Job; job != nil {
		for _, match := range connectorError.FindAllStringSubmatch(job.Headers["errorExpression"], -1) {
			add(match[1])
		}
	}
	for at, below := e, e; at != nil && at.Undoes == 0 && (at.Node == e.Node || e.Node.UserTask == nil); at, below = at.Scope, at {
		catchers := slices.Clone(at.Node.Boundaries)
		for _, subprocess := range at.Node.EventSubprocesses {
			if subprocess != below.Node && !at.Interrupted && at != e {
				catchers = append(catchers, subprocess.Start)
			}
		}
		for _, catcher := range catchers {
			code, _ := catcher.Event.Code.Literal()
			if catcher.Event.Type == bpmn.ErrorEvent && (at.Node == e.Node || !m.isThrownIn(at.Node, code) && !handles(e, code)) {
				add(cmp.Or(code, anyCode))
			}
		}
	}
	return codes
}

// isThrownIn reports whether an end event in a scope throws the error, which is then not meant for its workers.
func (m *model) isThrownIn(scope *bpmn.Node, code string) bool {
	return slices.ContainsFunc(m.inside(scope), func(node *bpmn.Node) bool {
		thrown, isStatic := node.Event.Code.Literal()
		return throws(node) && node.Event.Type == bpmn.ErrorEvent && (!isStatic || code == "" || thrown == code) ||
			node.Call == nil && m.isThrownIn(node, code)
	})
}

// handles reports whether an element is part of the event subprocess for an error.
func handles(e *state.Element, code string) bool {
	for ; e != nil; e = e.Scope {
		if e.Node.Kind == bpmn.EventSubprocess && e.Node.Start.Event.Type == bpmn.ErrorEvent {
			if caught, _ := e.Node.Start.Event.Code.Literal(); caught == code {
				return true
			}
		}
	}
	return false
}
