// Package feel compares Belay's FEEL with github.com/pbinitiative/feel.
//
//	go test -bench . ./feel
package feel

import (
	"slices"
	"testing"
	"time"

	peer "github.com/pbinitiative/feel"

	"github.com/belay-bpmn/belay/expressions"
)

// Each condition is true, and needs all of its terms to be so.
var conditions = []struct{ name, source string }{
	{"two terms", `amount > 1000 and status = "open"`},
	{"paths", `order.total >= 99.5 and order.customer.tier = "gold"`},
	{"arithmetic", `amount * 1.19 > limit`},
	{"function", `count(items) > 2`},
}

// Both sides parse once, and have their variables in their own types beforehand.
func belay(b *testing.B, source string) func() (any, error) {
	variables, err := expressions.FromJSON([]byte(
		`{"amount": 1500, "limit": 1200, "status": "open", "items": [1, 2, 3], "order": {"total": 120.5, "customer": {"tier": "gold"}}}`))
	if err != nil {
		b.Fatal(err)
	}
	expression, err := expressions.Compile(source)
	if err != nil {
		b.Fatal(err)
	}
	env := expressions.Env{Variables: variables.(*expressions.Context)}
	return func() (any, error) { return expression.Evaluate(env) }
}

func pbinitiative(b *testing.B, source string) func() (any, error) {
	tree, err := peer.ParseString(source)
	if err != nil {
		b.Fatal(err)
	}
	// One interpreter serves every evaluation, which is the peer's fastest use.
	interpreter := peer.NewIntepreter()
	interpreter.Push(peer.Scope{
		"amount": peer.N(1500), "limit": peer.N(1200), "status": "open", "items": []any{peer.N(1), peer.N(2), peer.N(3)},
		"order": map[string]any{"total": peer.N(120.5), "customer": map[string]any{"tier": "gold"}},
	})
	return func() (any, error) { return tree.Eval(interpreter) }
}

// BenchmarkCondition alternates between the two, and reports the median time of
// each and how many times as fast Belay is.
func BenchmarkCondition(b *testing.B) {
	for _, condition := range conditions {
		b.Run(condition.name, func(b *testing.B) {
			ours, theirs := belay(b, condition.source), pbinitiative(b, condition.source)
			var ourTimes, theirTimes []float64
			for b.Loop() {
				ourTimes, theirTimes = append(ourTimes, nanoseconds(b, ours)), append(theirTimes, nanoseconds(b, theirs))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(ourTimes), "belay-ns")
			b.ReportMetric(median(theirTimes), "peer-ns")
			b.ReportMetric(median(theirTimes)/median(ourTimes), "times-as-fast")
		})
	}
}

func nanoseconds(b *testing.B, evaluate func() (any, error)) float64 {
	const batch = 1000
	start := time.Now()
	for range batch {
		if result, err := evaluate(); result != true || err != nil {
			b.Fatalf("got %v, %v", result, err)
		}
	}
	return float64(time.Since(start)) / batch
}

func median(times []float64) float64 {
	slices.Sort(times)
	return times[len(times)/2]
}
