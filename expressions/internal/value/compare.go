package value

import (
	"cmp"
	"hash/maphash"
	"strings"

	"github.com/belay-bpmn/belay/expressions/internal/temporal"
)

// Comparison is one of = != < <= > >=.
type Comparison string

// Func returns the comparison as a function. Its result is true, false or,
// for values that do not compare, null.
func (c Comparison) Func() Operator {
	switch c {
	case "=":
		return equal
	case "!=":
		return func(r *Run, a, b Value) Value { return Not(equal(r, a, b)) }
	case "<":
		return func(r *Run, a, b Value) Value { return ordered(r, a, b, -1, -1) }
	case "<=":
		return func(r *Run, a, b Value) Value { return ordered(r, a, b, -1, 0) }
	case ">":
		return func(r *Run, a, b Value) Value { return ordered(r, a, b, 1, 1) }
	}
	return func(r *Run, a, b Value) Value { return ordered(r, a, b, 0, 1) }
}

func equal(r *Run, a, b Value) Value {
	// Most filters look for a string.
	if a, ok := a.(string); ok {
		if b, ok := b.(string); ok {
			r.Scan(min(len(a), len(b)))
			return a == b
		}
	}
	if same, ok := Equal(r, a, b); ok {
		return same
	}
	return incomparable(r, a, b)
}

// ordered returns whether Compare gives one of two results.
func ordered(r *Run, a, b Value, one, other int) Value {
	if order, ok := Compare(r, a, b); ok {
		return order == one || order == other
	}
	return incomparable(r, a, b)
}

func incomparable(r *Run, a, b Value) Value {
	return r.Null("cannot compare %s with %s", About(a), About(b))
}

// Compare orders two values of one type, if that type has an order.
func Compare(r *Run, a, b Value) (order int, ok bool) {
	switch a := a.(type) {
	case Number:
		if b, ok := b.(Number); ok {
			r.Step(numberCost(a, b))
			return a.Cmp(b), true
		}
	case string:
		if b, ok := b.(string); ok {
			r.Scan(min(len(a), len(b)))
			return strings.Compare(a, b), true
		}
	case Date:
		b, ok := b.(Date)
		return a.Cmp(b), ok
	case Time:
		if b, ok := b.(Time); ok {
			return signOf(a.Sub(b))
		}
	case DateTime:
		if b, ok := b.(DateTime); ok {
			return signOf(a.Sub(b))
		}
	case Duration:
		b, ok := b.(Duration)
		return a.Cmp(b), ok
	case Months:
		b, ok := b.(Months)
		return cmp.Compare(a, b), ok
	}
	return 0, false
}

func signOf(d Duration, ok bool) (int, bool) { return d.Cmp(Duration{}), ok }

// Equal compares two values of one type. Null compares with everything.
func Equal(r *Run, a, b Value) (same, ok bool) {
	if a == nil || b == nil {
		return a == nil && b == nil, true
	}
	switch a := a.(type) {
	case bool:
		b, ok := b.(bool)
		return a == b, ok
	case []Value:
		b, ok := b.([]Value)
		return ok && sameLists(r, a, b), ok
	case *Context:
		b, ok := b.(*Context)
		return ok && sameContexts(r, a, b), ok
	case *Range:
		b, ok := b.(*Range)
		return ok && a.Operator == b.Operator && a.StartIncluded == b.StartIncluded && a.EndIncluded == b.EndIncluded &&
			sameLists(r, []Value{a.Start, a.End}, []Value{b.Start, b.End}), ok
	case *Function:
		b, ok := b.(*Function)
		return a == b, ok
	case Time:
		// In Camunda 10:00+01:00 is not 11:00+02:00.
		if b, ok := b.(Time); ok && a.Zone().Exists() && b.Zone().Exists() && a.Offset() != b.Offset() {
			return false, true
		}
	}
	order, ok := Compare(r, a, b)
	return order == 0, ok
}

// Same is Equal for items of a list, where different types are just different.
func Same(r *Run, a, b Value) bool {
	r.Step(1)
	same, ok := Equal(r, a, b)
	return same && ok
}

func sameLists(r *Run, a, b []Value) bool {
	r.Descend()
	defer r.Ascend()
	same := len(a) == len(b)
	for i := 0; same && i < len(a); i++ {
		same = Same(r, a[i], b[i])
	}
	return same
}

func sameContexts(r *Run, a, b *Context) bool {
	r.Descend()
	defer r.Ascend()
	if a.Len() != b.Len() {
		return false
	}
	for key, entry := range a.All() {
		r.Scan(len(key))
		if other, ok := b.Get(key); !ok || !Same(r, entry, other) {
			return false
		}
	}
	return true
}

var hashSeed = maphash.MakeSeed()

// Hash returns one number for all values that are the Same.
func Hash(r *Run, v Value) (sum uint64) {
	r.Step(1)
	r.Descend()
	defer r.Ascend()
	switch v := v.(type) {
	case bool, *Function:
		return maphash.Comparable(hashSeed, v)
	case string:
		r.Scan(len(v))
		return maphash.String(hashSeed, v)
	case Number:
		if v.Width() == 0 {
			return maphash.Comparable(hashSeed, v.Bare())
		}
		return Hash(r, v.String())
	case DateTime:
		return Hash(r, v.In(temporal.UTC).ISO())
	case temporal.Value:
		return Hash(r, v.ISO())
	case *Range:
		return Hash(r, []Value{v.Start, v.End})
	case []Value:
		for _, item := range v {
			sum = maphash.Comparable(hashSeed, [2]uint64{sum, Hash(r, item)})
		}
	case *Context:
		// A sum, because the order of entries does not matter.
		for key, entry := range v.All() {
			sum += maphash.Comparable(hashSeed, [2]uint64{Hash(r, key), Hash(r, entry)})
		}
	}
	return sum
}

// And is conjunction in three-valued logic: anything but a boolean is unknown.
func And(a, b Value) Value { return decide(a, b, false) }

// Or is disjunction in three-valued logic.
func Or(a, b Value) Value { return decide(a, b, true) }

// decide returns decisive if either operand is that, else what both are, else null.
func decide(a, b Value, decisive bool) Value {
	first, firstKnown := a.(bool)
	second, secondKnown := b.(bool)
	switch {
	case firstKnown && first == decisive || secondKnown && second == decisive:
		return decisive
	case firstKnown && secondKnown:
		return !decisive
	}
	return nil
}

// Not is negation in three-valued logic.
func Not(v Value) Value {
	b, ok := v.(bool)
	return OrNull(!b, ok)
}
