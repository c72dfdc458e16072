// Package decimal is FEEL's number: a decimal whose arithmetic keeps 34 digits.
package decimal

import (
	"math"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"
)

// The range of IEEE 754 decimal128, which the DMN standard prescribes.
const (
	precision   = 34
	maxExponent = 6144
	minExponent = -6176
)

const (
	// maxScale is the most decimal places that the int64 form holds.
	maxScale = 18
	// Parse keeps this many digits exactly, so that a long identifier passes
	// through a mapping unchanged. Only arithmetic rounds to 34.
	parsedDigits = 128
	// maxText bounds the quadratic cost of reading digits.
	maxText = 8192
)

var (
	arithmetic = newContext(precision)
	parsing    = newContext(parsedDigits)

	powersOfTen = func() (powers [maxScale + 1]int64) {
		powers[0] = 1
		for i := 1; i < len(powers); i++ {
			powers[i] = powers[i-1] * 10
		}
		return powers
	}()
)

func newContext(digits uint32) *apd.Context {
	return &apd.Context{
		Precision:   digits,
		MaxExponent: maxExponent,
		MinExponent: minExponent,
		Rounding:    apd.RoundHalfEven,
		Traps:       apd.DefaultTraps,
	}
}

// Number is an immutable decimal. The zero value is 0.
//
// Nearly every number in a process is units/10^scale and never touches the
// decimal library. Each value has exactly one form: no trailing zeros, and big
// only when the small form cannot hold it. Apart from that it may remember
// trailing zeros, for Text alone.
type Number struct {
	units int64 // never math.MinInt64, so that negation is safe
	scale int32
	// shown is the decimal places that Text writes, if the value has fewer. Else it is 0.
	shown int32
	big   *apd.Decimal
}

// Int returns n as a Number.
func Int(n int64) Number {
	if n == math.MinInt64 {
		return Number{big: apd.New(n, 0)}
	}
	return Number{units: n}
}

// Scaled returns units/10^scale, for a scale from 0 to 18.
func Scaled(units int64, scale int32) Number {
	for scale > 0 && units%10 == 0 {
		units /= 10
		scale--
	}
	return Number{units: units, scale: scale}
}

// Parse reads a decimal with an optional sign, fraction and exponent.
func Parse(text string) (Number, bool) {
	if n, ok := parseSmall(text); ok {
		return n, true
	}
	if len(text) > maxText {
		return Number{}, false
	}
	d, _, err := parsing.NewFromString(text)
	if err != nil || d.Form != apd.Finite {
		return Number{}, false
	}
	return fromBig(d), true
}

// ParseCost is about the steps that Parse takes, which grow with the square of the digits.
func ParseCost(text string) int {
	if len(text) > maxText || len(text) <= maxScale && !strings.ContainsAny(text, "eE") {
		return 0
	}
	return 20 + len(text)/2 + len(text)*len(text)/8192
}

func parseSmall(text string) (Number, bool) {
	digits, negative := strings.CutPrefix(text, "-")
	if digits == "" || digits == "." || len(digits) > maxScale {
		return Number{}, false
	}
	var units int64
	var scale int32
	for i := range len(digits) {
		switch c := digits[i]; {
		case '0' <= c && c <= '9':
			units = units*10 + int64(c-'0')
		case c == '.' && scale == 0 && i < len(digits)-1:
			scale = int32(len(digits) - 1 - i)
		default:
			return Number{}, false
		}
	}
	if negative {
		units = -units
	}
	return Scaled(units, scale), true
}

// FromFloat returns the shortest decimal that identifies f, if f is finite.
func FromFloat(f float64) (Number, bool) {
	return Parse(strconv.FormatFloat(f, 'g', -1, 64))
}

// fromBig takes ownership of d.
func fromBig(d *apd.Decimal) Number {
	if d.IsZero() {
		return Number{}
	}
	d.Reduce(d)
	if !d.Coeff.IsInt64() || d.Exponent < -maxScale || d.Exponent > maxScale {
		return Number{big: d}
	}
	units := d.Coeff.Int64()
	if d.Negative {
		units = -units
	}
	if d.Exponent <= 0 {
		return Number{units: units, scale: -d.Exponent}
	}
	if whole, ok := multiply(units, powersOfTen[d.Exponent]); ok {
		return Number{units: whole}
	}
	return Number{big: d}
}

func (n Number) toBig() *apd.Decimal {
	if n.big != nil {
		return n.big
	}
	return apd.New(n.units, -n.scale)
}

// Int64 returns n if it is a whole number that fits.
func (n Number) Int64() (int64, bool) {
	switch {
	case n.big == nil && n.scale == 0:
		return n.units, true
	case n.big != nil && n.Cmp(Int(math.MinInt64)) == 0:
		return math.MinInt64, true
	}
	return 0, false
}

// Float64 returns the nearest float64.
func (n Number) Float64() float64 {
	f, _ := strconv.ParseFloat(n.String(), 64) // out of range gives an infinity
	return f
}

// String writes n in plain notation, without an exponent or trailing zeros.
func (n Number) String() string {
	if n.big == nil && n.scale == 0 {
		return strconv.FormatInt(n.units, 10)
	}
	return n.toBig().Text('f')
}

// Text is String with the trailing zeros that n has been given or has inherited,
// as Java's BigDecimal keeps them: 1.50 + 1 is "2.50".
func (n Number) Text() string {
	text, own := n.String(), n.Bare().places()
	if n.shown > 0 && own == 0 {
		text += "."
	}
	return text + strings.Repeat("0", int(n.places()-own))
}

// Bare returns n without trailing zeros. Equal small numbers are then ==.
func (n Number) Bare() Number {
	n.shown = 0
	return n
}

// WithPlaces returns n, for Text to write with at least so many decimal places.
func (n Number) WithPlaces(places int32) Number {
	if n.shown = 0; places > n.places() {
		n.shown = places
	}
	return n
}

func (n Number) places() int32 {
	if n.big != nil {
		return max(n.shown, -n.big.Exponent)
	}
	return max(n.shown, n.scale)
}

// ParseWritten is Parse for a number that keeps the places it is written with.
func ParseWritten(text string) (Number, bool) {
	n, ok := Parse(text)
	if _, fraction, _ := strings.Cut(text, "."); ok && !strings.ContainsAny(text, "eE") {
		n = n.WithPlaces(int32(min(len(fraction), parsedDigits)))
	}
	return n, ok
}

// MarshalJSON writes n as a JSON number.
func (n Number) MarshalJSON() ([]byte, error) { return []byte(n.String()), nil }

// Sign returns -1, 0 or 1.
func (n Number) Sign() int { return n.Cmp(Number{}) }

// IsInteger reports whether n has no fraction.
func (n Number) IsInteger() bool {
	if n.big != nil {
		return n.big.Exponent >= 0
	}
	return n.scale == 0
}

// Width is zero for the small form. For any other number it is about the length
// of its plain notation, which is also what arithmetic on it costs.
func (n Number) Width() int {
	if n.big == nil {
		return 0
	}
	return precision + int(max(n.big.Exponent, -n.big.Exponent))
}
