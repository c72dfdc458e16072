package expressions

import (
	"github.com/belay-bpmn/belay/expressions/internal/temporal"
	"github.com/belay-bpmn/belay/expressions/internal/value"
)

type (
	// Value is nil, a bool, a string, a Number, a []Value, a *Context, or a
	// temporal value, a range or a function that an expression made.
	Value = value.Value

	// Number is an immutable decimal. Its zero value is 0.
	Number = value.Number

	// Context is a set of named values that remembers their order. It can
	// serve as the Variables of an Env.
	Context = value.Context
)

// Int returns n as a Number.
func Int(n int64) Number { return value.Int(n) }

// NewContext returns an empty context.
func NewContext() *Context { return &Context{} }

// FromJSON reads one JSON value. Numbers keep their digits, and objects their order.
func FromJSON(data []byte) (Value, error) { return value.FromJSON(nil, data) }

// Size returns about how many bytes of memory a value from FromJSON holds. It
// visits each part, so keep the answer.
func Size(v Value) int64 { return value.Size(v) }

// ToJSON writes a value compactly, as a variable holds it. A temporal value
// becomes a string that FEEL's conversion functions read back.
func ToJSON(v Value) ([]byte, error) { return value.ToVariable(v) }

// Describe names a value in a few words, for a message: `null`,
// `the number 42`, `the string "a"`, `a list of 3 items`.
func Describe(v Value) string { return value.Describe(v) }

// Format writes a value in FEEL's literal notation.
func Format(v Value) string { return value.Format(v) }

// TemporalText returns the ISO 8601 text of a date, a time, a date and time or
// a duration. A named zone is written as in "2020-04-06T08:00:00+02:00[Europe/Berlin]".
func TemporalText(v Value) (string, bool) {
	t, ok := v.(temporal.Value)
	if !ok {
		return "", false
	}
	return t.ISO(), true
}

// DurationText writes a number of milliseconds as an ISO 8601 duration, such as P2D.
func DurationText(millis int64) string { return temporal.Millis(millis).ISO() }
