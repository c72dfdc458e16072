package interpreter

import (
	"bytes"
	"cmp"
	"strconv"

	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/state"
)

// inputItems names the hidden variable in which a body freezes its input
// collection. No user's variable can have an empty name.
const inputItems = ""

const loopCounter = "loopCounter"

func (x *run) startLoop(body *state.Element) *state.Failure {
	loop := body.Node.Loop
	if loop.InputCollection == nil {
		return x.startStandardLoop(body)
	}
	items, failure := convert(x, body, loop.InputCollection, "the input collection", func(value expressions.Value) ([]expressions.Value, error) {
		if items, ok := value.([]expressions.Value); ok {
			return items, nil
		}
		return nil, expected("a list", value)
	})
	if failure != nil {
		return failure
	}
	if len(items) > x.Limits.MaxItems {
		return badValue("the input collection %s has %d items, but the limit is %d (MaxItems)", shown(loop.InputCollection), len(items), x.Limits.MaxItems)
	}
	var locals state.Variables
	if loop.InputElement != "" {
		json, failure := toJSON(items, "the input collection")
		if failure != nil {
			return failure
		}
		locals = append(locals, state.Pair{Name: inputItems, JSON: json})
	}
	if loop.OutputCollection != "" {
		nulls := bytes.TrimSuffix(bytes.Repeat([]byte("null,"), len(items)), []byte(","))
		locals = append(locals, state.Pair{Name: loop.OutputCollection, JSON: append(append([]byte("["), nulls...), ']')})
	}
	if failure := x.write(body, locals, true); failure != nil {
		return failure
	}
	body.Total, body.Fulfilled = len(items), len(items) == 0
	return nil
}

func (x *run) startStandardLoop(body *state.Element) *state.Failure {
	loop := body.Node.Loop
	if !loop.TestBefore || loop.While == nil {
		return nil
	}
	variables := over(body)
	variables.front.Set(loopCounter, expressions.Int(0))
	again, failure := x.boolean(variables, loop.While, "the loop condition")
	body.Fulfilled = failure == nil && !again
	return failure
}

// laterWave is few iterations, since those that a Tick starts and does not finish are recorded and indexed twice.
const laterWave = 32

// advanceLoop starts the iterations that are due, or ends the body.
func (x *run) advanceLoop(body *state.Element) {
	loop := body.Node.Loop
	left := body.Total - body.Created
	if loop.InputCollection == nil && (loop.Maximum == 0 || body.Created < loop.Maximum) {
		left = 1
	}
	switch {
	case body.Fulfilled:
		x.finishWork(body, nil)
	case left <= 0 && body.ChildCount() == 0:
		// One failed item does not stop the path; all of them do.
		body.Failed = body.Done == 0
		x.endScope(body)
	case left <= 0:
	case loop.Sequential:
		if body.ChildCount() == 0 {
			x.startIteration(body)
		}
	default:
		wave := childrenPerStep
		if body.Created > 0 {
			wave = laterWave
		}
		for range min(left, wave) {
			x.startIteration(body)
			if body.Incident != nil {
				return
			}
		}
		if left > wave {
			x.schedule(body)
		}
	}
}

// startIteration gives the body an incident instead if the instance is full, so
// that there is one incident and not one for each item that is left.
func (x *run) startIteration(body *state.Element) {
	loop := body.Node.Loop
	var item []byte
	if loop.InputElement != "" {
		items, _ := body.Local(inputItems).Items()
		item = items[body.Created]
	}
	if failure := cmp.Or(x.checkEntities(1), x.checkRoomForNew(len(item), 1)); failure != nil {
		x.failWithIncident(body, failure)
		return
	}
	body.Created++
	e := x.newElement(body, body.Node)
	e.Role, e.Index = state.Iteration, body.Created
	x.enter(e)
	if item != nil {
		x.setLocal(e, loop.InputElement, item)
	}
	x.setLocal(e, loopCounter, strconv.AppendInt(nil, int64(e.Index), 10))
	x.reserveOutput(e, loop.OutputElement)
}

