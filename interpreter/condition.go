package interpreter

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/expressions"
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
	due = slices.Compact(due)
	// They cannot be put off, so they share one limit, which grows a little with their number.
	const stepsEach = 100
	limit := x.stepLimit() + stepsEach*int64(len(due)-1)
	end := x.meter.usage.Steps + limit
	for _, b := range due {
		if b.Closed || x.doomed(b.Element) {
			continue
		}
		event, env := eventOf(b), x.feel(b.Element)
		env.Limits.Steps = max(end-x.meter.usage.Steps, 1)
		// A condition that fails or is not a boolean counts as false, but not one that was never found out.
		value, err := event.Event.Condition.Evaluate(env)
		why := x.checkDecoded()
		if errors.Is(err, expressions.ErrSteps) || errors.Is(err, expressions.ErrBytes) {
			why = fmt.Errorf("those of one change may take %d steps (a tenth of MaxExpressionSteps) and MaxExpressionBytes", limit)
		}
		if why != nil {
			failure := badValue("the condition %s of %q, and any after it, could not be checked: %v; they are checked again when their variables change",
				shown(event.Event.Condition), event.ID, why)
			failure.Running = true
			x.failWithIncident(b.Element, failure)
			return
		}
		if value == true {
			x.fire(b, nil, repeats(event))
		}
	}
}

// affordConditions puts the phase off rather than change a variable that very many conditions may read, or one that reads much.
func (x *run) affordConditions(e *state.Element, variables state.Variables, local bool) {
	if x.meter.Writes == 0 || !x.state.HasConditions() {
		return
	}
	for _, pair := range variables {
		readers, holder := x.state.ReaderCount(pair.Name), e
		if readers <= x.meter.Writes {
			continue
		} else if !local {
			holder = holderOf(e, pair.Name)
		}
		if v := holder.Local(pair.Name); v != nil && v.Equals(pair.JSON) {
			continue
		}
		inside := 0
		for range holder.Tree() {
			if inside++; inside > x.meter.Writes {
				x.affordWriting(readers)
				break
			}
		}
	}
	if x.canPutOff() {
		var u undecoded
		u.addForConditions(x.state, e, variables, local)
		x.affordDecoding(u)
	}
}

func (x *run) affectedBy(w write) []*state.Subscription {
	return slices.DeleteFunc(readersNear(x.state, w.scope, w.name), func(b *state.Subscription) bool {
		event, v := &eventOf(b).Event, b.Element.Visible(w.name)
		isAffected := v != nil && v.Element == w.scope && (w.created && event.OnCreate || !w.created && event.OnUpdate)
		return !isAffected
	})
}

// readersNear lists the conditions inside a scope that read a name, and perhaps others. Whichever is shorter is searched,
// the scope's tree or the list of readers, so that one iteration's write does not cost a look at all the others.
func readersNear(s *state.State, scope *state.Element, name string) (readers []*state.Subscription) {
	budget := s.ReaderCount(name)
	for e := range scope.Tree() {
		if budget--; budget < 0 {
			return s.Readers(name)
		}
		for _, b := range e.Subscriptions {
			if b.Kind == api.ForCondition && slices.Contains(b.Reads, name) {
				readers = append(readers, b)
			}
		}
	}
	return readers
}
