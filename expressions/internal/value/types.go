package value

import "slices"

// Kind is one of FEEL's built-in types, by its name in the language.
type Kind string

// The kinds. AnyKind holds every value.
const (
	AnyKind      Kind = "Any"
	NullKind     Kind = "null"
	BooleanKind  Kind = "boolean"
	NumberKind   Kind = "number"
	StringKind   Kind = "string"
	DateKind     Kind = "date"
	TimeKind     Kind = "time"
	DateTimeKind Kind = "date and time"
	DurationKind Kind = "days and time duration"
	MonthsKind   Kind = "years and months duration"
	ListKind     Kind = "list"
	ContextKind  Kind = "context"
	RangeKind    Kind = "range"
	FunctionKind Kind = "function"
)

// Kinds lists the kinds that a type may name, each before any that begins it.
var Kinds = []Kind{
	AnyKind, BooleanKind, NumberKind, StringKind, DateTimeKind, DateKind, TimeKind,
	DurationKind, MonthsKind, ListKind, ContextKind, RangeKind, FunctionKind,
}

// KindOf returns the kind of v, or AnyKind for a Go value that FEEL lacks.
func KindOf(v Value) Kind {
	switch v.(type) {
	case nil:
		return NullKind
	case bool:
		return BooleanKind
	case Number:
		return NumberKind
	case string:
		return StringKind
	case Date:
		return DateKind
	case Time:
		return TimeKind
	case DateTime:
		return DateTimeKind
	case Duration:
		return DurationKind
	case Months:
		return MonthsKind
	case []Value:
		return ListKind
	case *Context:
		return ContextKind
	case *Range:
		return RangeKind
	case *Function:
		return FunctionKind
	}
	return AnyKind
}

// Type is a kind with the types of its parts. A nil *Type is Any.
type Type struct {
	Kind    Kind
	Element *Type   // of a list or a range
	Fields  []Field // the entries that a context must have
	// Base and Allows are for the types of a decision model: a value must also
	// be of the base type, and be one that the model allows.
	Base   *Type
	Allows func(r *Run, v Value) bool
}

// Field is a named and typed entry or parameter.
type Field struct {
	Name string
	Type *Type
}

func fieldIndex(fields []Field, name string) int {
	return slices.IndexFunc(fields, func(f Field) bool { return f.Name == name })
}

// HasInstance is the operator "instance of", which ignores allowed values.
func (t *Type) HasInstance(r *Run, v Value) bool { return v != nil && t.holds(r, v, false) }

// Coerce converts v to the type as the standard does: as it is, or out of or
// into a list of one item. Null is of every type.
func (t *Type) Coerce(r *Run, v Value) (Value, bool) {
	if t.holds(r, v, true) {
		return v, true
	}
	if list, ok := v.([]Value); ok && len(list) == 1 && t.holds(r, list[0], true) {
		return list[0], true
	}
	if list := []Value{v}; t.holds(r, list, true) {
		return list, true
	}
	return nil, false
}

func (t *Type) holds(r *Run, v Value, constrained bool) bool {
	if t == nil || v == nil {
		return true
	}
	r.Step(1)
	r.Descend()
	defer r.Ascend()
	return (t.Kind == AnyKind || t.Kind == KindOf(v)) && t.Base.holds(r, v, constrained) &&
		t.holdsParts(r, v, constrained) && (!constrained || t.Allows == nil || t.Allows(r, v))
}

func (t *Type) holdsParts(r *Run, v Value, constrained bool) bool {
	switch v := v.(type) {
	case []Value:
		return t.Element == nil || !slices.ContainsFunc(v, func(item Value) bool {
			r.Step(1)
			return !t.Element.holds(r, item, constrained)
		})
	case *Range:
		return t.Element.holds(r, v.Start, constrained) && t.Element.holds(r, v.End, constrained)
	case *Context:
		r.Step(len(t.Fields))
		for _, field := range t.Fields {
			if entry, ok := v.Get(field.Name); !ok || !field.Type.holds(r, entry, constrained) {
				return false
			}
		}
	}
	return true
}
