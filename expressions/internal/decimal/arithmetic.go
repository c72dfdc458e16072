package decimal

import (
	"cmp"
	"math"
	"math/bits"

	"github.com/cockroachdb/apd/v3"
)

// Operations that return a bool report false where there is no result: a
// division by zero, or a value outside the range of decimal128.

// Cmp returns -1, 0 or 1 as n is less than, equal to or greater than m.
func (n Number) Cmp(m Number) int {
	if a, b, _, ok := align(n, m); ok {
		return cmp.Compare(a, b)
	}
	return n.toBig().Cmp(m.toBig())
}

// Neg returns -n.
func (n Number) Neg() Number {
	if n.big != nil {
		n.big = new(apd.Decimal).Neg(n.big)
	}
	n.units = -n.units
	return n
}

// Abs returns n without its sign.
func (n Number) Abs() Number {
	if n.Sign() < 0 {
		return n.Neg()
	}
	return n
}

// Add returns n + m.
func (n Number) Add(m Number) (Number, bool) {
	sum, ok := n.add(m)
	return sum.inheriting(max(n.places(), m.places())), ok
}

// inheriting gives a result the places that its operands call for, within the precision.
func (n Number) inheriting(places int32) Number {
	if places == 0 || n.big != nil {
		return n
	}
	return n.WithPlaces(min(places, precision))
}

func (n Number) add(m Number) (Number, bool) {
	if a, b, scale, ok := align(n, m); ok {
		if sum := a + b; (sum > a) == (b > 0) && sum != math.MinInt64 {
			return Scaled(sum, scale), true
		}
	}
	return calculate(arithmetic.Add, n, m)
}

// Sub returns n - m.
func (n Number) Sub(m Number) (Number, bool) { return n.Add(m.Neg()) }

// Mul returns n * m.
func (n Number) Mul(m Number) (Number, bool) {
	product, ok := n.mul(m)
	return product.inheriting(n.places() + m.places()), ok
}

func (n Number) mul(m Number) (Number, bool) {
	if n.big == nil && m.big == nil && n.scale+m.scale <= maxScale {
		if product, ok := multiply(n.units, m.units); ok {
			return Scaled(product, n.scale+m.scale), true
		}
	}
	return calculate(arithmetic.Mul, n, m)
}

// Div returns n / m.
func (n Number) Div(m Number) (Number, bool) {
	quotient, ok := n.div(m)
	return quotient.inheriting(n.places() - m.places()), ok
}

func (n Number) div(m Number) (Number, bool) {
	// Four more places make the everyday divisors (2, 4, 100, 1000) exact.
	const places = 4
	if a, b, _, ok := align(n, m); ok && b != 0 {
		if shifted, ok := multiply(a, powersOfTen[places]); ok && shifted%b == 0 {
			return Scaled(shifted/b, places), true
		}
	}
	return calculate(arithmetic.Quo, n, m)
}

// Mod returns the remainder of n / m, with the sign of m.
func (n Number) Mod(m Number) (Number, bool) {
	var rest Number
	if a, b, scale, ok := align(n, m); ok && b != 0 {
		rest = Scaled(a%b, scale)
	} else if rest, ok = calculate(parsing.Rem, n, m); !ok {
		return Number{}, false
	}
	if rest.Sign()*m.Sign() < 0 {
		return rest.Add(m)
	}
	return rest.inheriting(max(n.places(), m.places())), true
}

// Pow returns n to the power of m. As in Camunda, a fractional exponent gives
// the precision of a float64.
func (n Number) Pow(m Number) (Number, bool) {
	exponent, whole := m.Int64()
	if !whole {
		return FromFloat(math.Pow(n.Float64(), m.Float64()))
	}
	// Square and multiply with spare digits, so that only the result is rounded.
	result, square, ok := Int(1), n, true
	for rest := magnitude(exponent); rest > 0 && ok; rest >>= 1 {
		if rest&1 == 1 {
			result, ok = calculate(parsing.Mul, result, square)
		}
		if rest > 1 && ok {
			square, ok = calculate(parsing.Mul, square, square)
		}
	}
	switch {
	case !ok:
		return Number{}, false
	case exponent < 0:
		return Int(1).Div(result)
	}
	result, ok = result.Mul(Int(1))
	return result.inheriting(n.places() * int32(min(exponent, precision))), ok
}

// Rounding says which way Round goes.
type Rounding = apd.Rounder

// The rounding modes. Up is away from zero, and Down is towards it.
const (
	Up       = apd.RoundUp
	Down     = apd.RoundDown
	Ceiling  = apd.RoundCeiling
	Floor    = apd.RoundFloor
	HalfUp   = apd.RoundHalfUp
	HalfDown = apd.RoundHalfDown
	HalfEven = apd.RoundHalfEven
)

// Round returns n with the given decimal places, which may be negative.
func (n Number) Round(places int, mode Rounding) (Number, bool) {
	const minPlaces, maxPlaces = -(maxExponent - precision + 1), -minExponent
	if places < minPlaces || places > maxPlaces {
		return Number{}, false
	}
	d := n.toBig()
	dropped := int64(-places) - int64(d.Exponent)
	if dropped <= 0 {
		return n.WithPlaces(int32(places)), true
	}
	var unit, rest apd.BigInt
	unit.Exp(apd.NewBigInt(10), apd.NewBigInt(dropped), nil)
	rounded := &apd.Decimal{Negative: d.Negative, Exponent: int32(-places)}
	rounded.Coeff.QuoRem(&d.Coeff, &unit, &rest)
	if rest.Sign() != 0 && mode.ShouldAddOne(&rounded.Coeff, d.Negative, rest.Add(&rest, &rest).Cmp(&unit)) {
		rounded.Coeff.Add(&rounded.Coeff, apd.NewBigInt(1))
	}
	return fromBig(rounded).WithPlaces(int32(places)), true
}

// Truncate drops the fraction.
func (n Number) Truncate() Number {
	if n.big == nil {
		return Number{units: n.units / powersOfTen[n.scale]}
	}
	whole, _ := n.Round(0, Down) // zero places are always in range
	return whole
}

func calculate(operation func(result, x, y *apd.Decimal) (apd.Condition, error), n, m Number) (Number, bool) {
	result := new(apd.Decimal)
	if _, err := operation(result, n.toBig(), m.toBig()); err != nil || result.Form != apd.Finite {
		return Number{}, false
	}
	return fromBig(result), true
}

// align returns the units of two small numbers at one scale, if they fit.
func align(n, m Number) (a, b int64, scale int32, ok bool) {
	switch {
	case n.big != nil || m.big != nil:
		return 0, 0, 0, false
	case n.scale == m.scale:
		return n.units, m.units, n.scale, true
	case n.scale < m.scale:
		a, ok = multiply(n.units, powersOfTen[m.scale-n.scale])
		return a, m.units, m.scale, ok
	}
	b, ok = multiply(m.units, powersOfTen[n.scale-m.scale])
	return n.units, b, n.scale, ok
}

func multiply(a, b int64) (int64, bool) {
	high, low := bits.Mul64(magnitude(a), magnitude(b))
	return a * b, high == 0 && low <= math.MaxInt64
}

func magnitude(n int64) uint64 {
	if n < 0 {
		return -uint64(n)
	}
	return uint64(n)
}
