package builtins

import (
	"math"
	"math/rand/v2"
	"strings"

	"github.com/belay-bpmn/belay/expressions/internal/decimal"
	"github.com/belay-bpmn/belay/expressions/internal/value"
)

// decimalSteps is about what one call into the decimal library costs.
const decimalSteps = 10

var roundingModes = map[string]decimal.Rounding{
	"UP": decimal.Up, "DOWN": decimal.Down, "CEILING": decimal.Ceiling, "FLOOR": decimal.Floor,
	"HALF_UP": decimal.HalfUp, "HALF_DOWN": decimal.HalfDown, "HALF_EVEN": decimal.HalfEven,
}

func init() {
	for name, mode := range map[string]decimal.Rounding{
		"decimal": decimal.HalfEven, "floor": decimal.Floor, "ceiling": decimal.Ceiling,
		"round up": decimal.Up, "round down": decimal.Down,
		"round half up": decimal.HalfUp, "round half down": decimal.HalfDown,
	} {
		define2(name+"(n, scale)", func(r *Run, n, scale Number) Value { return round(r, n, scale, mode) })
		if name != "decimal" {
			define1(name+"(n)", func(r *Run, n Number) Value { return round(r, n, Number{}, mode) })
		}
	}
	define3("decimal(n, scale, mode)", roundByName)

	define1("abs(n)", abs)
	define1("abs(number)", abs)
	define2("modulo(dividend, divisor)", func(_ *Run, a, b Number) Value { return value.OrNull(a.Mod(b)) })
	define1("odd(number)", func(_ *Run, n Number) Value { return hasRemainder(n, 1) })
	define1("even(number)", func(_ *Run, n Number) Value { return hasRemainder(n, 0) })
	define1("sqrt(number)", inFloat(math.Sqrt))
	define1("log(number)", inFloat(math.Log))
	define1("exp(number)", inFloat(math.Exp))
	define0("random number()", func(r *Run) Value {
		if r.Chance != nil {
			return value.OrNull(decimal.FromFloat(r.Chance.Number()))
		}
		return value.OrNull(decimal.FromFloat(rand.Float64()))
	})
}

func round(r *Run, n, scale Number, mode decimal.Rounding) Value {
	places, ok := whole(scale)
	if !ok {
		return nil
	}
	rounded, ok := n.Round(places, mode)
	if ok {
		r.Step(decimalSteps + max(-places, 0)/4)
	}
	return value.OrNull(rounded, ok)
}

func roundByName(r *Run, n, scale Number, name string) Value {
	if strings.EqualFold(name, "UNNECESSARY") {
		rounded := round(r, n, scale, decimal.Down)
		return value.OrNull(rounded, value.Same(r, n, rounded))
	}
	if mode, ok := roundingModes[strings.ToUpper(name)]; ok {
		return round(r, n, scale, mode)
	}
	return nil
}

func abs(_ *Run, v Value) Value {
	switch v := v.(type) {
	case Number:
		return v.Abs()
	case value.Duration:
		return v.Abs()
	case value.Months:
		return max(v, -v)
	}
	return nil
}

func hasRemainder(n Number, remainder int) Value {
	rest, ok := n.Mod(value.Int(2))
	return value.OrNull(rest.Bare() == value.Int(remainder), ok)
}

// inFloat computes an irrational result with a float64's digits, as Camunda does.
func inFloat(f func(float64) float64) func(*Run, Number) Value {
	return func(r *Run, n Number) Value {
		r.Step(2 * decimalSteps)
		result, ok := decimal.FromFloat(f(n.Float64()))
		return value.OrNull(result.WithPlaces(1), ok) // Java writes a double as 2.0
	}
}
