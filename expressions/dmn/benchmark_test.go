package dmn_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/expressions/dmn"
)

// tariff is a UNIQUE table, so every rule is tried. No two rules are alike.
func tariff(rules int) string {
	var rows []string
	for i := range rules {
		rows = append(rows, fmt.Sprintf(`"sku-%d" | [%d..%d] | not("blocked") | %d.5`, i/2, i*10, i*10+9, i))
	}
	return definitions(`<decision id="d">` + table("", "sku, quantity, status", "price", rows...) + `</decision>`)
}

// BenchmarkTableSize reports how many times a table of 1,000 rules one of
// 10,000 costs. It alternates between them and takes the median of each.
func BenchmarkTableSize(b *testing.B) {
	small, large := []byte(tariff(1_000)), []byte(tariff(10_000))
	b.Run("read", func(b *testing.B) {
		compareSizes(b, func() { dmn.Read("a.dmn", small) }, func() { dmn.Read("a.dmn", large) })
	})
	b.Run("evaluate", func(b *testing.B) {
		env := variables(b, `{sku: "sku-450", quantity: 9005, status: "open"}`)
		evaluator := func(data []byte) func() {
			decision := read(b, string(data)).Decisions[0]
			return func() {
				if result, err := decision.Evaluate(env); err != nil || expressions.Format(result.Output) != "900.5" {
					b.Fatal(result.Output, err)
				}
			}
		}
		compareSizes(b, evaluator(small), evaluator(large))
	})
}

func compareSizes(b *testing.B, small, large func()) {
	var smallTimes, largeTimes []time.Duration
	measure := func(work func(), times int) time.Duration {
		start := time.Now()
		for range times {
			work()
		}
		return time.Since(start) / time.Duration(times)
	}
	for b.Loop() {
		smallTimes, largeTimes = append(smallTimes, measure(small, 10)), append(largeTimes, measure(large, 1))
	}
	median := func(times []time.Duration) float64 {
		slices.Sort(times)
		return float64(times[len(times)/2])
	}
	b.ReportMetric(median(smallTimes)/1e3, "µs/1,000-rules")
	b.ReportMetric(median(largeTimes)/1e3, "µs/10,000-rules")
	b.ReportMetric(median(largeTimes)/median(smallTimes), "ratio")
}