// iterationEnded lets a body go on. A standard loop fails with its pass, which
// has not reached the loop's condition and might fail again for ever.
func (x *run) iterationEnded(body, iteration *state.Element) {
	if iteration.Failed && body.Node.Loop.InputCollection == nil {
		body.Failed = true
		x.terminate(body)
	}
	if body.Turn != 0 && !body.Fulfilled {
		// It has more items to start. If each answer did a command's share of that, one commit would hold them all.
		x.touch(body)
		return
	}
	x.schedule(body)
}

// reserveOutput makes the variable that an output element reads a local, so
// that results of parallel work do not overwrite each other.
func (x *run) reserveOutput(e *state.Element, output *expressions.Expression) {
	if output == nil {
		return
	}
	if name, ok := output.RootName(); ok && e.Local(name) == nil {
		x.setLocal(e, name, jsonNull)
	}
}

// finishIteration stores an iteration's output and decides whether the loop goes on.
func (x *run) finishIteration(e *state.Element) *state.Failure {
	body, loop := e.Scope, e.Node.Loop
	if loop.OutputCollection != "" {
		if failure := x.collect(e, loop.OutputElement, loop.OutputCollection, e.Index-1); failure != nil {
			return failure
		}
	}
	fulfilled, failure := x.loopIsOver(e)
	if failure != nil {
		return failure
	}
	body.Worked = body.Worked || !e.Skipped
	body.Done++
	x.touch(body)
	if fulfilled {
		x.finishWork(body, nil)
	}
	return nil
}

func (x *run) loopIsOver(e *state.Element) (bool, *state.Failure) {
	body, loop := e.Scope, e.Node.Loop
	switch {
	case loop.While != nil:
		// The body's view, since the pass's own locals would hide what it has written.
		variables := over(body)
		variables.front.Set(loopCounter, expressions.Int(int64(e.Index)))
		again, failure := x.boolean(variables, loop.While, "the loop condition")
		return !again, failure
	case loop.CompletionCondition != nil:
		variables := over(e)
		active, done := body.ChildCount()-1, body.Done+1
		variables.front.Set("numberOfInstances", expressions.Int(int64(body.Created)))
		variables.front.Set("numberOfActiveInstances", expressions.Int(int64(active)))
		variables.front.Set("numberOfCompletedInstances", expressions.Int(int64(done)))
		variables.front.Set("numberOfTerminatedInstances", expressions.Int(int64(body.Created-active-done)))
		return x.boolean(variables, loop.CompletionCondition, "the completion condition")
	}
	return false, nil
}

// atEnd is the index by which collect appends.
const atEnd = -1

// collect stores an element's output in a list that its scope holds.
func (x *run) collect(e *state.Element, output *expressions.Expression, collection string, index int) *state.Failure {
	value, failure := x.evaluate(e, output, "the output element")
	if failure != nil {
		return failure
	}
	json, failure := toJSON(value, collection)
	if failure != nil {
		return failure
	}
	if failure := x.checkRoomForNew(len(json), 0); failure != nil {
		return failure
	}
	v := e.Scope.Local(collection)
	if v == nil {
		return badValue("expected the output collection %q to be a local variable of %q, but found none", collection, e.ID)
	}
	items, isList := v.Items()
	if !isList || index >= len(items) {
		return badValue("expected the output collection %q to be a list of at least %d items, but found %s",
			collection, index+1, expressions.Describe(v.Value()))
	}
	if index == atEnd {
		index = len(items)
	}
	x.setItem(e.Scope, collection, index, json)
	return nil
}

// outputCollection names the local list that the element passes outward at its end, if any.
func outputCollection(e *state.Element) string {
	switch {
	case e.Role == state.Body:
		return e.Node.Loop.OutputCollection
	case ownsSettings(e) && e.Node.AdHoc != nil:
		return e.Node.AdHoc.OutputCollection
	}
	return ""
}
