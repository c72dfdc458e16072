package interpreter

import (
	"fmt"
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/state"
)

var jsonNull = []byte("null")

// setLocal writes one variable in the element's own scope.
func (x *run) setLocal(e *state.Element, name string, json []byte) { x.setMarked(e, name, json, 0) }

// setMarked is setLocal with a value for state.Variable.CorrectedAt.
func (x *run) setMarked(e *state.Element, name string, json []byte, correctedAt state.Key) {
	v := e.Local(name)
	created := v == nil
	if created {
		v = &state.Variable{Key: x.newKey(), Name: name, Hidden: name == inputItems}
		v.Own(e)
	} else if v.Equals(json) {
		return
	}
	v.Set(json)
	v.CorrectedAt = correctedAt
	x.writer.Record(state.VariableSet, v)
	x.wrote(e, name, created)
}

func (x *run) setLocals(e *state.Element, variables state.Variables) {
	for _, pair := range variables {
		x.setLocal(e, pair.Name, pair.JSON)
	}
}

// setItem sets or appends one item of a list that the element holds.
func (x *run) setItem(e *state.Element, name string, index int, json []byte) {
	item := &state.Item{Name: name, Index: index, JSON: json}
	item.Own(e)
	x.writer.Record(state.ItemSet, item)
	x.wrote(e, name, false)
}

// propagate writes each variable to the nearest scope, from e outward, that
// holds its name, and otherwise to the process instance.
func (x *run) propagate(e *state.Element, variables state.Variables) {
	for _, pair := range variables {
		x.setLocal(holderOf(e, pair.Name), pair.Name, pair.JSON)
	}
}

func holderOf(e *state.Element, name string) *state.Element {
	if v := e.Visible(name); v != nil {
		return v.Element
	}
	return e.Instance
}

// write stores variables as locals of e or from e outward, if the instance has room for them.
func (x *run) write(e *state.Element, variables state.Variables, local bool) *state.Failure {
	if failure := x.affordRoom(e, variables, local); failure != nil {
		return failure
	}
	if local {
		x.setLocals(e, variables)
	} else {
		x.propagate(e, variables)
	}
	return nil
}

// affordRoom fails if the instance has no room for a write. It puts the phase off if the write is too much for the budget.
func (x *run) affordRoom(e *state.Element, variables state.Variables, local bool) *state.Failure {
	x.affordWriting(len(variables))
	x.affordConditions(e, variables, local)
	added, count := 0, len(variables)
	for _, pair := range variables {
		if v := e.Visible(pair.Name); v != nil && (!local || v.Element == e) {
			added, count = added+len(pair.JSON)-v.Size(), count-1
		} else {
			added += len(pair.JSON) + state.BulkOf(len(pair.Name))
		}
	}
	// A write that does not add is always let through, so that people can make room.
	if added <= 0 {
		return x.checkCount(count)
	}
	return x.checkRoomForNew(added, count)
}

// checkCount is for variables that are about to be created.
func (x *run) checkCount(added int) *state.Failure {
	if count, limit := x.state.VariableCount()+added, x.Limits.MaxVariables; added > 0 && limit > 0 && count > limit {
		return failed(bpmn.FailureConstraint, api.MessageSizeExceeded,
			"the instance would have %d variables, with the copies that calls and iterations hold, but the limit is %d (MaxVariables)", count, limit)
	}
	return nil
}

// needRoom is affordRoom for a command, which can be refused.
func (x *run) needRoom(e *state.Element, variables state.Variables, local bool) *Rejection {
	if failure := x.affordRoom(e, variables, local); failure != nil {
		return reject(api.InvalidArgument, "%s", failure.Message)
	}
	return nil
}

// checkRoomForNew is for bytes and variables that replace nothing, such as a copy.
func (x *run) checkRoomForNew(bytes, count int) *state.Failure {
	if size := x.state.VariableBytes() + bytes; size > x.Limits.MaxVariableBytes {
		return failed(bpmn.FailureConstraint, api.MessageSizeExceeded, "%s", x.tooLarge(size))
	}
	return x.checkCount(count)
}

// needRoomForNew is needRoom for the variables of scopes that a command creates.
func (x *run) needRoomForNew(added state.Variables) *Rejection {
	if failure := x.checkRoomForNew(added.Size(), len(added)); failure != nil && len(added) > 0 {
		return reject(api.InvalidArgument, "%s", failure.Message)
	}
	return nil
}

func (x *run) tooLarge(size int) string {
	return fmt.Sprintf("the instance's variables, with the copies that calls and iterations hold, would take %d bytes, "+
		"but the limit is %d (MaxVariableBytes)", size, x.Limits.MaxVariableBytes)
}

func (x *run) onSetVariables(c api.SetVariables) *Rejection {
	// An element that is being terminated takes them too: a canceling listener's incident may need them.
	e, rejection := x.enteredElement(c.Element)
	if rejection == nil {
		rejection = x.needRoom(e, c.Variables, c.Local)
	}
	if rejection != nil {
		return rejection
	}
	if AsksListeners(e) && !x.doomed(e) {
		return x.askListeners(c, e.Task)
	}
	x.correct(e, c.Variables, c.Local)
	return nil
}

// correct writes a person's variables. Where the element holds a result that it
// could not yet take over, they also correct that, or it would overwrite them.
func (x *run) correct(e *state.Element, variables state.Variables, local bool) {
	var rest state.Variables
	var corrected []int
	placeOf := make(map[string]int, len(e.Payload))
	for at, pair := range e.Payload {
		placeOf[pair.Name] = at
	}
	payload := slices.Clone(e.Payload)
	for _, pair := range variables {
		at, isHeld := placeOf[pair.Name]
		if !isHeld {
			rest = append(rest, pair)
			continue
		}
		payload[at], corrected = pair, append(corrected, at)
		if e.Local(pair.Name) != nil {
			rest = append(rest, pair)
		}
	}
	if len(corrected) > 0 {
		e.Payload = payload
		x.signPayload(e, corrected)
		x.touch(e)
	}
	for _, pair := range rest {
		holder := e
		if !local {
			holder = holderOf(e, pair.Name)
		}
		x.setMarked(holder, pair.Name, pair.JSON, x.writer.LastKey())
	}
}
