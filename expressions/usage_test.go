package expressions_test

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/expressions"
)

func TestUsageIsTheBudgetThatWasNeeded(t *testing.T) {
	for _, source := range []string{`xs[item > 5]`, `sort(xs, function(a, b) a > b)`, `split(string(xs), "\d, ")`, `from json(to json(xs))`} {
		var used, again, cut expressions.Usage
		expression, env := compile(t, source), numbersUpTo(100)
		try := func(limits expressions.Limits, usage *expressions.Usage) error {
			env.Limits, env.Usage = limits, usage
			_, err := expression.Evaluate(env)
			return err
		}
		if err := try(expressions.Limits{}, &used); err != nil || used.Steps < 100 || used.Bytes < 100 {
			t.Fatalf("%s: used %+v, %v", source, used, err)
		}
		again = used
		if err := try(expressions.Limits{Steps: used.Steps}, &again); err != nil || again.Steps != 2*used.Steps {
			t.Errorf("%s: %+v, then in all %+v, %v", source, used, again, err)
		}
		if err := try(expressions.Limits{Steps: used.Steps - 1}, &cut); !errors.Is(err, expressions.ErrSteps) || cut.Steps != used.Steps-1 {
			t.Errorf("%s with a step less: used %+v, %v", source, cut, err)
		}
		if err := try(expressions.Limits{Bytes: used.Bytes - 1}, nil); !errors.Is(err, expressions.ErrBytes) {
			t.Errorf("%s with a byte less: %v", source, err)
		}
	}
}

func jsonList(n int, format string) []byte {
	items := make([]string, n)
	for i := range items {
		items[i] = strings.ReplaceAll(format, "#", fmt.Sprint(i))
	}
	return []byte("[" + strings.Join(items, ",") + "]")
}

func TestSizeIsNearTheHeapThatAValueHolds(t *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // the second empties the pools
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	for _, item := range []string{
		`#`, `"customer #"`, `{}`, `[[#]]`, `{"id":#,"sku":"s#","tags":["a"],"to":{"city":"x"}}`, `{"k#":true}`, `#e40`,
		`{"a":1,"b":2,"c":3,"d":4,"e":5,"f":6,"g":7,"h":8,"i":9,"j#":0}`,
	} {
		data := jsonList(20_000, item)
		before := heap()
		v, err := expressions.FromJSON(data)
		held := heap() - before
		if size := expressions.Size(v); err != nil || size < held*2/3 || size > held*3/2 {
			t.Errorf("%s: the size is %d, but it holds %d; %v", item, size, held, err)
		}
		runtime.KeepAlive(data)
	}
}

func TestObjectsThatShareKeysChangeApart(t *testing.T) {
	for _, item := range []string{`{"a":#}`, `{"a":#,"b":2,"c":3,"d":4,"e":5,"f":6,"g":7,"h":8,"i":9}`} {
		v, _ := expressions.FromJSON(jsonList(3, item))
		list := v.([]expressions.Value)
		list[0].(*expressions.Context).Set("first", true)
		list[1].(*expressions.Context).Set("second", true)
		variables := expressions.NewContext()
		variables.Set("xs", list)
		got := expressions.Format(evaluateIn(t, `[xs.a, xs.first, xs.second]`, expressions.Env{Variables: variables}))
		if want := "[[0, 1, 2], [true, null, null], [null, true, null]]"; got != want {
			t.Errorf("%s: got %s", item, got)
		}
	}
}

// BenchmarkSteps shows what a step costs in time, which should be alike for all work.
func BenchmarkSteps(b *testing.B) {
	variables := expressions.NewContext()
	for name, item := range map[string]string{"xs": `#`, "words": `"é#"`, "lines": `{"id":#,"sku":"s#","price":1.5}`, "wide": `#e3000`} {
		v, _ := expressions.FromJSON(jsonList(20_000, item))
		variables.Set(name, v)
	}
	variables.Set("s", strings.Repeat("a", 1<<20))
	variables.Set("prose", strings.Repeat("Straße 12, ", 1<<16))
	for _, source := range []string{
		`lines[sku = "s7"]`, `lines[id = xs[7] and price > 1]`, `some l in lines satisfies l.id < 0`, `for l in lines return {a: l.id}`,
		`lines.price`, `sum(lines.price)`, `distinct values(lines)`, `sort(xs, function(a, b) a > b)`, `median(xs)`, `stddev(xs)`,
		`from json(to json(lines))`, `string(lines)`, `string join(words)`, `context merge(lines)`, `for l in lines return get entries(l)`,
		`for x in xs return uuid()`, `for x in xs return decimal(x / 7, 2)`, `for x in xs return sqrt(x)`, `for x in xs return x ** 0.5`,
		`for x in sublist(wide, 1, 200) return [modulo(x, 7), odd(x), sqrt(x), floor(1 / x), xs[x], x ** 0.5]`,
		`for x in xs return string(now() + @"P1D")`, `for x in xs return to json(now())`, `distinct values(for x in xs return now())`,
		`for x in xs return time("08:00:00@Europe/Berlin")`, `for x in xs return duration("P1DT2H")`, `for x in xs return range("[1..2]")`,
		`upper case(prose)`, `upper case(s)`, `string length(prose)`, `substring(prose, 500000)`, `to base64(s)`, `contains(s, "aab")`,
		`matches(s, "(a{1,30}){1,30}c")`, `matches(s, "(a{1,5}){1,4}c")`, `matches(s, "(a+)+(?=b)")`, `split(prose, ",")`, `extract(prose, "\d+")`,
		`replace(prose, "(?<=1)2", "")`, `for w in words return matches(w, "^\p{L}\d+$")`, `for w in words return matches("a", w + "\p{L}")`,
	} {
		b.Run(source, func(b *testing.B) {
			var used expressions.Usage
			expression := compile(b, source)
			for b.Loop() {
				_, _ = expression.Evaluate(expressions.Env{Variables: variables, Usage: &used, Limits: expressions.Limits{Steps: 2_000_000}})
			}
			b.ReportMetric(float64(b.Elapsed())/float64(used.Steps), "ns/step")
		})
	}
}
