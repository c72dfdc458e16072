package value

import (
	"cmp"
	"errors"
	"fmt"
	"time"
)

// Variables is where an expression finds the names that it does not bind itself.
type Variables interface {
	Lookup(name string) (Value, bool)
}

// Env is what one evaluation may see and spend.
type Env struct {
	Variables Variables // may be nil
	Now       time.Time // what now() and today() return
	Limits    Limits
	// Usage, if not nil, has added to it what the evaluation spends, even if it fails.
	Usage *Usage
	// Chance, if not nil, gives the values of uuid() and random number().
	Chance Chance
}

// Chance stands in for randomness, so that an evaluation can be repeated.
type Chance interface {
	UUID() string
	// Number is at least 0 and less than 1.
	Number() float64
}

// Usage is what evaluations have spent, in the units of Limits.
type Usage struct{ Steps, Bytes int64 }

// ErrSteps and ErrBytes say which of its Limits an evaluation has exceeded.
var (
	ErrSteps = errors.New("steps (MaxExpressionSteps)")
	ErrBytes = errors.New("bytes (MaxExpressionBytes)")

	errRecursion = errors.New("levels of recursion")
	errNesting   = errors.New("levels of nesting")
)

// Limits bounds one evaluation. A zero field means the default.
type Limits struct {
	// Steps bounds the work. A step is about one operator or one list item.
	Steps int64
	// Bytes bounds all the strings, lists and contexts made, and the result.
	Bytes int64
}

// The default limits: about a second's worth of steps, and 64 MiB.
const (
	DefaultSteps = 20_000_000
	DefaultBytes = 64 << 20
)

const (
	// maxDepth bounds recursion, whether through functions or through values.
	maxDepth = 5_000
	// bytesPerStep is how much text can be scanned or copied in one step.
	bytesPerStep = 32
	// ItemBytes and EntryBytes are the cost of a list's item and a context's entry.
	ItemBytes  = 16
	EntryBytes = 48
)

// Run is the state of one evaluation. It belongs to one goroutine.
//
// A failure, such as a spent budget, unwinds by panic to whoever called Start,
// who finds it in Err. A nil *Run has no limits and explains nothing.
type Run struct {
	Now    time.Time
	Chance Chance
	Err    error
	// Host is the evaluator's own state, for functions that are called back.
	Host any

	// Explaining makes Null keep, in Reason, the first cause of a null.
	Explaining bool
	Reason     string

	limits       Limits
	steps, bytes int64
	stored       int64 // the size of all results so far
	measured     uint  // the values in them
	depth        int
	growth       *growth
	remembered   map[any]any
}

// Start readies a new or a stopped Run for an evaluation.
func (r *Run) Start(env *Env) {
	r.Now, r.Chance = env.Now, env.Chance
	r.limits.Steps = cmp.Or(env.Limits.Steps, DefaultSteps)
	r.limits.Bytes = cmp.Or(env.Limits.Bytes, DefaultBytes)
}

// Stop ends an evaluation that has not failed, so that r can serve another.
func (r *Run) Stop() {
	r.steps, r.bytes, r.stored, r.measured = 0, 0, 0, 0
	r.Explaining, r.Reason, r.growth, r.remembered = false, "", nil, nil
}

// Report adds what the run has spent to usage, which may be nil. What a limit
// refused was not spent.
func (r *Run) Report(usage *Usage) {
	if usage != nil {
		usage.Steps += min(r.steps, r.limits.Steps)
		usage.Bytes += min(r.bytes, r.limits.Bytes)
	}
}

// Fail ends the evaluation with an error. It does not return.
func (r *Run) Fail(err error) {
	r.Err = err
	panic(err)
}

// Step pays for n steps of work.
func (r *Run) Step(n int) {
	if r == nil {
		return
	}
	r.steps += int64(n)
	if r.steps > r.limits.Steps && r.Err == nil { // reporting a failure is free
		r.exceed(r.limits.Steps, ErrSteps)
	}
}

// Scan pays for reading n bytes of text.
func (r *Run) Scan(n int) { r.Step(n / bytesPerStep) }

// Allocate pays for n bytes of new values, and for the time to fill them.
func (r *Run) Allocate(n int) {
	if r == nil {
		return
	}
	r.bytes += int64(n)
	if r.bytes > r.limits.Bytes {
		r.exceed(r.limits.Bytes, ErrBytes)
	}
	r.Scan(n)
}

// StepsLeft returns how much more work may be done.
func (r *Run) StepsLeft() int64 { return r.limits.Steps - r.steps }

// BytesLeft returns how much more may be allocated.
func (r *Run) BytesLeft() int64 { return r.limits.Bytes - r.bytes }

// Descend pays for one level of recursion, until Ascend.
func (r *Run) Descend() {
	if r == nil {
		return
	}
	r.depth++
	if r.depth > maxDepth {
		r.exceed(maxDepth, errRecursion)
	}
}

// Ascend undoes Descend.
func (r *Run) Ascend() {
	if r != nil {
		r.depth--
	}
}

func (r *Run) exceed(limit int64, unit error) {
	r.Fail(fmt.Errorf("the expression exceeds the limit of %d %w", limit, unit))
}

// Once returns what compute gave for the same key earlier in the run, or calls it.
func Once[K comparable, T any](r *Run, key K, compute func() T) T {
	const most = 64
	if known, ok := r.remembered[key]; ok {
		return known.(T)
	}
	if r.remembered == nil || len(r.remembered) == most {
		r.remembered = map[any]any{}
	}
	result := compute()
	r.remembered[key] = result
	return result
}

// Null returns null, and notes why if the run is explaining.
func (r *Run) Null(format string, arguments ...any) Value {
	if r != nil && r.Explaining && r.Reason == "" {
		r.Reason = fmt.Sprintf(format, arguments...)
	}
	return nil
}

// CheckResult fails if v could not be stored. Values share their parts, so one
// that was cheap to make can still be vast when it is written out.
func (r *Run) CheckResult(v Value) {
	// Without new values, v is a constant or a part of a variable.
	if r.bytes > 0 {
		r.stored = r.measure(v, r.stored, 0)
	}
}

// measure adds about the length of v's JSON to size.
func (r *Run) measure(v Value, size int64, depth int) int64 {
	const punctuation, valuesPerStep = 4, 8
	if kind := KindOf(v); depth >= MaxNesting && (kind == ListKind || kind == ContextKind || kind == RangeKind) {
		r.exceed(MaxNesting, errNesting)
	}
	size += punctuation
	if r.measured++; r.measured%valuesPerStep == 0 {
		r.Step(1)
	}
	switch v := v.(type) {
	case string:
		size += int64(len(v))
	case Number:
		size += int64(v.Width())
	case *Function:
		for _, parameter := range v.Parameters {
			size += int64(punctuation + len(parameter.Name))
		}
	case *Range:
		size = r.measure(v.End, r.measure(v.Start, size, depth+1), depth+1)
	case []Value:
		for _, item := range v {
			size = r.measure(item, size, depth+1)
		}
	case *Context:
		for key, entry := range v.All() {
			size = r.measure(entry, size+int64(len(key)), depth+1)
		}
	}
	if size > r.limits.Bytes {
		r.exceed(r.limits.Bytes, ErrBytes)
	}
	return size
}
