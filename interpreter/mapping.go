package interpreter

import (
	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/state"
)

func (x *run) mapInputs(e *state.Element) *state.Failure {
	if len(e.Node.Inputs) == 0 {
		return nil
	}
	mapped, failure := x.applyMappings(e, e.Node.Inputs, "the input mapping", func(string) expressions.Value { return nil })
	if failure != nil {
		return failure
	}
	return x.write(e, mapped, true)
}

// takeResult checks a finished element's payload and passes it to the scopes outside.
func (x *run) takeResult(e *state.Element) *state.Failure {
	if e.Node.Kind == bpmn.EventBasedGateway {
		return nil // the payload is for the event that it caught
	}
	maps := ownsSettings(e) && len(e.Node.Outputs) > 0
	keeps := maps || keepsResult(e)
	if keeps {
		if failure := x.writePayload(e, true); failure != nil {
			return failure
		}
		x.repeatable()
	}
	if ownsSettings(e) && !e.Forced && e.Node.Policy.Ensure != nil {
		if failure := x.demand(pending{e.Payload, e}, e.Node.Policy.Ensure, "belay.ensure"); failure != nil {
			return failure
		}
	}
	if name := outputCollection(e); name != "" && e.Local(name) != nil {
		if failure := x.write(e.Scope, state.Variables{{Name: name, JSON: e.Local(name).JSON()}}, false); failure != nil {
			return failure
		}
		x.repeatable()
	}
	switch {
	case maps:
		return x.mapOutputs(e)
	case keeps:
		return nil
	}
	return x.writePayload(e, false)
}

// keepsResult reports whether a call's result is only for its end listeners.
// One that a person or a policy has put in its place is passed on.
func keepsResult(e *state.Element) bool {
	return e.Node.Call != nil && !e.Node.Call.AllChildVariables && !e.Forced
}

func (x *run) mapOutputs(e *state.Element) *state.Failure {
	from := e.Scope
	// An output element reads an iteration's locals; a standard loop's pass maps like any activity.
	if e.Role == state.Iteration && e.Node.Loop.InputCollection != nil {
		from = e
	}
	mapped, failure := x.applyMappings(e, e.Node.Outputs, "the output mapping", func(name string) expressions.Value {
		// A target adds to the object that it is about to replace, and never to the payload.
		viewer := from
		if e.Payload.Get(name) != nil {
			viewer = e.Scope
		}
		value, _ := viewer.Lookup(name)
		return value
	})
	if failure != nil {
		return failure
	}
	return x.write(from, mapped, false)
}

// applyMappings evaluates mappings in order, each seeing the results of those
// before it. base gives the object that a nested target adds to.
//
// What a source sees differs from what is written. After a mapping to a.b,
// later sources still read the other fields of the a that the element sees,
// whether or not they are in the base.
func (x *run) applyMappings(e *state.Element, mappings []bpmn.Mapping, what string, base func(name string) expressions.Value) (state.Variables, *state.Failure) {
	seen, results := over(e), expressions.NewContext()
	for _, mapping := range mappings {
		value, failure := x.evaluate(seen, mapping.Source, what)
		if failure != nil {
			failure.Type = api.IOMappingError
			return nil, failure
		}
		name, path := mapping.Target[0], mapping.Target[1:]
		var read, written expressions.Value
		if len(path) > 0 {
			var mappedBefore bool
			if written, mappedBefore = results.Get(name); !mappedBefore {
				written = base(name)
			}
			read, _ = seen.Lookup(name)
			x.charge(fieldsAlong(read, path) + fieldsAlong(written, path))
		}
		seen.front.Set(name, withEntry(read, path, value))
		results.Set(name, withEntry(written, path, value))
	}
	mapped, failure := x.toVariables(results)
	if failure != nil && failure.Type != api.MessageSizeExceeded {
		failure.Type = api.IOMappingError
	}
	return mapped, failure
}

// withEntry copies the objects along a path and sets the value at its end.
func withEntry(into expressions.Value, path []string, value expressions.Value) expressions.Value {
	if len(path) == 0 {
		return value
	}
	object := expressions.NewContext()
	if existing, ok := into.(*expressions.Context); ok {
		object = existing.Clone()
	}
	inner, _ := object.Get(path[0])
	object.Set(path[0], withEntry(inner, path[1:], value))
	return object
}

// fieldsAlong counts what withEntry copies.
func fieldsAlong(value expressions.Value, path []string) (count int) {
	for _, name := range path {
		if object, ok := value.(*expressions.Context); ok {
			count += object.Len()
			value, _ = object.Get(name)
		}
	}
	return count
}

// toVariables checks the size as it goes, since one value may stand under any number of names.
func (x *run) toVariables(object *expressions.Context) (state.Variables, *state.Failure) {
	variables, bytes := make(state.Variables, 0, object.Len()), 0
	for _, name := range object.Keys() {
		if x.affordBytes(bytes); bytes > x.Limits.MaxVariableBytes {
			return nil, x.checkRoomForNew(bytes, 0)
		}
		value, _ := object.Get(name)
		json, failure := toJSON(value, name)
		if failure != nil {
			return nil, failure
		}
		variables, bytes = append(variables, state.Pair{Name: name, JSON: json}), bytes+len(json)
	}
	return variables, nil
}
