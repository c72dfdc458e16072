package interpreter

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/state"
)

// elementMove is the checked plan for migrating one element.
type elementMove struct {
	element *state.Element
	to      *bpmn.Node
	// kept gives the new event of each subscription that stays open.
	kept   map[*state.Subscription]*bpmn.Node
	opened []*state.Subscription
}

// migration is a Migrate command whose definition has been found.
type migration struct {
	Migrate
	target *Definition
}

func (c Migrate) run(x *run) *Rejection {
	target := must(x.Catalog.FindProcessByKey(c.Definition))
	if target == nil {
		return reject(NotFound, "no process definition has the key %d", c.Definition)
	}
	return migration{c, target}.run(x)
}

func (c migration) run(x *run) *Rejection {
	instance, rejection := x.liveInstance(c.Instance)
	if rejection != nil {
		return rejection
	}
	if x.state.NextTurn() != nil || x.state.Root().Process.Undoing {
		return reject(InvalidState, "process instance %d is in the middle of a step or of being compensated; try again when it waits", c.Instance)
	}
	if rejection := c.checkMapping(instance.Node.Process); rejection != nil {
		return rejection
	}
	var moves []elementMove
	for e := range instance.Tree() {
		if e.Instance != instance {
			continue
		}
		move, rejection := c.plan(x, e)
		if rejection != nil {
			return rejection
		}
		moves = append(moves, move)
	}
	x.note(instance, &state.Note{Action: state.ActionMigrate, Actor: actor(c.Actor),
		Target: fmt.Sprintf("%s version %d", c.target.Process.ID, c.target.Version)})
	source := instance.Definition
	for _, move := range moves {
		c.apply(x, move, source)
	}
	return nil
}

func (c migration) checkMapping(source *bpmn.Process) *Rejection {
	target := c.target.Process
	for _, from := range slices.Sorted(maps.Keys(c.Mapping)) {
		if source.Nodes[from] == nil && source.Flows[from] == nil {
			return reject(InvalidArgument, "the mapping names %q, which the instance's process %q does not have", from, source.ID)
		}
		if to := c.Mapping[from]; target.Nodes[to] == nil && target.Flows[to] == nil {
			return reject(InvalidArgument, "the mapping names %q, which version %d of %q does not have", to, c.target.Version, target.ID)
		}
	}
	return nil
}

func (c migration) nodeFor(e *state.Element) *bpmn.Node {
	if e.Process != nil {
		return c.target.Process.Root
	}
	return c.target.Process.Nodes[c.Mapping[e.ID]]
}

// flowFor is the flow on which a token waits after the migration; it may keep its id unmapped.
func (c migration) flowFor(id string) *bpmn.Flow {
	return c.target.Process.Flows[cmp.Or(c.Mapping[id], id)]
}

func (c migration) plan(x *run, e *state.Element) (elementMove, *Rejection) {
	move := elementMove{element: e, to: c.nodeFor(e)}
	if reason := c.whyNot(e, move.to); reason != "" {
		return move, reject(InvalidState, "cannot migrate the active element %q: %s", e.ID, reason)
	}
	if e.Phase != state.Waiting && e.Phase != state.Completing || waitsAtStart(e) {
		return move, nil // it has no subscriptions, and opens the target's when it gets there
	}
	events := catchers(e, move.to)
	move.kept = map[*state.Subscription]*bpmn.Node{}
	for _, b := range e.Subscriptions {
		at := slices.IndexFunc(events, func(event *bpmn.Node) bool { return event.ID == c.Mapping[b.EventID] })
		if !b.Kind.IsLimit() && at >= 0 && events[at].Event.Type == eventOf(b).Event.Type && b.Kind != state.ForCondition {
			move.kept[b] = events[at]
			events = slices.Delete(events, at, at+1)
		}
	}
	if e.Phase == state.Completing {
		return move, nil
	}
	var failure *state.Failure
	if move.opened, failure = x.plan(e, events); failure != nil {
		return move, reject(InvalidState, "cannot migrate the active element %q: %s", e.ID, failure.Message)
	}
	return move, nil
}

