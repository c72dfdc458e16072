package expressions_test

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/expressions"
)

func compile(t testing.TB, source string) *expressions.Expression {
	t.Helper()
	expression, err := expressions.Compile(source)
	if err != nil {
		t.Fatalf("%.200s: %v", source, err)
	}
	return expression
}

func evaluate(t testing.TB, source string) expressions.Value {
	t.Helper()
	return evaluateIn(t, source, expressions.Env{})
}

func evaluateIn(t testing.TB, source string, env expressions.Env) expressions.Value {
	t.Helper()
	v, err := compile(t, source).Evaluate(env)
	if err != nil {
		t.Fatalf("%.200s: %v", source, err)
	}
	return v
}

const orderJSON = `{"order":{"id":7,"note":null,"lines":[{"sku":"a","price":2.5},{"sku":"b","price":4}]},"name":"a","nothing":null,"count":3}`

func orderEnv(t testing.TB) expressions.Env {
	variables, err := expressions.FromJSON([]byte(orderJSON))
	if err != nil {
		t.Fatal(err)
	}
	return expressions.Env{Variables: variables.(*expressions.Context), Now: time.Date(2024, 2, 29, 23, 30, 0, 0, time.UTC)}
}

func TestExplain(t *testing.T) {
	for source, want := range map[string]string{
		`amount > 1`:                         `no variable "amount"`,
		`nothing + 1`:                        `the variable "nothing" is null`,
		`order.total * 2`:                    `order has no entry "total"`,
		`upper case(order.note)`:             `order.note is null`,
		`order.id.x`:                         `order.id is the number 7, which has no property "x"`,
		`order.lines[3].sku`:                 `order.lines is a list of 2 items, which has no position 3`,
		`order[1]`:                           `order is a context of 3 entries, not a list`,
		`name > 1`:                           `cannot compare the string "a" with the number 1`,
		`"no. " + order.id`:                  `cannot add the number 7 to the string "no. "`,
		`count / 0`:                          `cannot divide the number 3 by the number 0`,
		`date("x")`:                          `date("x") is not a date, such as "2020-04-06"`,
		`@"x"`:                               `@("x") is not a date, a time or a duration`,
		`upper case(count)`:                  `upper case(3) has arguments of the wrong type or number for upper case(string)`,
		`size(order)`:                        `no function "size"`,
		`true and count`:                     `the number 3 is not a boolean`,
		`for x in name return x`:             `cannot iterate over the string "a"`,
		`some x in [1] satisfies x > y`:      `no variable "y"`,
		`not(is defined(a)) and b`:           `no variable "b"`,
		`if a then 1 else b`:                 `no variable "b"`,
		`get or else(a, 1) + order.shipping`: `order has no entry "shipping"`,
		`a = null`:                           ``,
		`null`:                               ``,
	} {
		if got := compile(t, source).Explain(orderEnv(t)); got != want {
			t.Errorf("%s:\ngot  %s\nwant %s", source, got, want)
		}
	}
}

func TestSyntaxErrors(t *testing.T) {
	for source, want := range map[string]string{
		``:                       `line 1, column 1: expected a value, but the expression ends`,
		"{\r\n  é: 1 2}":         `line 2, column 8: expected "," or "}", but found "2"`,
		`a == 1`:                 `line 1, column 3: expected an operator or the end of the expression, but found "==": compare with "="`,
		`a && b`:                 `line 1, column 3: expected an operator or the end of the expression, but found "&&": write "and"`,
		`${a}`:                   `line 1, column 1: expected a value, but found "${": write the expression without "${…}"`,
		`'a'`:                    `line 1, column 1: expected a value, but found "'": strings take double quotes`,
		`order total`:            `line 1, column 7: expected an operator or the end of the expression, but found "total"`,
		`if a then b`:            `line 1, column 12: expected "else", but the expression ends`,
		`1 + "a`:                 `line 1, column 5: the string is never closed`,
		`1 /* a`:                 `line 1, column 3: the comment is never closed`,
		`f(a: 1, 2)`:             `line 1, column 9: a call names either all of its arguments or none`,
		`x in (1, 2) + 1`:        `line 1, column 13: expected the end of the tests, but found "+"`,
		`1e9999`:                 `line 1, column 1: the number is out of range`,
		`function() external {}`: `line 1, column 12: external functions (Java, PMML) are not supported`,
	} {
		_, err := expressions.Compile(source)
		if syntaxError := new(expressions.SyntaxError); !errors.As(err, &syntaxError) || err.Error() != want {
			t.Errorf("%s:\ngot  %v\nwant %s", source, err, want)
		}
	}
}

