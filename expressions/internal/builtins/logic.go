package builtins

import (
	"fmt"

	"github.com/belay-bpmn/belay/expressions/internal/temporal"
	"github.com/belay-bpmn/belay/expressions/internal/value"
)

func init() {
	define1("not(negand)", func(_ *Run, b bool) Value { return !b })
	define1("is defined(value)", func(_ *Run, v Value) Value { return v != nil }).paysItself()
	define2("get or else(value, default)", getOrElse).paysItself()
	define3("assert(value, condition, cause?)", assert).paysItself()
	define2("is(value1, value2?)", is).paysItself()
	// The other arguments describe the value to an AI agent, at deployment.
	define("fromAi(value, description?, type?, schema?, options?)", func(_ *Run, arguments []Value) (Value, bool) {
		return arguments[0], true
	}).paysItself()

	defineOverList("all|and", func(_ *Run, list []Value) Value { return fold(list, true, value.And) })
	defineOverList("any|or", func(_ *Run, list []Value) Value { return fold(list, false, value.Or) })
}

func getOrElse(_ *Run, v, fallback Value) Value {
	if v == nil {
		return fallback
	}
	return v
}

func assert(r *Run, v, condition, cause Value) Value {
	switch {
	case condition == true:
	case cause == nil:
		r.Fail(fmt.Errorf("an assertion failed for %s: the condition is not fulfilled", value.Describe(v)))
	default:
		r.Fail(fmt.Errorf("an assertion failed: %.1000s", value.Text(r, cause)))
	}
	return v
}

// is is stricter than "=": temporal values must also agree in their zones.
func is(r *Run, a, b Value) Value {
	if _, ok := a.(temporal.Value); ok && value.Text(r, a) != value.Text(r, b) {
		return false
	}
	return value.Same(r, a, b)
}

func fold(list []Value, result Value, combine func(a, b Value) Value) Value {
	for _, item := range list {
		result = combine(result, item)
	}
	return result
}
