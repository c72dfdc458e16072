// Package builtins holds FEEL's built-in functions, one file for each family.
package builtins

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/belay-bpmn/belay/expressions/internal/value"
)

// Short names for what every function here uses.
type (
	Value   = value.Value
	Number  = value.Number
	Context = value.Context
	Run     = value.Run
)

// Builtin is a function with all of its signatures.
type Builtin struct {
	name       string
	signatures []*signature
}

// signature is one way to call a built-in. Its Go parameter types are its FEEL types.
type signature struct {
	parameters []string
	// apply reports false if an argument is of the wrong type.
	apply func(r *Run, arguments []Value) (Value, bool)

	variadic   bool   // surplus arguments are gathered into the last, a list
	optional   int    // so many final parameters are null when left out
	selfPaying bool   // it pays for its own work, instead of for the sizes of its arguments and result
	complaint  string // what a null result means
}

var registry = map[string]*Builtin{}

// Lookup returns the built-in function of that name, or nil.
func Lookup(name string) *Builtin { return registry[name] }

// Nearest returns the built-in function that name may be a misspelling of, or "".
func Nearest(name string) (nearest string) {
	least := min(3, 1+len(name)/4) // one more than the most letters that may differ
	for known := range registry {
		if max(len(name)-len(known), len(known)-len(name)) > least {
			continue
		}
		if d := levenshtein.ComputeDistance(strings.ToLower(name), known); d < least || d == least && known < nearest {
			nearest, least = known, d
		}
	}
	return nearest
}

// define registers a header such as "contains(string, match)". Alternative
// names stand before the parenthesis with "|" between them.
func define(header string, apply func(*Run, []Value) (Value, bool)) *signature {
	names, parameters, _ := strings.Cut(strings.TrimSuffix(header, ")"), "(")
	s := &signature{apply: apply, complaint: "has no result"}
	parameters, s.variadic = strings.CutSuffix(parameters, "...")
	if parameters != "" {
		s.optional = strings.Count(parameters, "?")
		s.parameters = strings.Split(strings.ReplaceAll(parameters, "?", ""), ", ")
	}
	for name := range strings.SplitSeq(names, "|") {
		if registry[name] == nil {
			registry[name] = &Builtin{name: name}
		}
		registry[name].signatures = append(registry[name].signatures, s)
	}
	return s
}

func (s *signature) paysItself() *signature {
	s.selfPaying = true
	return s
}

func (s *signature) orElse(complaint string) *signature {
	s.complaint = complaint
	return s
}

// as converts an argument. Only the parameter type Value takes null.
func as[T any](v Value) (T, bool) {
	typed, ok := v.(T)
	return typed, ok || v == nil && any(typed) == nil
}

func define0(header string, f func(*Run) Value) *signature {
	return define(header, func(r *Run, _ []Value) (Value, bool) { return f(r), true })
}

func define1[A any](header string, f func(*Run, A) Value) *signature {
	return define(header, func(r *Run, arguments []Value) (Value, bool) {
		if a, ok := as[A](arguments[0]); ok {
			return f(r, a), true
		}
		return nil, false
	})
}

func define2[A, B any](header string, f func(*Run, A, B) Value) *signature {
	return define(header, func(r *Run, arguments []Value) (Value, bool) {
		a, okA := as[A](arguments[0])
		if b, okB := as[B](arguments[1]); okA && okB {
			return f(r, a, b), true
		}
		return nil, false
	})
}

func define3[A, B, C any](header string, f func(*Run, A, B, C) Value) *signature {
	return define(header, func(r *Run, arguments []Value) (Value, bool) {
		a, okA := as[A](arguments[0])
		b, okB := as[B](arguments[1])
		if c, okC := as[C](arguments[2]); okA && okB && okC {
			return f(r, a, b, c), true
		}
		return nil, false
	})
}

func define4[A, B, C, D any](header string, f func(*Run, A, B, C, D) Value) *signature {
	return define(header, func(r *Run, arguments []Value) (Value, bool) {
		a, okA := as[A](arguments[0])
		b, okB := as[B](arguments[1])
		c, okC := as[C](arguments[2])
		if d, okD := as[D](arguments[3]); okA && okB && okC && okD {
			return f(r, a, b, c, d), true
		}
		return nil, false
	})
}

