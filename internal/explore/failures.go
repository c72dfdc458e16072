package explore

import (
	"fmt"
	"slices"
	"strings"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/internal/text/excerpt"
)

// failure is one way in which a step can fail, with some of the points just after it.
type failure struct {
	step   *bpmn.Node
	how    string
	points []*point
}

// These bound the ways to a failure that are followed, and the outcomes that are listed for it.
const (
	maxWaysToFail = 4
	maxOutcomes   = 4
)

func (x *explorer) noteFailure(p *play) {
	step, how := x.failureAt(p)
	if step == nil || x.steady[step] != nil {
		return
	}
	at := slices.IndexFunc(x.failures, func(f *failure) bool { return f.step == step && f.how == how })
	if at < 0 {
		at, x.failures = len(x.failures), append(x.failures, &failure{step: step, how: how})
	}
	// Another way to a failure is only of interest if there is other work to undo.
	f := x.failures[at]
	if len(f.points) < maxWaysToFail && !slices.ContainsFunc(f.points, func(known *point) bool { return len(known.ledger.done) == len(p.to.ledger.done) }) {
		f.points = append(f.points, p.to)
	}
}

// failureAt says which step has failed in a play, if one has, and how.
func (x *explorer) failureAt(p *play) (step *bpmn.Node, how string) {
	m, cause := p.move, p.to.failure
	switch {
	case m.verb == throw || m.verb == intervene && m.name != "":
		if m.name == anyCode {
			return m.node, "throws any error"
		}
		return m.node, "throws " + m.name
	case m.verb == fail:
		return m.node, "runs out of retries"
	case m.verb == timeOut:
		return m.node, "times out"
	case m.verb == trigger && m.node != nil && m.node.AttachedTo != nil && m.node.Event.Type == bpmn.TimerEvent && m.node.Event.Interrupting:
		return m.node.AttachedTo, fmt.Sprintf("takes too long (%s)", label(m.node))
	case cause == nil || m.verb == intervene:
		return nil, ""
	}
	step = x.definitions[cause.Definition-1].Process.Nodes[cause.ElementID]
	switch {
	case m.verb == trigger && m.node == nil && cause.Kind == bpmn.FailureTimeout:
		return step, "passes its deadline"
	case m.verb == trigger && m.node == nil:
		return step, "is not picked up"
	case cause.Type == api.ConditionError && !isJoin(step):
		return step, "has no flow for a value"
	case cause.Type == api.DecisionEvaluationError:
		return step, "cannot decide"
	case cause.Kind == bpmn.FailureConstraint && cause.Type != api.ConditionError:
		what, _, _ := strings.Cut(cause.Message, ": expected")
		return step, "fails on " + excerpt.Clip(80, what)
	}
	return nil, ""
}

// maxFollowed bounds the states of one follow.
const maxFollowed = 300

// follow lists the ends of the paths from a point on which nothing further goes wrong, the nearest first.
func (x *explorer) follow(from *point, stopsAt func(*point) bool) (ends []*point) {
	defer func(cuts []string) { x.cuts = cuts }(x.cuts) // the search has said what it left out
	seen, lastPlay := map[key]bool{from.key: true}, x.plays+maxFollowed*playsPerState
	for queue := []*point{from}; len(queue) > 0 && len(seen) <= maxFollowed+len(x.nodes) && x.plays < lastPlay; queue = queue[1:] {
		if p := queue[0]; p.isLast() || stopsAt(p) {
			ends = append(ends, p)
			continue
		}
		for _, p := range x.successors(queue[0], (*move).isOrdinary, func(*play) {}) {
			if p.isLast() || !seen[p.key] {
				seen[p.key], queue = true, append(queue, p)
			}
		}
	}
	return ends
}

// outcomes lists what follows a failure.
func (x *explorer) outcomes(f *failure) (outcomes []Outcome) {
	for _, from := range f.points {
		ends := x.follow(from, func(p *point) bool { return p.asked != nil })
		if len(ends) == 0 {
			ends = []*point{from}
		}
		for _, end := range ends {
			o := x.outcome(from, end)
			isKnown := func(known Outcome) bool { return known.Then == o.Then && len(known.Undone) == len(o.Undone) }
			if len(outcomes) < maxOutcomes && !slices.ContainsFunc(outcomes, isKnown) {
				o.draft = x.draft(fmt.Sprintf("%s %s", label(f.step), f.how), end, nil)
				outcomes = append(outcomes, o)
			}
		}
	}
	return outcomes
}

func (x *explorer) outcome(from, end *point) (o Outcome) {
	var done, undone []*bpmn.Node
	var last *bpmn.Node
	for p := range end.path() {
		for _, node := range p.entered {
			if p.depth >= from.depth {
				o.path = append(o.path, node)
			}
			if node.Kind == bpmn.EndEvent && node.Process == x.process && (last == nil || !x.aside[node]) {
				last = node
			}
		}
		for _, node := range p.finished {
			if p.depth < from.depth && (node.Job != nil || node.UserTask != nil || node.Handler != nil) {
				done = addOnce(done, node)
			}
		}
		for _, node := range p.undone {
			undone = addOnce(undone, node)
			done = slices.DeleteFunc(done, func(step *bpmn.Node) bool {
				return step == node || x.outlook(node, within).nodes[step] && !x.outlook(node, onward).nodes[step]
			})
		}
	}
	o.Undone, o.StaysDone = x.elements(undone), x.elements(done)
	o.Then, o.NeedsPerson = describeEnd(end, last)
	return o
}

func describeEnd(end *point, last *bpmn.Node) (then string, needsPerson bool) {
	switch {
	case end.isBlocked:
		at := slices.IndexFunc(end.incidents, func(i *state.Incident) bool { return !isMissing(i) })
		return "waits for a person: incident at " + label(end.incidents[max(at, 0)].Element.Node), true
	case end.ended == "terminated":
		return "is terminated", false
	case end.ended != "" && last != nil:
		return "ends at " + label(last), false
	case end.ended != "":
		return "ends", false
	case end.asked != nil:
		return "waits for a person: " + label(end.asked), true
	}
	return "goes on", false
}
