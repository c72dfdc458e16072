package boundary

import (
	"testing"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/expressions"
)

func TestCatcher(t *testing.T) {
	event := func(id string, eventType bpmn.EventType, code string) *bpmn.Node {
		n := &bpmn.Node{ID: id, Event: bpmn.Event{Type: eventType}}
		if code != "" {
			n.Event.Code = expressions.Literal(code)
		}
		return n
	}
	scope := &bpmn.Node{
		EventSubprocesses: []*bpmn.Node{
			{Start: event("inner-all", bpmn.ErrorEvent, "")}, {Start: event("inner-A", bpmn.ErrorEvent, "A")},
		},
		Boundaries: []*bpmn.Node{
			event("outer-all", bpmn.ErrorEvent, ""), event("outer-A", bpmn.ErrorEvent, "A"), event("outer-B", bpmn.ErrorEvent, "B"),
			event("escalation", bpmn.EscalationEvent, "A"), event("cancel", bpmn.CancelEvent, ""),
		},
	}
	for _, c := range []struct {
		eventType        bpmn.EventType
		code             string
		inside, attached bool
		want             string
	}{
		{bpmn.ErrorEvent, "A", true, true, "inner-A"},
		{bpmn.ErrorEvent, "B", true, true, "outer-B"},
		{bpmn.ErrorEvent, "a", true, true, "inner-all"},
		{bpmn.ErrorEvent, "A", false, true, "outer-A"},
		{bpmn.ErrorEvent, "C", false, true, "outer-all"},
		{bpmn.ErrorEvent, "B", true, false, "inner-all"},
		{bpmn.ErrorEvent, "A", false, false, ""},
		{bpmn.EscalationEvent, "A", true, true, "escalation"},
		{bpmn.EscalationEvent, "B", true, true, ""},
		{bpmn.CancelEvent, "", true, true, "cancel"},
	} {
		got := ""
		if n := Catcher(scope, c.eventType, c.code, c.inside, c.attached); n != nil {
			got = n.ID
		}
		if got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
