package explore

import (
	"fmt"
	"slices"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/scenario"
	"github.com/belay-bpmn/belay/internal/state"
)

// merge says that a token has passed a node with several incoming flows that
// is no join. It is remembered while another token in its scope can get there.
type merge struct {
	scope state.Key
	flow  *bpmn.Flow
}

// doubling is a node that has let a second token through, and the first step that this token came to.
type doubling struct {
	merge, step *bpmn.Node
	scope       state.Key
}

func (p *play) noteMerge(e *state.Element) {
	node, to := e.Node, p.to
	// On a cycle a second pass is the next round, and after a repeating event it is the point.
	if len(node.Incoming) > 1 && e.Via != "" && !isJoin(node) && !p.repeated[node] && !p.isOnCycle(node) {
		flow := node.Process.Flows[e.Via]
		if to.doubled == nil && slices.ContainsFunc(to.merges, func(m merge) bool { return m.scope == e.ScopeKey && m.flow.Target == node && m.flow != flow }) {
			to.doubled = &doubling{merge: node, scope: e.ScopeKey}
		}
		to.merges = addOnce(to.merges, merge{e.ScopeKey, flow})
	}
	if d := to.doubled; d != nil && d.step == nil && d.scope == e.ScopeKey && isStep(node) && (node == d.merge || p.outlook(d.merge, onward).nodes[node]) {
		d.step = node
	}
}

func (p *play) forgetMerges() {
	p.to.merges = slices.DeleteFunc(slices.Clone(p.to.merges), func(m merge) bool {
		if scope := p.state.Element(m.scope); scope != nil {
			for e := range scope.Children() {
				if p.outlook(e.Node, onward).nodes[m.flow.Target] {
					return false
				}
			}
		}
		return true
	})
}

func (x *explorer) findDoubling(p *play) {
	if d := p.to.doubled; d != nil && d.step != nil {
		x.reportDoubling(p.to, d.step, fmt.Sprintf("branches merge at %q without a join", label(d.merge)))
	}
	if p.to.ended != "" {
		return
	}
	// In a loop, only two tokens at once show it.
	for e := range p.state.Root().Tree() {
		if isStep(e.Node) && !x.repeated[e.Node] && twins(e) > 1 && x.isOnCycle(e.Node) {
			x.reportDoubling(p.to, e.Node, "branches of its loop merge without a join")
			return
		}
	}
}

func (x *explorer) reportDoubling(at *point, step *bpmn.Node, why string) {
	if n := at.passes(step); n > 1 {
		counts := scenario.Mapping{}.With(step.ID, scenario.Number(n))
		x.report(finding{RunsTwice, step, fmt.Sprintf("%q runs twice, because %s.", label(step), why), at, scenario.Step("counts", counts.Value())})
	}
}
