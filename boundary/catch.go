// Package boundary decides who catches what, and when: the catcher of an error,
// the next firing of a timer, the wait before a retry and the answer to a
// failure. Its functions are pure; the time is always an argument, in Unix
// milliseconds.
package boundary

import "github.com/belay-bpmn/belay/bpmn"

// Catcher finds who catches a code at one level: the event subprocesses inside
// node, if inside is true, and node's boundary events, if attached is true.
// An exact code beats a catch-all, and between equals an event subprocess beats
// a boundary event. It returns the boundary event or the event subprocess's
// start event, or nil. t is ErrorEvent, EscalationEvent or CancelEvent.
func Catcher(node *bpmn.Node, t bpmn.EventType, code string, inside, attached bool) *bpmn.Node {
	var catchAll *bpmn.Node
	catchesExactly := func(event *bpmn.Node) bool {
		if event == nil || event.Event.Type != t {
			return false
		}
		if event.Event.Code == nil {
			if catchAll == nil {
				catchAll = event
			}
			return false
		}
		caught, _ := event.Event.Code.Literal()
		return caught == code
	}
	if inside {
		for _, subprocess := range node.EventSubprocesses {
			if catchesExactly(subprocess.Start) {
				return subprocess.Start
			}
		}
	}
	if attached {
		for _, event := range node.Boundaries {
			if catchesExactly(event) {
				return event
			}
		}
	}
	return catchAll
}
