package interpreter

import (
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/state"
)

// A person's correction must reach the work that is done again. So the input
// mappings that read a corrected variable are evaluated again, and a corrected
// target is not overwritten. A variable is corrected if it comes with the repair,
// or if a person has set it while the element's incident was open.

// hasInputs reports whether an element has applied its input mappings, and its work is still to be done.
func hasInputs(e *state.Element) bool {
	if len(e.Node.Inputs) == 0 || !ownsSettings(e) || e.Phase > state.Waiting {
		return false
	}
	return e.Phase > state.Activating || e.Incident != nil && e.Incident.Type != api.IOMappingError && e.Local(e.Node.Inputs[0].Target[0]) != nil
}

func writesTo(mappings []bpmn.Mapping, name string) bool {
	return slices.ContainsFunc(mappings, func(m bpmn.Mapping) bool { return m.Target[0] == name })
}

// isSavedFor reports whether a person has set a variable since an element's incident was raised.
func isSavedFor(e *state.Element, v *state.Variable) bool {
	return v != nil && e.Incident != nil && v.CorrectedAt >= e.Incident.Key
}

// readsSaved reports whether an input mapping finds such a variable under a name.
func readsSaved(e *state.Element, name string) bool {
	if !writesTo(e.Node.Inputs, name) {
		return isSavedFor(e, e.Visible(name))
	}
	// The element's own variable is the mapping's result, which hides what it read.
	return e.FlowScope() != nil && isSavedFor(e, e.FlowScope().Visible(name))
}

// withSavedTargets adds to the variables of a repair the targets of input mappings that were corrected before it.
func withSavedTargets(e *state.Element, given state.Variables) state.Variables {
	corrected := slices.Clip(given)
	for _, mapping := range e.Node.Inputs {
		if v := e.Local(mapping.Target[0]); isSavedFor(e, v) && corrected.Get(v.Name) == nil {
			corrected = append(corrected, state.Pair{Name: v.Name, JSON: v.JSON()})
		}
	}
	return corrected
}

// correctsAnInput reports whether a repair with these variables has replaced something that an input mapping has written.
func correctsAnInput(e *state.Element, given state.Variables) bool {
	return hasInputs(e) && slices.ContainsFunc(withSavedTargets(e, given), func(pair state.Pair) bool { return writesTo(e.Node.Inputs, pair.Name) })
}

// inputsAfter gives the local variables that follow from a correction, and checks that there is room for both.
// It changes nothing. An element that has begun neither its work nor a listener's job needs none unless it keeps its inputs, since it maps them all afresh.
func (x *run) inputsAfter(e *state.Element, given state.Variables, keepsInputs bool) (inputs state.Variables, _ *Rejection) {
	if hasInputs(e) && (e.Phase == state.Waiting || e.Job != nil || keepsInputs) {
		var failure *state.Failure
		if inputs, failure = x.mapAgain(e, withSavedTargets(e, given)); failure != nil {
			return nil, reject(api.InvalidState, "element instance %d (%s): with these variables, %s", e.Key, e.ID, failure.Message)
		}
	}
	return inputs, x.needRoom(e, slices.Concat(given, inputs), false)
}

func (x *run) mapAgain(e *state.Element, corrected state.Variables) (state.Variables, *state.Failure) {
	results := expressions.NewContext()
	isChanged := func(name string) bool {
		_, isMapped := results.Get(name)
		return isMapped || corrected.Get(name) != nil
	}
	isNew := func(name string) bool { return isChanged(name) || readsSaved(e, name) }
	for i, mapping := range e.Node.Inputs {
		name, path := mapping.Target[0], mapping.Target[1:]
		// A later mapping to the same variable has the last word, as it had before.
		if corrected.Get(name) != nil || !isChanged(name) && !slices.ContainsFunc(mapping.Source.Names(), isNew) {
			continue
		}
		value, failure := x.evaluate(beforeMapping{e, i, corrected, results}, mapping.Source, "the input mapping")
		if failure != nil {
			return nil, failure
		}
		written, isMapped := results.Get(name)
		if !isMapped {
			written, _ = e.Lookup(name)
		}
		results.Set(name, withEntry(written, path, value))
	}
	return x.toVariables(results)
}

// beforeMapping shows FEEL what the input mapping at a position would see if it were evaluated for the first time.
type beforeMapping struct {
	element   *state.Element
	position  int
	corrected state.Variables
	results   *expressions.Context
}

func (b beforeMapping) Lookup(name string) (expressions.Value, bool) {
	e := b.element
	if b.corrected.Get(name) != nil || !writesTo(e.Node.Inputs, name) {
		return pending{b.corrected, e}.Lookup(name)
	}
	var value expressions.Value
	found := false
	if e.Role == state.Iteration && e.Node.Loop.InputElement == name {
		value, found = e.Lookup(name)
	} else if scope := e.FlowScope(); scope != nil {
		value, found = scope.Lookup(name)
	}
	mapped, isMapped := b.results.Get(name)
	if !isMapped {
		mapped, _ = e.Lookup(name)
	}
	for _, earlier := range e.Node.Inputs[:b.position] {
		if path := earlier.Target[1:]; earlier.Target[0] == name {
			value, found = withEntry(value, path, entryAt(mapped, path)), true
		}
	}
	return value, found
}

func entryAt(value expressions.Value, path []string) expressions.Value {
	for _, name := range path {
		object, isObject := value.(*expressions.Context)
		if !isObject {
			return nil
		}
		value, _ = object.Get(name)
	}
	return value
}

// activateAsMapped does an element's phase Activating again, without its input mappings.
func (x *run) activateAsMapped(e *state.Element) {
	if failure := x.demand(e, e.Node.Policy.Require, "belay.require"); failure != nil {
		x.fail(e, failure)
		return
	}
	e.Phase = state.Starting
}
