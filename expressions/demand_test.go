package expressions_test

import (
	"testing"

	"github.com/belay-bpmn/belay/expressions"
)

func TestDemandedValuesMakeAConditionTrueAndFalse(t *testing.T) {
	for _, source := range []string{
		`x`, `not(x.ok)`, `x > -3.25`, `10 <= x`, `x = "a"`, `x != null`, `is defined(x)`, `x in ["a", "b"]`, `x in (1, [5..7])`, `x between 3 and 4`,
		`x > y`, `x.a = 1 and x.b.c = "d" and y`, `count(x) > 4`, `is empty(x)`, `x = []`, `some i in x satisfies i.price > 9`, `x[state = "bad"] != []`,
		`x[1].n = 2`, `contains(x, "ab")`, `list contains(x, 7)`, `list contains(["a"], x)`, `date(x) > date("2030-01-01")`, `number(x) > 5`,
		`sum(x) > 100`, `x + 1 > 10`, `{a: x, b: a > 2}.b`, `(if y then x else "n") = "m"`, `get or else(x, 0) > 3`, `lower case(trim(x)) = "yes"`, `x in (? > 3)`,
	} {
		condition, seen := compile(t, source), map[expressions.Value]bool{}
		for _, variables := range condition.Demand(expressions.ShapeOf(true, false)).Examples() {
			result, _ := condition.Evaluate(expressions.Env{Variables: variables.(*expressions.Context)})
			seen[result] = true
		}
		if !seen[true] || !seen[false] {
			t.Errorf("%s gave only %v", source, seen)
		}
	}
}
