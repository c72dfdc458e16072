package bpmn

import (
	"maps"
	"slices"
	"strings"

	"github.com/beevik/etree"

	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/text/suggest"
	"github.com/belay-bpmn/belay/internal/xmldoc"
)

const onFailure = "belay.onFailure"

// place is the set of nodes on which a property has an effect.
type place struct {
	has  func(*Node) bool
	name string
}

var (
	anywhere = place{func(*Node) bool { return true }, "any element"}
	onJobs   = place{
		func(n *Node) bool { return n.Kind.IsScope() || n.Job != nil || len(n.Listeners) > 0 },
		"an element with a job, or a subprocess or process around one",
	}
	onWork = place{
		func(n *Node) bool { return n.Kind.IsScope() || n.Job != nil || n.UserTask != nil },
		"a user task or an element with a job, or a subprocess or process around one",
	}
	onOffers               = place{func(n *Node) bool { return onWork.has(n) || len(n.Listeners) > 0 }, onWork.name}
	onActivitiesAndProcess = place{
		func(n *Node) bool { return n.Kind.IsActivity() || n.Kind == ProcessScope || n.Job != nil },
		"an activity or the process",
	}
	onSkippable = place{(*Node).HasWork, "an activity, an intermediate catch event or an event with a job"}
	onThrow     = place{
		func(n *Node) bool { return throws(n) && n.Event.Type == CompensationEvent },
		"a compensation throw or end event",
	}
)

// property describes a belay.* property.
type property struct {
	place place
	read  func(*Node, value)
}

var properties = policyProperties()

func policyProperties() map[string]property {
	all := map[string]property{
		"belay.retry.delay":    {onJobs, func(n *Node, v value) { n.Policy.RetryDelay = v.textOrFEEL() }},
		"belay.retry.factor":   {onJobs, func(n *Node, v value) { n.Policy.RetryFactor = v.textOrFEEL() }},
		"belay.retry.maxDelay": {onJobs, func(n *Node, v value) { n.Policy.RetryMaxDelay = v.textOrFEEL() }},
		"belay.retry.jitter":   {onJobs, func(n *Node, v value) { n.Policy.RetryJitter = v.textOrFEEL() }},
		"belay.timeout":        {onJobs, func(n *Node, v value) { n.Policy.Timeout = v.textOrFEEL() }},
		"belay.pickup":         {onOffers, func(n *Node, v value) { n.Policy.Pickup = v.textOrFEEL() }},
		"belay.reallocateTo":   {onWork, func(n *Node, v value) { n.Policy.ReallocateTo = v.textOrFEEL() }},
		"belay.deadline":       {onActivitiesAndProcess, func(n *Node, v value) { n.Policy.Deadline = v.textOrFEEL() }},
		"belay.undoIfUnknown":  {onActivitiesAndProcess, func(n *Node, v value) { n.Policy.UndoIfUnknown = v.wordOrFEEL("true", "false") }},
		"belay.require":        {onSkippable, func(n *Node, v value) { n.Policy.Require = v.alwaysFEEL() }},
		"belay.ensure":         {onSkippable, func(n *Node, v value) { n.Policy.Ensure = v.alwaysFEEL() }},
		"belay.fallback":       {onSkippable, func(n *Node, v value) { n.Policy.Fallback = v.alwaysFEEL() }},
		"belay.handler":        {anywhere, func(n *Node, v value) { n.Policy.Handler = v.textOrFEEL() }},
		"belay.compensation":   {onThrow, func(n *Node, v value) { n.Event.Parallel = v.word("parallel", "sequential") == "parallel" }},
		onFailure:              {anywhere, answer(FailureKinds...)},
	}
	for _, kind := range FailureKinds {
		all[onFailure+"."+string(kind)] = property{anywhere, answer(kind)}
	}
	return all
}

// answer reads the action for some kinds of failure.
func answer(kinds ...FailureKind) func(*Node, value) {
	return func(n *Node, v value) {
		if _, err := ParseAction(v.text); err != nil && !v.isFEEL() {
			v.r.refuse(v.at, "has a bad %s: %v", v.what, err)
			return
		}
		rule := Rule{Action: v.textOrFEEL(), Property: v.what, ElementID: n.ID}
		// The map may be shared with the scope that n inherits from.
		rules := map[FailureKind]Rule{}
		maps.Copy(rules, n.Policy.OnFailure)
		for _, kind := range kinds {
			if own := rules[kind].ElementID == n.ID; !own || v.what != onFailure {
				rules[kind] = rule
			}
		}
		n.Policy.OnFailure = rules
	}
}

func (v value) alwaysFEEL() *expressions.Expression {
	return v.compile(strings.TrimPrefix(v.text, "="))
}

// word reads one of a few words.
func (v value) word(words ...string) string {
	word, err := oneOf(v.text, "a setting", words)
	if err != nil {
		v.r.refuse(v.at, "has a bad %s: %v", v.what, err)
	}
	return word
}

func (v value) wordOrFEEL(words ...string) *expressions.Expression {
	if !v.isFEEL() {
		v.word(words...)
	}
	return v.textOrFEEL()
}

// isPolicy takes any case for a policy, so that Belay.timeout is corrected and not ignored.
func isPolicy(name string) bool {
	return strings.HasPrefix(strings.ToLower(strings.TrimSpace(name)), "belay.")
}

// readPolicy reads the properties of n, whose scope already has its policy.
func (r *reader) readPolicy(n *Node) {
	n.Policy = inherit(n)
	for e := range xmldoc.Children(r.extension(r.source[n], "properties"), xmldoc.Zeebe, "property") {
		if n.Properties == nil {
			n.Properties = map[string]string{}
		}
		name := xmldoc.Attr(e, "name")
		_, repeated := n.Properties[name]
		n.Properties[name] = xmldoc.Attr(e, "value")
		if !isPolicy(name) {
			continue
		}
		v := r.attr(e, "value", name)
		switch p, known := properties[name]; {
		case !known:
			r.refuse(e, "has the unknown property %q; did you mean %q?", clip(name), suggest.Nearest(clip(name), slices.Sorted(maps.Keys(properties))))
		case repeated:
			r.refuse(e, "sets %s twice; remove one", name)
		case v.text == "":
			// An element template writes the fields that were left blank, too.
		case !p.place.has(n):
			r.refuse(e, "has %s, which has no effect here; set it on %s", name, p.place.name)
		default:
			p.read(n, v)
		}
	}
}

func inherit(n *Node) *Policy {
	if n.Parent == nil {
		return &Policy{}
	}
	p := *n.Parent.Policy
	p.Deadline, p.Require, p.Ensure, p.Fallback = nil, nil, nil, nil
	if n.ForCompensation {
		// A failed refund must never be ignored because ordinary work may be.
		p.OnFailure = nil
	}
	return &p
}

// refuseStrayPolicy refuses a belay.* property that readPolicy will not see.
func (r *reader) refuseStrayPolicy(e *etree.Element) {
	name := xmldoc.Attr(e, "name")
	if !isPolicy(name) {
		return
	}
	list := e.Parent()
	if extensions := list.Parent(); xmldoc.Is(list, xmldoc.Zeebe, "properties") && xmldoc.Is(extensions, xmldoc.BPMN, "extensionElements") {
		if owner := extensions.Parent(); kindOf(owner) != "" && r.extension(owner, "properties") == list {
			return
		}
	}
	r.refuse(e, "has %s where it has no effect; move it to the one list of extension properties (zeebe:properties) "+
		"of a process, an activity, an event or a gateway", clip(name))
}
