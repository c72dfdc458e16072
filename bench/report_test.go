package main

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/internal/load"
)

func TestTheReportJudgesRatiosFromOneRun(t *testing.T) {
	measured := func(perSecond int, p50 time.Duration) result {
		return result{Result: load.Result{Completed: perSecond, Total: perSecond, Measured: time.Second, P50: p50}, cpu: time.Second, peakBytes: 200 << 20}
	}
	var out strings.Builder
	new(suite).print(&out, map[string]result{
		"dbos": measured(1000, 0), "grpc": measured(10_000, 0), "rest": measured(5900, 0), "nothing-grpc": measured(20_000, 0),
		"dbos-single": measured(250, 4*time.Millisecond), "single": measured(400, 2*time.Millisecond), "two-nodes": measured(3000, 0),
	})
	for _, want := range []string{
		"| 10000 | 10.0 | ≥ 10 × dbos: 10.00, met | 50% (≥ 55%: **missed**) | 0.0 ms | 0.0 ms | 33 µs | 200 MiB |",
		"≥ 7 × dbos: 5.90, **missed** |  |",
		"p50 ≤ 0.6 × dbos-single: 0.50, met",
		"| 3000 | 3.0 |  | 15% |",
		"under 200 MiB: **missed**",
	} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("the report lacks %q:\n%s", want, &out)
		}
	}
}

func TestRowsCompareOnlyWithRowsThatExist(t *testing.T) {
	for _, r := range rows {
		for _, other := range []string{r.peer, r.ceiling, r.target.base} {
			if other != "" && !slices.Contains(rowNames(), other) {
				t.Errorf("%s names the row %q", r.name, other)
			}
		}
	}
}