// waitsAtStart reports whether a scope's start event has yet to open its subscriptions.
func waitsAtStart(scope *state.Element) bool {
	first := scope.FirstChild()
	return first != nil && first.Node.Kind == bpmn.StartEvent && first.Phase <= state.Completing
}

func (c migration) whyNot(e *state.Element, to *bpmn.Node) string {
	from := e.Node
	switch {
	case to == nil:
		return "the mapping does not say where it goes"
	case e.Phase == state.Held || !e.Going() || e.Job != nil && e.Job.Event != "":
		return "it is being interrupted or waits for a listener"
	case e.Undoes != 0 || undoes(e) && e.Fulfilled:
		return "it is part of a compensation that is under way"
	case to.Kind != from.Kind || to.Event.Type != from.Event.Type:
		return fmt.Sprintf("%q is another kind of element", to.ID)
	case e.Phase == state.Waiting && ((to.Job == nil) != (from.Job == nil)):
		return fmt.Sprintf("only one of it and %q is done by a job worker", to.ID)
	case !sameLoop(from.Loop, to.Loop):
		return fmt.Sprintf("%q does not repeat in the same way, with the same input element and output collection", to.ID)
	case (e.Role == state.Plain || e.Role == state.Body) && e.Process == nil && to.Parent != c.nodeFor(e.Scope):
		return fmt.Sprintf("%q is in another scope", to.ID)
	case from.Kind == bpmn.EventBasedGateway && e.Trigger != "":
		return "it has caught its event and is leaving"
	}
	for _, id := range slices.Sorted(maps.Keys(e.Tokens())) {
		if flow := c.flowFor(id); flow == nil || flow.Target.Parent != to || flow.Target.Kind != from.Process.Flows[id].Target.Kind {
			return fmt.Sprintf("a token waits on the flow %q; map it to a flow into a join of the same kind", id)
		}
	}
	return ""
}

func sameLoop(a, b *bpmn.Loop) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Sequential == b.Sequential && (a.InputCollection == nil) == (b.InputCollection == nil) &&
		a.InputElement == b.InputElement && a.OutputCollection == b.OutputCollection
}

func (c migration) apply(x *run, move elementMove, source state.Key) {
	e := move.element
	x.closeWhere(e, func(b *state.Subscription) bool { return !b.Kind.IsLimit() && move.kept[b] == nil })
	e.Definition, e.ID, e.Node, e.Trigger = c.target.Key, move.to.ID, move.to, c.Mapping[e.Trigger]
	x.recordElement(state.ElementMigrated, e)
	for _, b := range e.Subscriptions {
		if event := move.kept[b]; event != nil {
			b.EventID = event.ID
			x.recordSubscription(state.SubscriptionUpdated, b)
		}
	}
	x.subscribe(e, move.opened)
	c.moveTokens(x, e)
	// A completion that is not mapped keeps the handler of the version that it ran in.
	for todo := x.state.Held(e.Key); len(todo) > 0; todo = todo[1:] {
		m := todo[0]
		todo = append(todo, x.state.Held(m.Of)...)
		if to := c.target.Process.Nodes[c.Mapping[m.ID]]; m.Definition == source && to != nil && (to.Handler != nil || !m.Pending) {
			m.Definition, m.ID = c.target.Key, to.ID
			x.writer.Record(state.CompletionChanged, m)
		}
	}
}

func (c migration) moveTokens(x *run, scope *state.Element) {
	var flows []*bpmn.Flow
	for _, id := range slices.Sorted(maps.Keys(scope.Tokens())) {
		for range scope.Tokens()[id] {
			flows = append(flows, c.flowFor(id))
		}
	}
	x.discardTokens(scope)
	for _, flow := range flows {
		x.take(scope, flow)
		x.schedule(scope)
	}
}