func TestNames(t *testing.T) {
	for source, want := range map[string]struct{ names, root string }{
		`a`:                                      {"a", "a"},
		`(a).b.c`:                                {"a", "a"},
		`a[1].b`:                                 {"a", ""},
		`count(b) + a + b`:                       {"b a", ""},
		`for x in xs return x + y + partial[-1]`: {"xs y", ""},
		`[{a: a, b: a + c}, b]`:                  {"a c b", ""},
		`xs[item > limit]`:                       {"xs limit", ""},
		`xs[item + 1]`:                           {"xs item", ""},
		`(function(p) p + q)(r) in (? > 1)`:      {"q r", ""},
	} {
		expression := compile(t, source)
		root, isPath := expression.RootName()
		if names := expression.Names(); !slices.Equal(names, strings.Fields(want.names)) || root != want.root || isPath != (root != "") {
			t.Errorf("%s: got the names %q and the root %q", source, names, root)
		}
	}
}

func TestLiteral(t *testing.T) {
	literal := expressions.Literal("a + b")
	v, err := literal.Evaluate(expressions.Env{})
	if text, ok := literal.Literal(); v != "a + b" || err != nil || text != "a + b" || !ok || literal.Names() != nil {
		t.Errorf("got %v, %v and %q, %t", v, err, text, ok)
	}
	if _, ok := compile(t, `"a"`).Literal(); ok {
		t.Error("a compiled string counts as a literal")
	}
}

func TestAssertFails(t *testing.T) {
	for source, want := range map[string]string{
		`[for x in [1] return assert(x, x > 1, "too small")]`: "an assertion failed: too small",
		`assert(x, x > 1)`: "an assertion failed for null: the condition is not fulfilled",
	} {
		if _, err := compile(t, source).Evaluate(expressions.Env{}); err == nil || err.Error() != want {
			t.Errorf("%s: got %v", source, err)
		}
	}
}

func TestAIParameters(t *testing.T) {
	source := `{a: "/" + fromAi(toolCall.id, "The " + "id", "number"), b: fromAi(schema: {enum: [1]}, value: toolCall.kind, description: x), c: fromAi(1)}`
	const want = `[{name: "toolCall.id", description: "The id", type: "number"}, {name: "toolCall.kind", schema: {enum: [1]}}]`
	if got := expressions.Format(compile(t, source).AIParameters()); got != want {
		t.Errorf("got %s", got)
	}
}

func TestVariablesAreSharedAndNeverChanged(t *testing.T) {
	// Long enough, and with room enough, to tempt append() and context put().
	variables := evaluate(t, `{
		list: append(append(for i in 1..40 return 41 - i, 0), -1),
		map: (for i in 1..40 return context put(get or else(partial[-1], {}), string(i), i))[-1]
	}`).(*expressions.Context)
	before := expressions.Format(variables)
	expression := compile(t, `{
		a: append(list, 1), b: append(a, 2), c: append(a, 3), d: append(sublist(b, 1, 20), 4),
		e: context put(map, "x", 1), f: context put(e, "y", 2), g: context put(e, "z", 3), h: context put(f, "1", 4),
		rest: [sort(list, function(x, y) x < y), reverse(list), median(list), remove(list, 1), insert before(list, 1, 0), context merge(map, e)],
		result: [a[-1], b[-1], c[-1], b[21], e.y, f.y, f.z, g.y, g.z, f.`+"`1`"+`]
	}.result`)
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			got, err := expression.Evaluate(expressions.Env{Variables: variables})
			if err != nil || expressions.Format(got) != "[1, 2, 3, 20, null, 2, null, null, 3, 1]" {
				t.Errorf("got %s, %v", expressions.Format(got), err)
			}
		})
	}
	group.Wait()
	if expressions.Format(variables) != before {
		t.Error("the variables changed")
	}
}

func TestFunctionKeepsItsVariablesInALaterEvaluation(t *testing.T) {
	later := expressions.NewContext()
	later.Set("f", evaluateIn(t, "function(x) x + count", orderEnv(t)))
	later.Set("count", expressions.Int(100))
	if got := evaluateIn(t, "f(count)", expressions.Env{Variables: later}); got != expressions.Int(103) {
		t.Errorf("got %v", got)
	}
}
