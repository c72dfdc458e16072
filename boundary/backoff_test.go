package boundary

import (
	"math"
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/expressions"
)

func TestReadBackoff(t *testing.T) {
	for want, values := range map[Backoff][4]expressions.Value{
		{Factor: 1}: {},
		{Delay: 1000, Factor: 2, MaxDelay: 60_000, Jitter: 0.5}: {"PT1S", "2", "PT1M", "0.5"},
		{Delay: 2000, Factor: 1.5, Jitter: 1}:                   {valueOf(t, `=duration("PT2S")`), valueOf(t, "=1.5"), nil, expressions.Int(1)},
	} {
		if got, err := ReadBackoff(values[0], values[1], values[2], values[3], 0); err != nil || got != want {
			t.Errorf("%v: got %+v (%v), want %+v", values, got, err, want)
		}
	}
	for want, values := range map[string][4]expressions.Value{
		"belay.retry.delay: expected a positive duration": {"-PT1S"},
		"belay.retry.factor: expected a number":           {nil, "NaN"},
		"belay.retry.maxDelay: expected an ISO 8601":      {nil, nil, true},
		"belay.retry.jitter: expected a number from 0":    {nil, nil, nil, "1.1"},
	} {
		if _, err := ReadBackoff(values[0], values[1], values[2], values[3], 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %q", values, err, want)
		}
	}
}

func TestBackoffGrowsToItsCap(t *testing.T) {
	b := Backoff{Delay: 1000, Factor: 2, MaxDelay: 5000}
	for retry, want := range map[int]int64{1: 1000, 2: 2000, 3: 4000, 4: 5000, math.MaxInt: 5000} {
		if got := b.Before(retry, 0); got != want {
			t.Errorf("retry %d: got %d, want %d", retry, got, want)
		}
	}
	if got := (Backoff{Delay: 1, Factor: 10}).Before(1000, 0); got != maxSpanMillis {
		t.Errorf("without a cap: got %d", got)
	}
	if got := (Backoff{Factor: 10}).Before(1000, 0); got != 0 {
		t.Errorf("without a delay: got %d", got)
	}
}

func TestJitterSpreadsWaitsRepeatably(t *testing.T) {
	b := Backoff{Delay: 1000, Factor: 1, Jitter: 0.5}
	var tenths [11]int
	for seed := range uint64(1000) {
		wait := b.Before(1, seed)
		if again := b.Before(1, seed); wait < 500 || wait > 1000 || wait != again {
			t.Fatalf("seed %d: got %d, then %d", seed, wait, again)
		}
		tenths[wait/100]++
	}
	for _, count := range tenths[5:10] {
		if count < 150 {
			t.Fatalf("neighbouring seeds are spread unevenly: %v", tenths)
		}
	}
}
