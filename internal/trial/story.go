package trial

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/sandbox"
)

// story turns a history into lines of a verb and an element. It leaves out what goes without saying.
type story struct {
	*trial
	lines []string
	// last is the time of the line before.
	last time.Time
	// callers gives each called instance's call activity, and depths how far each of those is indented.
	callers map[engine.Key]engine.Key
	depths  map[engine.Key]int
	// told has the elements whose end a line has already explained.
	told map[engine.Key]bool
}

func newStory(t *trial, instances []sandbox.Instance) *story {
	s := &story{trial: t, callers: map[engine.Key]engine.Key{}, depths: map[engine.Key]int{}, told: map[engine.Key]bool{}}
	for _, instance := range instances {
		s.callers[instance.Key] = instance.Caller
	}
	return s
}

const maxDepth = 8

func (s *story) depth(entry engine.Entry, node *bpmn.Node) int {
	depth := 0
	if caller := s.callers[entry.Instance]; caller != 0 {
		depth = s.depths[caller] + 1
	}
	for scope := node.Parent; scope != nil && scope.Parent != nil; scope = scope.Parent {
		depth++
	}
	return min(depth, maxDepth)
}

func (s *story) add(entry engine.Entry) {
	node := s.node(entry.Definition, entry.ElementID)
	depth := s.depth(entry, node)
	if node.Call != nil {
		s.depths[entry.Element] = depth
	}
	if entry.Type == api.ElementActivated && node.Parent == nil && s.callers[entry.Instance] == 0 {
		s.begin(entry, node)
	}
	if flow := node.Process.Flows[entry.Flow]; flow != nil && isChoice(flow) && s.takes(entry, flow) {
		answer := cmp.Or(strings.Join(strings.Fields(flow.Name), " "), "to "+label(flow.Target))
		s.line(entry, depth, "chose", label(flow.Source)+" → "+answer)
	}
	if verb, text := s.words(entry, node); verb != "" {
		s.line(entry, depth, verb, text)
	}
}

func (s *story) begin(entry engine.Entry, process *bpmn.Node) {
	if len(s.lines) > 0 {
		s.lines = append(s.lines, "")
	}
	s.lines, s.last = append(s.lines, label(process)), entry.At
}

func (s *story) line(entry engine.Entry, depth int, verb, text string) {
	if entry.At.After(s.last) {
		s.lines = append(s.lines, fmt.Sprintf("  %-9s ... %s later", "", sandbox.Span(entry.At.Sub(s.last))))
		s.last = entry.At
	}
	s.lines = append(s.lines, fmt.Sprintf("  %-9s %s%s", verb, strings.Repeat("  ", depth), text))
}

func isChoice(flow *bpmn.Flow) bool {
	kind := flow.Source.Kind
	return (kind == bpmn.ExclusiveGateway || kind == bpmn.InclusiveGateway) && len(flow.Source.Outgoing) > 1
}

// takes reports whether an entry is the one that shows a token passing the flow.
func (s *story) takes(entry engine.Entry, flow *bpmn.Flow) bool {
	if target := flow.Target; len(target.Incoming) > 1 && (target.Kind == bpmn.ParallelGateway || target.Kind == bpmn.InclusiveGateway) {
		return entry.Type == api.TokenWaits
	}
	return entry.Type == api.ElementActivated
}

func (s *story) words(entry engine.Entry, node *bpmn.Node) (verb, text string) {
	name := label(node)
	if entry.Iteration > 0 {
		name += fmt.Sprintf(" #%d", entry.Iteration)
	}
	switch entry.Type {
	case api.ElementActivated:
		return s.activation(entry, node), name
	case api.ElementCompleted:
		if entry.Undoes != "" {
			return "undone", fmt.Sprintf("%s, by %s", label(s.node(entry.Definition, entry.Undoes)), name)
		}
		return s.completion(entry, node), name
	case api.ElementTerminated:
		if sandbox.IsStep(entry) && !s.told[entry.Element] {
			return "stopped", name
		}
	case api.JobErrorThrown:
		s.told[entry.Element] = true
		return "error", fmt.Sprintf("%s threw %s", name, entry.Failure.Code)
	case api.JobFailed:
		return "failed", fmt.Sprintf("%s, attempt %d (retries left: %d)", name, entry.Attempt, *entry.Retries)
	case api.JobTimedOut:
		return "timed out", fmt.Sprintf("%s, attempt %d (retries left: %d)", name, entry.Attempt, *entry.Retries)
	case api.DecisionMade:
		if report, err := api.ParseDecisionReport(entry.Value); err == nil && report.Failure == "" {
			text := fmt.Sprintf("%s → %.200s", entry.Name, report.Output)
			if report.NoRuleMatched() {
				text += " (no rule matched)"
			}
			return "decided", text
		}
	case api.IncidentCreated:
		return "incident", fmt.Sprintf("%s: %s", name, entry.Failure.Message)
	case api.ActionTaken:
		return action(entry, name)
	}
	return "", ""
}

// throws is the verb for an event that acts on others, and so is told before they react.
func throws(node *bpmn.Node) string {
	if node.Kind != bpmn.ThrowEvent && node.Kind != bpmn.EndEvent {
		return ""
	}
	return map[bpmn.EventType]string{
		bpmn.CompensationEvent: "undoing", bpmn.CancelEvent: "undoing", bpmn.ErrorEvent: "error",
		bpmn.EscalationEvent: "escalated", bpmn.SignalEvent: "signalled", bpmn.TerminateEvent: "ended",
	}[node.Event.Type]
}

func (s *story) activation(entry engine.Entry, node *bpmn.Node) string {
	switch {
	case !sandbox.IsStep(entry):
		return ""
	case node.Kind.IsScope() || node.Call != nil:
		return "entered"
	}
	verb := throws(node)
	s.told[entry.Element] = verb != ""
	return verb
}

func (s *story) completion(entry engine.Entry, node *bpmn.Node) string {
	switch {
	case !sandbox.IsStep(entry) || s.told[entry.Element] || node.Kind.IsGateway():
		return ""
	case node.Kind == bpmn.StartEvent && node.Parent.Kind != bpmn.EventSubprocess:
		return "started"
	case node.Kind == bpmn.EndEvent:
		return "ended"
	case node.Event.Type == bpmn.TimerEvent:
		return "timer"
	case node.Kind == bpmn.ThrowEvent && node.Job == nil || node.Event.Type == bpmn.LinkEvent:
		return "passed"
	case node.Kind == bpmn.ThrowEvent || node.Event.Type == bpmn.NoEvent:
		return "done"
	case node.Event.Type == bpmn.MessageEvent || node.Event.Type == bpmn.SignalEvent:
		return "received"
	}
	return "caught"
}

func action(entry engine.Entry, name string) (verb, text string) {
	chosen := strings.TrimSuffix(string(entry.Action)+" to "+entry.Target, " to ")
	switch {
	case entry.Action == api.ActionCatch:
		return "", "" // the event that catches has a line of its own
	case entry.Action == api.ActionHandler || entry.Actor == "" && entry.Failure == nil:
		return "policy", entry.Text
	case entry.Actor != "":
		return "operator", fmt.Sprintf("%s → %s", name, chosen)
	case entry.Policy == "":
		return "", "" // the incident has one too
	}
	text = fmt.Sprintf("%s failed (%s); %s → %s", name, entry.Failure.Kind, entry.Policy, chosen)
	if entry.Reason != "" {
		text += ", since " + entry.Reason
	}
	return "policy", text
}
