package interpreter

import (
	"cmp"
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/state"
)

// write is a change of a variable that conditional events have yet to see.
type write struct {
	scope   *state.Element
	name    string
	created bool
}

func (x *run) wrote(scope *state.Element, name string, created bool) {
	if x.state.HasConditions() {
		x.writes = append(x.writes, write{scope, name, created})
	}
}

// checkConditions triggers the conditional events that are true after the
// latest writes, or were true on opening: each once, outer scopes first.
func (x *run) checkConditions() {
	if len(x.writes) == 0 && len(x.unchecked) == 0 {
		return
	}
	due := slices.Clone(x.unchecked)
	for _, w := range x.writes {
		due = append(due, x.affectedBy(w)...)
	}
	x.writes, x.unchecked = emptied(x.writes), emptied(x.unchecked)
	// A scope is older than all inside it, so its key is lower.
	slices.SortFunc(due, func(a, b *state.Subscription) int {
		return cmp.Or(cmp.Compare(a.ElementKey, b.ElementKey), cmp.Compare(a.Key, b.Key))
	})
	for _, b := range slices.Compact(due) {
		if b.Closed || x.doomed(b.Element) {
			continue
		}
		// A condition that fails or is not a boolean counts as false.
		event := eventOf(b)
		if value, _ := x.evaluate(b.Element, event.Event.Condition, "the condition"); value == true {
			x.fire(b, nil, repeats(event))
		}
	}
}

func (x *run) affectedBy(w write) []*state.Subscription {
	var affected []*state.Subscription
	consider := func(b *state.Subscription) {
		if b.Kind != api.ForCondition || !slices.Contains(b.Reads, w.name) {
			return
		}
		event := &eventOf(b).Event
		v := b.Element.Visible(w.name)
		if v != nil && v.Element == w.scope && (w.created && event.OnCreate || !w.created && event.OnUpdate) {
			affected = append(affected, b)
		}
	}
	// Whichever is shorter is searched, the scope's tree or the list of readers,
	// so that one iteration's write does not cost a look at all the others.
	budget := x.state.ReaderCount(w.name)
	for e := range w.scope.Tree() {
		budget--
		if budget < 0 {
			affected = nil
			for _, b := range x.state.Readers(w.name) {
				consider(b)
			}
			break
		}
		for _, b := range e.Subscriptions {
			consider(b)
		}
	}
	return affected
}
