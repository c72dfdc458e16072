package expressions_test

import (
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/expressions"
)

// runaways must each be stopped by the limit that is named.
var runaways = map[string]struct{ source, limit string }{
	"loop":          {`every x in 1..1e15 satisfies true`, "steps"},
	"calls":         {`{f: function(n) if n = 0 then 0 else f(n - 1) + f(n - 1), x: f(99)}.x`, "steps"},
	"division":      {`every x in 1..1e15 satisfies x / 7 > 0`, "steps"},
	"power":         {`every x in 1..1e15 satisfies 1.0000001 ** 999999999 > 0`, "steps"},
	"wide numbers":  {`every x in 1..1e15 satisfies 1e6000 + 1e-6000 > 0`, "steps"},
	"dates":         {`every x in 1..1e15 satisfies date and time("2020-04-06T08:00:00@Europe/Berlin") + @"P1M" != null`, "steps"},
	"bad zones":     {`every x in 1..1e15 satisfies time("08:00:00@Europe/Nowhere") = null`, "steps"},
	"patterns":      {`every x in 1..1e15 satisfies not(matches("a", "(b|c){9}" + string(x)))`, "steps"},
	"rereading":     {`split(string join(for i in 1..1000 return "` + strings.Repeat("a", 20) + `"), "a*b|a")`, "steps"},
	"backtracking":  {`matches("` + strings.Repeat("a", 60) + `!", "^(?=a)(a|aa)+\\1$")`, "limit"},
	"heavy pattern": {`matches("` + strings.Repeat("a", 200_000) + `", "(a{1,30}){1,30}c")`, "steps"},
	"long pattern":  {`matches("a", "` + strings.Repeat("a{1000}", 300) + `")`, "limit on a pattern's size"},
	"digits":        {`every x in 1..1e15 satisfies number("` + strings.Repeat("7", 6000) + `") > 0`, "steps"},
	"equality":      {`{big: (for i in 1..99 return [partial[-1], partial[-1]])[-1], x: big = big}.x`, "steps"},
	"deep scopes":   {`{y: true, x: ` + strings.Repeat(`{a: 1, b: 2, x: `, 200) + `every i in 1..1e15 satisfies y` + strings.Repeat("}", 201), "steps"},
	"list":          {`for x in 1..1e15 return [x, x]`, "bytes"},
	"string":        {`for x in 1..99 return if x = 1 then "ab" else partial[-1] + partial[-1]`, "bytes"},
	"replace":       {`for x in 1..9 return if x = 1 then "aaaa" else replace(partial[-1], "a", partial[-1])`, "bytes"},
	"shared parts":  {`(for i in 1..99 return [partial[-1], partial[-1]])[-1]`, "bytes"},
	"recursion":     {`{f: function() f(), x: f()}`, "levels of recursion"},
	"deep result":   {`(for i in 1..300 return [partial[-1]])[-1]`, "256 levels of nesting"},
}

func TestRunawaysAreStopped(t *testing.T) {
	env := expressions.Env{Limits: expressions.Limits{Steps: 500_000, Bytes: 1 << 19}}
	for name, c := range runaways {
		if _, err := compile(t, c.source).Evaluate(env); err == nil || !strings.Contains(err.Error(), c.limit) {
			t.Errorf("%s: got %v, want the limit of %s", name, err, c.limit)
		}
	}
}

// BenchmarkRunaways shows how long the default limits take to stop each.
func BenchmarkRunaways(b *testing.B) {
	for name, c := range runaways {
		b.Run(name, func(b *testing.B) {
			expression := compile(b, c.source)
			for b.Loop() {
				if _, err := expression.Evaluate(expressions.Env{}); err == nil {
					b.Fatal("it finished")
				}
			}
		})
	}
}

