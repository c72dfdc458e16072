package interpreter

import (
	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/state"
)

// The types here are the views of variables that expressions are evaluated with.

// visible shows FEEL an element's variables and, unless one of them has that
// name, what Camunda offers under the name camunda.
type visible struct{ element *state.Element }

func withInstance(variables expressions.Variables) expressions.Variables {
	if e, isElement := variables.(*state.Element); isElement {
		return visible{e}
	}
	return variables
}

func (v visible) Lookup(name string) (expressions.Value, bool) {
	value, ok := v.element.Lookup(name)
	if ok || name != "camunda" {
		return value, ok
	}
	instance, camunda := expressions.NewContext(), expressions.NewContext()
	instance.Set("key", expressions.Int(int64(v.element.Instance.Key)))
	instance.Set("businessId", orNull(v.element.Instance.Process.BusinessID))
	camunda.Set("processInstance", instance)
	return camunda, true
}

func orNull(text string) expressions.Value {
	if text == "" {
		return nil
	}
	return text
}

// overlay shows FEEL some values in front of an element's variables.
type overlay struct {
	front *expressions.Context
	back  *state.Element
}

func over(back *state.Element) overlay { return overlay{expressions.NewContext(), back} }

func (o overlay) Lookup(name string) (expressions.Value, bool) {
	if value, ok := o.front.Get(name); ok {
		return value, true
	}
	return visible{o.back}.Lookup(name)
}

// pending shows FEEL variables that have not been written, in front of an element's.
type pending struct {
	front state.Variables
	back  *state.Element
}

func (p pending) Lookup(name string) (expressions.Value, bool) {
	if json := p.front.Get(name); json != nil {
		value, err := expressions.FromJSON(json)
		return value, err == nil
	}
	return visible{p.back}.Lookup(name)
}
