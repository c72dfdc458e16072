package interpreter

import (
	"slices"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/state"
)

// Remedies lists the actions that Intervene would accept for a live element,
// given an assignee or an error code where one is needed. codes are those with
// which throw is accepted; "" stands for the default.
func Remedies(s *state.State, e *state.Element) (actions []bpmn.Action, codes []string) {
	if awaitsCanceling(e) {
		return slices.Clone(pastCanceling), nil
	}
	x, failure := &run{state: s}, e.Deferred
	if e.Incident != nil {
		failure = &e.Incident.Failure
	}
	accepts := func(action bpmn.Action, code string) bool {
		r := remedy{Note: state.Note{Failure: failure, Action: action, Target: "anybody"}, errorCode: code}
		return x.checkIntervention(e, &r) == nil
	}
	codes = slices.DeleteFunc(codesAround(e), func(code string) bool { return !accepts(bpmn.ActionThrow, code) })
	for _, action := range bpmn.Actions {
		if action == bpmn.ActionThrow && len(codes) > 0 || accepts(action, "") {
			actions = append(actions, action)
		}
	}
	return actions, codes
}

// codesAround lists the default code, and those that the error events around an element name.
func codesAround(e *state.Element) []string {
	codes, isListed := []string{""}, map[string]bool{"": true}
	for ; e != nil; e = e.Scope {
		events := slices.Clone(e.Node.Boundaries)
		for _, subprocess := range e.Node.EventSubprocesses {
			events = append(events, subprocess.Start)
		}
		for _, node := range events {
			if code := catchesCode(node); !isListed[code] {
				codes, isListed[code] = append(codes, code), true
			}
		}
	}
	return codes
}

func catchesCode(node *bpmn.Node) string {
	if node.Event.Type != bpmn.ErrorEvent || node.Event.Code == nil {
		return ""
	}
	code, _ := node.Event.Code.Literal()
	return code
}