// The default limits are far below the square of 100,000, so these finish only
// if they are linear.
var longJobs = map[string]string{
	`count(distinct values(for x in xs return {k: modulo(x, 50000)}))`:                                         "50000",
	`count(union(xs, xs)) + count(duplicate values(concatenate(xs, xs)))`:                                      "200000",
	`(for x in xs return if x = 1 then 1 else partial[-1] + x)[-1]`:                                            "5000050000",
	`sum(for i in 1..count(xs) return xs[i] - xs[count(xs) + 1 - i])`:                                          "0",
	`count((for x in xs return append(get or else(partial[-1], []), x))[-1])`:                                  "100000",
	`count((for x in xs return concatenate(get or else(partial[-1], []), [x]))[-1])`:                           "100000",
	`count(get entries((for x in xs return context put(get or else(partial[-1], {}), string(x), x))[-1]))`:     "100000",
	`get value(context merge(for x in xs return context([{key: string(x), value: x}])), "777")`:                "777",
	`string length(string join(for x in xs return "ab", ","))`:                                                 "299999",
	`count(split(string join(for x in xs return "ab", ","), ","))`:                                             "100000",
	`count(flatten(partition(xs[even(item)], 7)))`:                                                             "50000",
	`sort(for x in xs return {k: modulo(x * 7919, 100003)}, function(a, b) a.k < b.k)[1].k + median(mode(xs))`: "50001.5",
	`count(from json(to json(xs)))`:                                                                            "100000",
}

func numbersUpTo(n int64) expressions.Env {
	list := make([]expressions.Value, n)
	for i := range n {
		list[i] = expressions.Int(i + 1)
	}
	variables := expressions.NewContext()
	variables.Set("xs", list)
	return expressions.Env{Variables: variables}
}

func TestLongListsFitTheDefaultLimits(t *testing.T) {
	env := numbersUpTo(100_000)
	for source, want := range longJobs {
		if got, err := compile(t, source).Evaluate(env); err != nil || expressions.Format(got) != want {
			t.Errorf("%s: got %s, %v; want %s", source, expressions.Describe(got), err, want)
		}
	}
}

func TestNestingIsLimited(t *testing.T) {
	const n = 100_000
	for _, source := range []string{
		strings.Repeat("(", n), strings.Repeat("[", n), strings.Repeat("]", n), strings.Repeat("{a:", n), strings.Repeat("-", n),
		strings.Repeat("f(", n), strings.Repeat("if ", n), strings.Repeat("function() ", n), strings.Repeat("(<", n),
		"a" + strings.Repeat(".b", n), "a" + strings.Repeat("[1]", n), "a" + strings.Repeat(" = a", n), "a" + strings.Repeat(" in ?", n),
		"for " + strings.Repeat("a in b, ", n), "a instance of " + strings.Repeat("list<", n),
	} {
		if _, err := expressions.Compile(source); err == nil || !strings.Contains(err.Error(), "limit of 256") {
			t.Errorf("%.20s…: got %v", source, err)
		}
	}
	if got := evaluate(t, strings.Repeat("(", 250)+"true"+strings.Repeat(")", 250)); got != true {
		t.Errorf("250 levels give %v", got)
	}
}

func TestLengthIsNotNesting(t *testing.T) {
	if _, err := expressions.Compile(strings.Repeat("a+", 1<<20)); err == nil || !strings.Contains(err.Error(), "limit of 250000 operands") {
		t.Errorf("a million operands: got %v", err)
	}
	const n = 20_000
	for source, want := range map[string]string{
		strings.Repeat("1 + ", n) + "0":                         "20000",
		"string length(" + strings.Repeat(`"ab" + `, n) + `"")`: "40000",
		strings.Repeat("x = 1 or ", n) + "true":                 "true",
		"count([" + strings.Repeat("x, ", n) + "x])":            "20001",
		"{a: 0" + strings.Repeat(", a: a + 1", n) + "}.a":       "20000",
	} {
		if got := expressions.Format(evaluate(t, source)); got != want {
			t.Errorf("%.20s…: got %s, want %s", source, got, want)
		}
	}
}
