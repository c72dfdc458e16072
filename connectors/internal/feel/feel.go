// Package feel has the small steps between FEEL's values and Go's that all connectors take.
package feel

import (
	"fmt"
	"strings"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/expressions"
)

// Short names for the types of package expressions.
type (
	Value   = expressions.Value
	Context = expressions.Context
)

// Entry is a member of a context.
type Entry struct {
	Name  string
	Value Value
}

// Is makes an Entry.
func Is(name string, value Value) Entry { return Entry{name, value} }

// Object makes a context.
func Object(entries ...Entry) *Context {
	c := expressions.NewContext()
	for _, entry := range entries {
		c.Set(entry.Name, entry.Value)
	}
	return c
}

// Number converts a count or a key.
func Number[N ~int | ~int64](n N) Value { return expressions.Int(int64(n)) }

// At follows a path into contexts, and gives nil where that ends early.
func At(v Value, path ...string) Value {
	for _, name := range path {
		c, isContext := v.(*Context)
		if !isContext {
			return nil
		}
		v, _ = c.Get(name)
	}
	return v
}

// Text is a string or a temporal value as it reads, null as "", and anything else as JSON.
func Text(v Value) string {
	if text, isText := v.(string); isText || v == nil {
		return text
	}
	if text, isTemporal := expressions.TemporalText(v); isTemporal {
		return text
	}
	json, _ := expressions.ToJSON(v) // a function has no text
	return string(json)
}

// TextAt is the Text of what At finds.
func TextAt(v Value, path ...string) string { return Text(At(v, path...)) }

// Items gives the items of a list, nothing for null, and any other value by itself.
func Items(v Value) []Value {
	if items, isList := v.([]Value); isList || v == nil {
		return items
	}
	return []Value{v}
}

// Members gives a context itself, and an empty one for null. what names any other value in the error.
func Members(v Value, what string) (*Context, error) {
	if c, isContext := v.(*Context); isContext {
		return c, nil
	}
	if v == nil || v == "" {
		return Object(), nil
	}
	return nil, fmt.Errorf("%s must be a context, such as {name: value}", what)
}

// FromVariables decodes variables.
func FromVariables(variables engine.Variables) (*Context, error) {
	v, err := decode(variables.JSON())
	c, _ := v.(*Context)
	return c, err
}

// ToVariables encodes a context, or null. what is as for Members.
func ToVariables(v Value, what string) (variables engine.Variables, _ error) {
	c, err := Members(v, what)
	if err != nil {
		return nil, err
	}
	for name, value := range c.All() {
		json, err := expressions.ToJSON(value)
		if err != nil {
			return nil, fmt.Errorf("%s has a %q that no variable can hold: %w", what, name, err)
		}
		variables = append(variables, api.Pair{Name: name, JSON: json})
	}
	return variables, nil
}

// Reference is a document as a variable holds it.
func Reference(d api.Document) (Value, error) {
	variables, err := engine.VariablesOf(d)
	if err != nil {
		return nil, err
	}
	return FromVariables(variables)
}

// Env is for expressions that run outside an engine, under its limits.
func Env(limits engine.Limits, now time.Time, variables expressions.Variables) expressions.Env {
	return expressions.Env{Variables: variables, Now: now.UTC(), Limits: expressions.Limits{Steps: int64(limits.MaxExpressionSteps), Bytes: int64(limits.MaxExpressionBytes)}}
}

// WithResult has expressions see the fields of a result, and the result again as response.
func WithResult(env expressions.Env, result *Context, more ...Entry) expressions.Env {
	scope := result.Clone()
	for _, entry := range append(more, Is("response", result)) {
		scope.Set(entry.Name, entry.Value)
	}
	env.Variables = scope
	return env
}

// MapResult gives the variables that a diagram makes of a connector's result.
func MapResult(m bpmn.ResultMapping, result *Context, env expressions.Env) (engine.Variables, error) {
	mapped := Object()
	if m.Variable != "" {
		mapped.Set(m.Variable, result)
	}
	if m.Expression != nil {
		v, err := m.Expression.Evaluate(WithResult(env, result))
		if err != nil {
			return nil, fmt.Errorf("the resultExpression failed: %w", err)
		}
		members, err := Members(v, "the value of the resultExpression")
		if err != nil {
			return nil, err
		}
		for name, value := range members.All() {
			mapped.Set(name, value)
		}
	}
	return ToVariables(mapped, "the result")
}

// ParseBody gives the value of text that is JSON, null for none, and otherwise the text.
func ParseBody(text []byte) Value {
	if len(text) == 0 {
		return nil
	}
	if v, err := decode(text); err == nil {
		return v
	}
	return strings.ToValidUTF8(string(text), "\uFFFD")
}
