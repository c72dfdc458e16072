package interpreter

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/state"
)

// checkState holds what must be true between any two commands.
func checkState(s *state.State) error {
	if s.Ended() {
		if _, due := s.Due(); due || s.Size() > 0 || s.Bytes() != 0 || s.HasConditions() {
			return fmt.Errorf("the ended instance leaves %d entities and %d bytes of variables (due: %t)", s.Size(), s.Bytes(), due)
		}
		return nil
	}
	suspenders := 0
	for e := range s.Root().Tree() {
		if e.Incident != nil && e.Incident.Suspends {
			suspenders++
		}
		if fault := whatIsWrong(s, e); fault != "" {
			return fmt.Errorf("%s: %s", fault, describe(e))
		}
	}
	if !s.Suspended() && suspenders > 0 {
		return fmt.Errorf("suspended is %t, with %d incidents that suspend", s.Suspended(), suspenders)
	}
	return nil
}

func whatIsWrong(s *state.State, e *state.Element) string {
	events := map[string]bool{}
	for _, b := range e.Subscriptions {
		if events[b.EventID+b.Kind.String()] {
			return "it has subscribed twice to one event"
		}
		events[b.EventID+b.Kind.String()] = true
	}
	atRest := s.NextTurn() == nil
	switch job := e.Job; {
	case job != nil && job.State == api.JobReady && s.Suspended():
		return "a suspended instance offers a job"
	case job != nil && job.State == api.JobPaused && !s.Suspended():
		return "a running instance holds back a job"
	case atRest && job != nil && job.State == api.JobBlocked && e.Incident == nil:
		return "its job is blocked without an incident"
	case atRest && e.Going() && stopping(e):
		return "it goes on in a scope that has stopped"
	case atRest && !waits(e):
		return "it waits for nothing"
	}
	return ""
}

func waits(e *state.Element) bool {
	switch {
	case e.Incident != nil || e.Job != nil || e.ChildCount() > 0 || ownSubscription(e) != nil || awaitsActivation(e):
		return true
	case e.Task != nil:
		return e.Task.State == api.TaskIsCreated
	case e.Phase == state.Held || e.Phase == state.Waiting && undoes(e):
		return e.Scope.ChildCount() > 1
	}
	return false
}

// mayResume reports whether a command is a decision that can end a suspension.
func mayResume(command Command) bool {
	switch command.(type) {
	case api.ResolveIncident, api.RetryIncident, api.Intervene, api.InterveneInstance, api.Cancel, api.Modify, RaiseFault:
		return true
	}
	return false
}

// history checks the order of records.
type history struct {
	activated, ended map[state.Key]bool
	// toUndo holds the elements that were running when an operator applied the action compensate.
	toUndo map[state.Key]bool
	// undoneBy holds the handler of each completion, and lastHandler that of each throw.
	undoneBy, lastHandler map[state.Key]*state.Element
	elements              map[state.Key]*state.Element
	// completionOf holds the completion that each activity left for its handler.
	completionOf map[state.Key]state.Key
}

func newHistory() *history {
	return &history{
		toUndo:    map[state.Key]bool{},
		activated: map[state.Key]bool{}, ended: map[state.Key]bool{}, completionOf: map[state.Key]state.Key{},
		undoneBy: map[state.Key]*state.Element{}, lastHandler: map[state.Key]*state.Element{}, elements: map[state.Key]*state.Element{},
	}
}

// expectUndoing notes what a command must undo, if it is one that compensates the instance.
func (h *history) expectUndoing(command Command, s *state.State) {
	c, ok := command.(api.InterveneInstance)
	if !ok || c.Action != bpmn.ActionCompensate || c.Instance != rootKey || s.Ended() || stopping(s.Root()) || s.Root().Process.Undoing {
		return
	}
	for e := range s.Root().Tree() {
		h.toUndo[e.Key] = e.Scope != nil && e.Entered && !stopping(e)
	}
}

func (h *history) check(record state.Record, c *catalog) error {
	switch entity := record.Entity.(type) {
	case *state.Element:
		if err := h.checkElement(record.Intent, entity, c); err != nil {
			return fmt.Errorf("%w: %s", err, describe(entity))
		}
	case *state.Completion:
		if known := h.completionOf[entity.Of]; entity.Pending && known != 0 && known != entity.Key {
			return fmt.Errorf("an activity has left two completions: %s", describe(entity))
		} else if entity.Pending {
			h.completionOf[entity.Of] = entity.Key
		}
	}
	return nil
}

func (h *history) checkElement(intent state.Intent, e *state.Element, c *catalog) error {
	switch h.elements[e.Key] = e; {
	case h.ended[e.Key]:
		return errors.New("a record follows the element's end")
	case intent == state.ElementActivated && h.activated[e.Key]:
		return errors.New("the element is activated twice")
	case intent == state.ElementActivated:
		h.activated[e.Key] = true
		if e.Undoes != 0 {
			return h.checkHandler(e, c)
		}
	case e.Ended():
		h.ended[e.Key] = true
		if h.activated[e.Key] != (intent == state.ElementCompleted || intent == state.ElementTerminated) {
			return errors.New("the element's end does not match its activation")
		}
		if e.Phase == state.Completed && e.Failed {
			return errors.New("the element has both completed and failed")
		}
		if h.toUndo[e.Key] && !e.Unwinding {
			return errors.New("the action compensate has lost the element's work")
		}
	}
	return nil
}

func (h *history) checkHandler(handler *state.Element, c *catalog) error {
	earlier, previous, throw := h.undoneBy[handler.Undoes], h.lastHandler[handler.Throw], h.elements[handler.Throw]
	h.undoneBy[handler.Undoes], h.lastHandler[handler.Throw] = handler, handler
	parallel := must(c.Definition(throw.Definition)).Process.Nodes[throw.ID].Event.Parallel
	switch {
	// Only a handler that was stopped part-way, so that everything could be undone, runs again.
	case earlier != nil && (earlier.Phase != state.Terminated || !earlier.Unwinding || earlier.Worked):
		return errors.New("a completion is compensated twice")
	case previous != nil && previous.Undoes < handler.Undoes:
		return errors.New("completions are not compensated in reverse order")
	case previous != nil && !parallel && !previous.Ended():
		return errors.New("two handlers of one throw run together")
	}
	return nil
}

// describe shows an entity's plain fields that are set.
func describe(entity state.Entity) string {
	value := reflect.ValueOf(entity).Elem()
	text := value.Type().Name()
	for _, field := range reflect.VisibleFields(value.Type()) {
		switch v := value.FieldByIndex(field.Index); {
		case !field.IsExported() || v.IsZero() || strings.HasSuffix(field.Name, "At"):
		case v.Kind() <= reflect.Uint64 || v.Kind() == reflect.String:
			text += fmt.Sprintf(" %s=%.80s", field.Name, fmt.Sprint(v))
		case field.Name == "Payload" || field.Name == "Deferred":
			text += " " + field.Name
		}
	}
	return text
}

func describeTree(s *state.State) string {
	var lines []string
	for e := range s.Root().Tree() {
		lines = append(lines, describe(e))
	}
	return strings.Join(lines, "\n")
}

// difference shows the first element that differs between two states.
func difference(live, replayed *state.State) string {
	for e := range live.Root().Tree() {
		other := replayed.Element(e.Key)
		if other == nil {
			return describe(e)
		}
		if describe(e) != describe(other) {
			return describe(e) + ", but stored is " + describe(other)
		}
	}
	return "in a process's fields, or in something that an element owns"
}
