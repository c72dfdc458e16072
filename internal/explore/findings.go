package explore

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/scenario"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/internal/text/excerpt"
)

// Kind is a kind of finding.
type Kind string

// The kinds of finding.
const (
	DeadJoin      Kind = "dead-join"
	NoWayOut      Kind = "no-way-out"
	UncaughtError Kind = "uncaught-error"
	EndlessWait   Kind = "endless-wait"
	RunsTwice     Kind = "runs-twice"
	NotUndone     Kind = "not-undone"
)

// finding is a fault, at the first point that shows it.
type finding struct {
	kind    Kind
	node    *bpmn.Node
	message string
	at      *point
	// expect is what the scenario expects beside the point's own state.
	expect scenario.Mapping
}

func (x *explorer) report(f finding) {
	at := slices.IndexFunc(x.findings, func(known finding) bool {
		// Once tokens double in a loop, every step of it runs twice.
		return known.kind == f.kind && (known.node == f.node || f.kind == RunsTwice && x.isOnCycle(f.node) && x.isOnCycle(known.node))
	})
	switch {
	case x.steady[f.node] != nil:
		// Where steady variables lead too, a fault that needs a fickle one is most likely none.
	case at < 0:
		x.findings = append(x.findings, f)
	case f.at.depth < x.findings[at].at.depth:
		x.findings[at] = f
	}
}

func (x *explorer) hasFinding(kind Kind) bool {
	return slices.ContainsFunc(x.findings, func(f finding) bool { return f.kind == kind })
}

func (x *explorer) findFaults(p *play) {
	for _, incident := range p.to.incidents {
		e := incident.Element
		f := finding{node: e.Node, at: p.to}
		switch name := label(e.Node); {
		case e.Stuck:
			f.kind, f.message = DeadJoin, fmt.Sprintf("The join %q can never fire: no token can still come from %s.", name, missingAt(e))
		case x.undecided(p.to, incident) != nil:
			f.kind, f.message = NoWayOut, fmt.Sprintf("%q has no way out when no rule of %q matches.", name, label(x.undecided(p.to, incident)))
		case incident.Type == api.ConditionError && !x.isExcused(e):
			f.kind, f.message = NoWayOut, fmt.Sprintf("%q has no way out when %s.", name, valuesAt(e))
		case incident.Type != api.UnhandledErrorEvent || x.isCalled:
			continue
		case x.relaysCode(e.Node):
			x.notes = addOnce(x.notes, fmt.Sprintf("%q throws an error whose code comes from outside; for a code that this diagram does not catch, it needs a caller that does", name))
			continue
		case incident.Code != anyName:
			f.kind, f.message = UncaughtError, fmt.Sprintf("Nothing catches the error %s that %q throws.", incident.Code, name)
		default:
			continue
		}
		x.report(f)
	}
	x.findDoubling(p)
	x.findWorkLeft(p.to)
}

// relaysCode reports whether an event throws whatever code it is given. The search
// can only guess that code, and its guess says nothing about the diagram.
func (m *model) relaysCode(event *bpmn.Node) bool {
	if !throws(event) || event.Event.Code == nil {
		return false
	}
	name, isCopy := event.Event.Code.RootName()
	return isCopy && !m.computed[name]
}

func missingAt(join *state.Element) string {
	var sources []*bpmn.Node
	for _, flow := range join.Node.Incoming {
		if len(join.Scope.Tokens()[flow.ID]) == 0 {
			sources = addOnce(sources, flow.Source)
		}
	}
	return quoted(sources)
}

func quoted(nodes []*bpmn.Node) string {
	names := make([]string, len(nodes))
	for i, node := range nodes {
		names[i] = fmt.Sprintf("%q", label(node))
	}
	return strings.Join(names, ", ")
}

// conditionsAt is what the conditions on a node's flows ask of their variables.
func conditionsAt(node *bpmn.Node) *expressions.Shape {
	asked := expressions.ShapeOf()
	for _, flow := range node.Outgoing {
		if flow.Condition != nil {
			asked.Add(flow.Condition.Demand(booleans()))
		}
	}
	return asked
}

// isExcused reports whether no flow fits only because of a value that its author
// has no reason to expect: a missing one, or one from outside that is not in the
// list which the flows spell out. The table of failures still shows these.
func (x *explorer) isExcused(e *state.Element) bool {
	asked := conditionsAt(e.Node)
	return slices.ContainsFunc(asked.Names(), func(name string) bool {
		value, _ := e.Lookup(name)
		shape := asked.Find(name)
		return shape.Lacks(value) || shape.IsUnlisted(value) && (!x.computed[name] || shape.IsMadeUp(value))
	})
}

// undecided finds the decision whose null has left a gateway without a way out,
// unless the decision was asked about a missing or a made-up value.
func (x *explorer) undecided(at *point, incident *state.Incident) *bpmn.Node {
	e := incident.Element
	if incident.Kind != bpmn.FailureConstraint || e.Phase != state.Leaving {
		return nil
	}
	for p := range at.path() {
		for _, node := range p.finished {
			if node.Decision == nil || conditionsAt(e.Node).Find(node.Decision.ResultVariable) == nil {
				continue
			}
			asked := x.sites[node.Decision.ID].from
			isOdd := func(name string) bool {
				value, _ := e.Lookup(name)
				return asked.Find(name).Lacks(value) || asked.Find(name).IsMadeUp(value)
			}
			if result, exists := e.Lookup(node.Decision.ResultVariable); exists && result == nil && !slices.ContainsFunc(asked.Names(), isOdd) {
				return node
			}
		}
	}
	return nil
}

func valuesAt(e *state.Element) string {
	var parts []string
	for _, name := range conditionsAt(e.Node).Names() {
		value, _ := e.Lookup(name)
		parts = append(parts, name+" is "+excerpt.Clip(100, expressions.Format(value)))
	}
	return cmp.Or(strings.Join(parts, " and "), "its conditions are false")
}

// findEndlessWait looks at a point from which every move has been tried.
func (x *explorer) findEndlessWait(p *point) {
	if p.canMove || p.parent == nil || x.err != nil {
		return
	}
	s := x.load(p)
	if slices.ContainsFunc(x.moves(s), func(m move) bool { return !m.isCondition() && !m.repeats() }) {
		return // a bound has cut those moves
	}
	for e := range s.Root().Tree() {
		if e.ChildCount() > 0 {
			continue
		}
		why := "its timer never fires"
		switch e.Node.Event.Type {
		case bpmn.SignalEvent:
			why = "the process throws that signal only earlier, later or on another path"
		case bpmn.ConditionalEvent:
			why = "its condition cannot become true"
		case bpmn.NoEvent:
			why = "none of its events can come"
		}
		x.report(finding{kind: EndlessWait, node: e.Node, at: p, message: fmt.Sprintf("Nothing can end the wait at %q: %s.", label(e.Node), why)})
	}
}
