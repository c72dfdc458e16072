package value

import (
	"github.com/belay-bpmn/belay/expressions/internal/temporal"
)

// Operator is a comparison, or Add, Subtract, Multiply, Divide or Power.
type Operator func(r *Run, a, b Value) Value

// The steps that the decimal library takes for an operation, beyond numberCost.
const (
	divisionSteps = 15
	powerSteps    = 200
)

// numberCost is the steps that an operation on wide numbers takes.
func numberCost(a, b Number) int { return (a.Width() + b.Width()) / 4 }

// Add returns a + b.
func Add(r *Run, a, b Value) Value {
	if sum := add(r, a, b); sum != nil {
		return sum
	}
	return r.Null("cannot add %s to %s", About(b), About(a))
}

func add(r *Run, a, b Value) Value {
	switch b := b.(type) {
	case Number:
		if a, ok := a.(Number); ok {
			r.Step(numberCost(a, b))
			return OrNull(a.Add(b))
		}
	case string:
		if a, ok := a.(string); ok {
			r.Allocate(len(a) + len(b))
			return a + b
		}
	case Duration:
		return addDuration(a, b)
	case Months:
		return addMonths(a, b)
	case Date, Time, DateTime:
		switch a.(type) {
		case Duration, Months:
			return add(r, b, a)
		}
	}
	return nil
}

func addDuration(a Value, b Duration) Value {
	switch a := a.(type) {
	case Duration:
		return OrNull(a.Add(b))
	case Date:
		return OrNull(a.Add(b))
	case DateTime:
		return OrNull(a.Add(b))
	case Time:
		return a.Add(b)
	}
	return nil
}

func addMonths(a Value, b Months) Value {
	switch a := a.(type) {
	case Months:
		return OrNull(temporal.MonthsOf((a + b).Number()))
	case Date:
		return OrNull(a.AddMonths(b))
	case DateTime:
		return OrNull(a.AddMonths(b))
	}
	return nil
}

// Subtract returns a - b.
func Subtract(r *Run, a, b Value) Value {
	var difference Value
	switch b := b.(type) {
	case Number, Duration, Months:
		difference = add(r, a, Negate(r, b))
	case Time:
		if a, ok := a.(Time); ok {
			difference = OrNull(a.Sub(b))
		}
	case Date, DateTime:
		if from, ok := asMoment(a); ok {
			to, _ := asMoment(b)
			difference = OrNull(from.Sub(to))
		}
	}
	if difference == nil {
		return r.Null("cannot subtract %s from %s", About(b), About(a))
	}
	return difference
}

// asMoment takes a date as its midnight in UTC, as the standard does.
func asMoment(v Value) (DateTime, bool) {
	if date, ok := v.(Date); ok {
		return date.Start(temporal.UTC), true
	}
	moment, ok := v.(DateTime)
	return moment, ok
}

// Negate returns -v.
func Negate(r *Run, v Value) Value {
	switch v := v.(type) {
	case Number:
		return v.Neg()
	case Duration:
		return v.Neg()
	case Months:
		return -v
	}
	return r.Null("cannot negate %s", About(v))
}

// Multiply returns a * b.
func Multiply(r *Run, a, b Value) Value {
	var product Value
	if factor, ok := b.(Number); ok {
		product = scale(r, a, Number.Mul, factor)
	} else if factor, ok := a.(Number); ok {
		product = scale(r, b, Number.Mul, factor)
	}
	if product == nil {
		return r.Null("cannot multiply %s by %s", About(a), About(b))
	}
	return product
}

// Divide returns a / b.
func Divide(r *Run, a, b Value) Value {
	r.Step(divisionSteps)
	var quotient Value
	switch b := b.(type) {
	case Number:
		quotient = scale(r, a, Number.Div, b)
	case Duration:
		if a, ok := a.(Duration); ok {
			quotient = OrNull(a.Seconds().Div(b.Seconds()))
		}
	case Months:
		if a, ok := a.(Months); ok {
			quotient = OrNull(a.Number().Div(b.Number()))
		}
	}
	if quotient == nil {
		return r.Null("cannot divide %s by %s", About(a), About(b))
	}
	return quotient
}

// scale multiplies or divides a number or a duration by n.
func scale(r *Run, v Value, operation func(Number, Number) (Number, bool), n Number) Value {
	switch v := v.(type) {
	case Number:
		r.Step(numberCost(v, n))
		return OrNull(operation(v, n))
	case Duration:
		if seconds, ok := scale(r, v.Seconds(), operation, n).(Number); ok {
			return OrNull(temporal.DurationOf(seconds))
		}
	case Months:
		if months, ok := scale(r, v.Number(), operation, n).(Number); ok {
			return OrNull(temporal.MonthsOf(months))
		}
	}
	return nil
}

// Power returns a ** b.
func Power(r *Run, a, b Value) Value {
	base, baseOK := a.(Number)
	exponent, exponentOK := b.(Number)
	if baseOK && exponentOK {
		r.Step(powerSteps * len(exponent.Truncate().String()))
		if power, ok := base.Pow(exponent); ok {
			return power
		}
	}
	return r.Null("cannot raise %s to the power of %s", About(a), About(b))
}
