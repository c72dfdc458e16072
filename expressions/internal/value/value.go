// Package value defines FEEL's values, the operators on them, their text and
// JSON forms, and the budget that bounds an evaluation.
//
// Nothing here changes a value that it is given: callers share and cache them.
package value

import (
	"github.com/belay-bpmn/belay/expressions/internal/decimal"
	"github.com/belay-bpmn/belay/expressions/internal/temporal"
)

// Value is nil, a bool, a string, a Number, a []Value, a *Context, one of the
// temporal types, a *Range or a *Function.
type Value = any

// Short names for the types that other packages define.
type (
	Number   = decimal.Number
	Date     = temporal.Date
	Time     = temporal.Time
	DateTime = temporal.DateTime
	Duration = temporal.Duration
	Months   = temporal.Months
)

// MaxNesting bounds the depth of an expression, of JSON and of a result.
const MaxNesting = 256

// Int returns n as a Number.
func Int[T ~int | ~int64](n T) Number { return decimal.Int(int64(n)) }

// OrNull turns the two results of an operation that can fail into a value.
func OrNull[T any](v T, ok bool) Value {
	if !ok {
		return nil
	}
	return v
}

// Function is a function literal with the scope it was made in, or a function
// of a decision model.
type Function struct {
	Parameters []Field
	// Body gets one argument for each parameter, already of its type.
	Body func(r *Run, arguments []Value) Value
}

// Call calls f with positional arguments or, if names is not nil, named ones.
// A named call may leave parameters out; they are null.
func (f *Function) Call(r *Run, names []string, arguments []Value) Value {
	r.Step(len(f.Parameters) * (1 + len(names)))
	if names == nil && len(arguments) != len(f.Parameters) {
		return r.Null("%s takes %d arguments, not %d", Show(f), len(f.Parameters), len(arguments))
	}
	ordered := make([]Value, len(f.Parameters))
	for i, argument := range arguments {
		if names != nil {
			name := names[i]
			if i = fieldIndex(f.Parameters, name); i < 0 {
				return r.Null("%s has no parameter %q", Show(f), name)
			}
		}
		var ok bool
		if ordered[i], ok = f.Parameters[i].Type.Coerce(r, argument); !ok {
			return r.Null("the parameter %q cannot be %s", f.Parameters[i].Name, About(argument))
		}
	}
	return f.Body(r, ordered)
}

// Range is an interval, such as [1..5), or a comparison, such as < 5.
type Range struct {
	Start, End                 Value
	StartIncluded, EndIncluded bool
	// Operator is set for a comparison, whose operand is both Start and End.
	Operator Comparison
}

// Contains returns whether v is in the range, or null if they do not compare.
func (g *Range) Contains(r *Run, v Value) Value {
	if g.Operator != "" {
		return g.Operator.Func()(r, v, g.Start)
	}
	fromStart, startOK := Compare(r, v, g.Start)
	fromEnd, endOK := Compare(r, v, g.End)
	if !startOK || !endOK {
		return incomparable(r, v, g)
	}
	return (fromStart > 0 || fromStart == 0 && g.StartIncluded) && (fromEnd < 0 || fromEnd == 0 && g.EndIncluded)
}
