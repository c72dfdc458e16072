package rehearse

import (
	"bytes"
	"iter"
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/state"
)

// The variables that a command brought are in no record of their own. They are either
// still the payload of an element when the command ends, or that element has written them.

// next is the first entity of a type in the records from a position, or nil.
func next[T state.Entity](r *reading, from int) (none T) {
	for _, record := range r.records[from:] {
		if entity, ok := record.Entity.(T); ok {
			return entity
		}
	}
	return none
}

// elements yields the records of elements from a position.
func (r *reading) elements(from int) iter.Seq2[int, *state.Element] {
	return func(yield func(int, *state.Element) bool) {
		for i := from; i < len(r.records); i++ {
			if e, ok := r.records[i].Entity.(*state.Element); ok && !yield(i, e) {
				return
			}
		}
	}
}

// after is the last record of an element, or nil.
func (r *reading) after(key api.Key) (last *state.Element) {
	for _, e := range r.elements(0) {
		if e.Key == key {
			last = e
		}
	}
	return last
}

// variablesAt lists the variables that are written one after another from a position.
func (r *reading) variablesAt(from int) (written []*state.Variable) {
	for _, record := range r.records[from:] {
		v, ok := record.Entity.(*state.Variable)
		if !ok {
			break
		}
		written = append(written, v)
	}
	return written
}

// pairs takes the first value of each name, since a later one comes from a mapping.
func pairs(written []*state.Variable) (variables api.Variables) {
	seen := make(map[string]bool, len(written))
	for _, v := range written {
		if !v.Hidden && !seen[v.Name] {
			variables, seen[v.Name] = append(variables, api.Pair{Name: v.Name, JSON: v.JSON()}), true
		}
	}
	return variables
}

func merged(variables, more api.Variables) api.Variables {
	for _, pair := range more {
		if variables.Get(pair.Name) == nil {
			variables = append(variables, pair)
		}
	}
	return variables
}

// result is what an element was given as the result of its work.
func (r *reading) result(from int, key api.Key, node *bpmn.Node) api.Variables {
	var written []*state.Variable
	// The output mappings of a multi-instance activity are those of its iterations, and a path of an ad-hoc subprocess has none.
	before := r.state.Element(key)
	isMapped := len(node.Outputs) > 0 && (before == nil || before.Role != state.Body && before.Role != state.AdHocFlow)
	for _, record := range r.records[from:] {
		if v, ok := record.Entity.(*state.Variable); ok && (v.ElementKey == key || !isMapped && v.ElementKey < key) {
			written = append(written, v)
		}
		switch owner := endsStep(record); {
		case owner == key:
			if after := r.after(key); after != nil && len(after.Payload) > 0 {
				return after.Payload
			}
			return pairs(written)
		case owner != 0:
			written = nil
		}
	}
	if after := r.after(key); after != nil && len(after.Payload) > 0 {
		return after.Payload
	}
	return pairs(written)
}

// endsStep gives the element whose step a record ends, if it is one that can follow the writing of a result.
func endsStep(record state.Record) api.Key {
	switch entity := record.Entity.(type) {
	case *state.Element:
		if record.Intent == state.ElementCompleted {
			return entity.Key
		}
	case *state.Job:
		if record.Intent == state.JobCreated {
			return entity.ElementKey
		}
	case *state.Note:
		if entity.Actor == "" {
			return entity.ElementKey
		}
	}
	return 0
}

// brought is the payload of an event that host listened for.
func (r *reading) brought(from int, host *state.Element, eventID string) api.Variables {
	if host.ID == eventID {
		return r.result(from, host.Key, host.Node)
	}
	if after := r.after(host.Key); host.Node.Kind == bpmn.EventBasedGateway && after != nil && len(after.Payload) > 0 {
		return after.Payload
	}
	return r.carried(from, host.Node.Process.Nodes[eventID])
}

// carried is the payload of an event that gets an element of its own. Until a start event has one, its scope holds the payload.
func (r *reading) carried(from int, event *bpmn.Node) api.Variables {
	var held api.Variables
	for i, e := range r.elements(from) {
		switch {
		case event == nil || r.byKey[e.Key] != nil:
		case e.ID == event.ID && len(e.Payload) > 0:
			return e.Payload
		case e.ID == event.ID:
			return r.result(i, e.Key, event)
		case event.Kind == bpmn.StartEvent && e.ID == event.Parent.ID && len(e.Payload) > 0:
			held = e.Payload
		}
	}
	return held
}

// caught gives the code and the variables of the first error that is caught from a position on. An uncaught one leaves no variables.
func (r *reading) caught(from int) (code string, _ api.Variables) {
	note := next[*state.Note](r, from)
	if note == nil || note.Action != api.ActionCatch {
		return "", nil
	}
	for i, e := range r.elements(from) {
		if r.byKey[e.Key] != nil {
			continue
		}
		if e.ID == note.Target {
			return note.Failure.Code, pairs(slices.DeleteFunc(r.variablesAt(i+1), func(v *state.Variable) bool { return v.Name == "caughtError" || v.ElementKey != e.Key }))
		}
		if definition, err := r.world.Definition(e.Definition); err == nil {
			return note.Failure.Code, r.carried(i, definition.Process.Nodes[note.Target])
		}
	}
	return note.Failure.Code, nil
}

// corrections lists what has changed in a result that an element could not take over before.
func (r *reading) corrections(from int, e *state.Element) api.Variables {
	if len(e.Payload) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(r.result(from, e.Key, e.Node)), func(pair api.Pair) bool {
		old := e.Payload.Get(pair.Name)
		return old == nil || bytes.Equal(old, pair.JSON)
	})
}