// Call calls the first signature that takes the arguments, which are named if
// names is not nil. It may keep the slice of arguments.
func (b *Builtin) Call(r *Run, names []string, arguments []Value) Value {
	const callSteps = 3
	r.Step(callSteps + len(arguments)/4)
	for _, s := range b.signatures {
		ordered, ok := s.order(names, arguments)
		if !ok {
			continue
		}
		s.payToRead(r, ordered)
		if result, ok := s.apply(r, ordered); ok {
			if !s.selfPaying {
				r.Allocate(size(result))
			}
			if result == nil && r.Explaining {
				return r.Null("%s %s", b.written(names, arguments), s.complaint)
			}
			return result
		}
	}
	if !r.Explaining {
		return nil
	}
	return r.Null("%s has arguments of the wrong type or number for %s", b.written(names, arguments), b.Headers())
}

// Takes reports whether any signature has room for so many arguments, of these names.
func (b *Builtin) Takes(names []string, count int) bool {
	return slices.ContainsFunc(b.signatures, func(s *signature) bool {
		_, ok := s.order(names, make([]Value, count))
		return ok
	})
}

// order arranges the arguments as the signature's parameters, if they fit.
func (s *signature) order(names []string, arguments []Value) ([]Value, bool) {
	count := len(s.parameters)
	switch {
	case names == nil && s.variadic && len(arguments) >= max(count-1, 1):
		return append(arguments[:count-1:count-1], gather(arguments[count-1:], count == 1)), true
	case len(arguments) < count-s.optional:
		return nil, false
	case names == nil && len(arguments) == count:
		return arguments, true
	case len(arguments) > count:
		return nil, false
	}
	ordered := make([]Value, count)
	for i, argument := range arguments {
		if names != nil {
			if i = slices.Index(s.parameters, names[i]); i < 0 {
				return nil, false
			}
		}
		ordered[i] = argument
	}
	return ordered, true
}

// gather makes one list of the surplus arguments. As in Camunda, a list that is a
// function's only argument stands for its items.
func gather(surplus []Value, areAll bool) Value {
	if areAll && len(surplus) == 1 && value.KindOf(surplus[0]) == value.ListKind {
		return surplus[0]
	}
	return surplus
}

// payToRead charges a function as linear in its arguments, before it starts.
func (s *signature) payToRead(r *Run, arguments []Value) {
	if s.selfPaying {
		return
	}
	for _, argument := range arguments {
		r.Step(size(argument) / value.ItemBytes)
	}
}

// size is the bytes that v takes, apart from the values within it.
func size(v Value) int {
	switch v := v.(type) {
	case string:
		return len(v)
	case Number:
		return v.Width()
	case []Value:
		return len(v) * value.ItemBytes
	case *Context:
		return v.Len() * value.EntryBytes
	}
	return 0
}

// written spells a call out for a message.
func (b *Builtin) written(names []string, arguments []Value) string {
	const shown = 5
	var texts []string
	for i, argument := range arguments[:min(len(arguments), shown)] {
		texts = append(texts, value.Brief(argument))
		if names != nil {
			texts[i] = value.Shorten(names[i]) + ": " + texts[i]
		}
	}
	if len(arguments) > shown {
		texts = append(texts, "…")
	}
	return b.name + "(" + strings.Join(texts, ", ") + ")"
}

// Headers lists the ways to call the function, for a message.
func (b *Builtin) Headers() string {
	var headers []string
	for _, s := range b.signatures {
		if header := b.name + "(" + strings.Join(s.parameters, ", ") + ")"; !slices.Contains(headers, header) {
			headers = append(headers, header)
		}
	}
	return strings.Join(headers, " or ")
}

// listOf converts a list whose items are all of one type.
func listOf[T any](list []Value) ([]T, bool) {
	typed := make([]T, len(list))
	for i, item := range list {
		var ok bool
		if typed[i], ok = item.(T); !ok {
			return nil, false
		}
	}
	return typed, true
}

// whole drops a number's fraction, if the rest is of a size that a count can be.
func whole(n Number) (int, bool) {
	i, ok := n.Truncate().Int64()
	return int(i), ok && int64(int32(i)) == i
}

// optionalText reads a string parameter for which null means "".
func optionalText(v Value) (string, bool) {
	text, ok := v.(string)
	return text, ok || v == nil
}
