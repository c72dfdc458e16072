package scenario

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/sandbox"
)

// expectScope checks the variables of an instance, or an element's own.
func (f *fields) expectScope(scope selector) action {
	verify := f.expectedVariables()
	return func(r *run) error {
		key, err := r.scopeKey(scope)
		if err != nil {
			return err
		}
		variables, err := sandbox.Variables(r.ctx, r.engine, key)
		if err != nil {
			return err
		}
		return verify(variables)
	}
}

// scopeKey prefers an active element to one that has completed, and that to one that was terminated.
func (r *run) scopeKey(s selector) (engine.Key, error) {
	if !s.isGiven() {
		instance, err := r.instance(s.instance)
		return instance.Key, err
	}
	token, err := r.element(s)
	if err == nil {
		return token.Key, nil
	}
	for _, end := range []api.EntryType{api.ElementCompleted, api.ElementTerminated} {
		entry, found := r.latest(s, func(e engine.Entry) bool {
			return e.Type == end && s.isAt(e.ElementID) && s.where.matches(record{{"element", e.ElementID}, {"name", e.ElementName}, {"process", e.ProcessID}})
		})
		if found {
			return entry.Element, nil
		}
	}
	return 0, err
}

// expectedVariables reads the keys variables, present and absent.
func (f *fields) expectedVariables() func(engine.Variables) error {
	given, absent := f.get("variables"), list(f.get("absent"))
	want, present := f.variables(given), f.texts(f.get("present"))
	for _, name := range absent {
		f.text(name)
	}
	return func(got engine.Variables) error {
		for i, variable := range want {
			line, value := given.keys[i].line, got.Get(variable.Name)
			if value == nil {
				return errorAt(line, "expected %s to be %s, but there is no such variable in %.500s", variable.Name, variable.JSON, got.JSON())
			}
			if !sameJSON(variable.JSON, value) {
				return errorAt(line, "the variable %s differs\n  expected: %.2000s\n  found:    %.2000s", variable.Name, variable.JSON, value)
			}
		}
		for _, name := range present {
			if got.Get(name) == nil {
				return fmt.Errorf("expected a variable %s, but there is none in %.500s", name, got.JSON())
			}
		}
		for _, name := range absent {
			if value := got.Get(name.text); value != nil {
				return errorAt(name.line, "expected no variable %s, but it is %.500s", name.text, value)
			}
		}
		return nil
	}
}

// sameJSON ignores the order of members, and how a number is written.
func sameJSON(a, b []byte) bool {
	if bytes.Equal(a, b) {
		return true
	}
	x, errX := expressions.FromJSON(a)
	y, errY := expressions.FromJSON(b)
	return errX == nil && errY == nil && sameValue(x, y)
}

func sameValue(a, b expressions.Value) bool {
	switch a := a.(type) {
	case expressions.Number:
		b, ok := b.(expressions.Number)
		return ok && a.Cmp(b) == 0
	case []expressions.Value:
		b, ok := b.([]expressions.Value)
		return ok && slices.EqualFunc(a, b, sameValue)
	case *expressions.Context:
		b, ok := b.(*expressions.Context)
		return ok && a.Len() == b.Len() && !slices.ContainsFunc(a.Keys(), func(name string) bool {
			x, _ := a.Get(name)
			y, found := b.Get(name)
			return !found || !sameValue(x, y)
		})
	}
	return a == b
}
