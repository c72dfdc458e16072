package interpreter

import (
	"fmt"
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/state"
)

// planEvents decides which subscriptions stay and which open, or says why it cannot.
func (c migration) planEvents(x *run, move *elementMove) string {
	e := move.element
	if e.Phase != state.Waiting && e.Phase != state.Completing || waitsAtStart(e) {
		return "" // it has no subscriptions, and opens the target's when it gets there
	}
	events := catchers(e, move.to)
	move.kept = map[*state.Subscription]*bpmn.Node{}
	var mapped []*bpmn.Node
	for _, from := range catchers(e, e.Node) {
		to := c.target.Process.Nodes[c.Mapping[from.ID]]
		switch {
		case c.Mapping[from.ID] == "":
			continue
		case slices.Contains(mapped, to):
			return fmt.Sprintf("two of its events are mapped to %q", to.ID)
		case !slices.Contains(events, to) || to.Event.Type != from.Event.Type:
			return fmt.Sprintf("its %s event %q is mapped to %q, which is no %s event of %q; correct that, or leave the event unmapped",
				from.Event.Type, from.ID, c.Mapping[from.ID], from.Event.Type, move.to.ID)
		}
		mapped = append(mapped, to)
		if move.carryOver(from, to) {
			events = slices.DeleteFunc(events, func(event *bpmn.Node) bool { return event == to })
		}
	}
	if e.Phase == state.Completing {
		return ""
	}
	var failure *state.Failure
	if move.opened, failure = x.plan(e, events); failure != nil {
		return failure.Message
	}
	return move.whyNotOpen()
}

// carryOver keeps the subscription of a mapped event, and reports whether the target then needs none of its own.
func (move *elementMove) carryOver(from, to *bpmn.Node) bool {
	// An unchanged condition is kept, since opening it again would trigger it again.
	if from.Event.Type == bpmn.ConditionalEvent && from.Event.Condition.Source() != to.Event.Condition.Source() {
		return false
	}
	for _, b := range move.element.Subscriptions {
		if b.EventID == from.ID {
			move.kept[b] = to
			return true
		}
	}
	return from.Event.Type == bpmn.TimerEvent // it has fired as often as it was to
}

// whyNotOpen refuses a second subscription to one message, since only one of the two would get it.
func (move *elementMove) whyNotOpen() string {
	for _, opened := range move.opened {
		for _, b := range move.element.Subscriptions {
			if move.kept[b] != nil && b.Kind == api.ForMessage && opened.Kind == b.Kind && opened.Name == b.Name {
				return fmt.Sprintf("its event %q keeps waiting for the message %q, which %q would wait for too; map the one to the other",
					b.EventID, b.Name, opened.EventID)
			}
		}
	}
	return ""
}

// waitsAtStart reports whether a scope's start event has yet to open its subscriptions.
func waitsAtStart(scope *state.Element) bool {
	first := scope.FirstChild()
	return first != nil && first.Node.Kind == bpmn.StartEvent && first.Phase <= state.Completing
}
