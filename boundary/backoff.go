package boundary

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/belay-bpmn/belay/expressions"
)

// Backoff says how long to wait before each retry.
type Backoff struct {
	// Delay is the first wait and MaxDelay the longest, in milliseconds. A
	// MaxDelay of 0 sets no cap.
	Delay, MaxDelay int64
	// Factor multiplies the wait at each retry. Jitter is the share of it, from
	// 0 to 1, that may be left out, so that jobs that failed together spread out.
	Factor, Jitter float64
}

// ReadBackoff reads the values of the belay.retry.* properties: each a string,
// a FEEL value, or nil when it is not set.
func ReadBackoff(delay, factor, maxDelay, jitter expressions.Value, now int64) (Backoff, error) {
	var b Backoff
	var err error
	if b.Delay, err = readWait(delay, 0, now); err != nil {
		return Backoff{}, fmt.Errorf("belay.retry.delay: %w", err)
	}
	if b.MaxDelay, err = readWait(maxDelay, 1, now); err != nil {
		return Backoff{}, fmt.Errorf("belay.retry.maxDelay: %w", err)
	}
	if b.Factor, err = readFactor(factor); err != nil {
		return Backoff{}, fmt.Errorf("belay.retry.factor: %w", err)
	}
	if b.Jitter, err = readJitter(jitter); err != nil {
		return Backoff{}, fmt.Errorf("belay.retry.jitter: %w", err)
	}
	return b, nil
}

// Before returns the milliseconds to wait before a retry, counted from 1. The
// jitter depends only on seed and retry.
func (b Backoff) Before(retry int, seed uint64) int64 {
	if b.Delay <= 0 {
		return 0
	}
	wait := min(float64(b.Delay)*math.Pow(max(1, b.Factor), float64(max(1, retry)-1)), maxSpanMillis)
	if b.MaxDelay > 0 {
		wait = min(wait, float64(b.MaxDelay))
	}
	if b.Jitter > 0 {
		wait *= 1 - b.Jitter*rand.New(rand.NewPCG(seed, uint64(retry))).Float64()
	}
	return int64(math.Round(wait))
}

// readWait reads a duration of at least least milliseconds; nil is 0.
func readWait(value expressions.Value, least, now int64) (int64, error) {
	if value == nil {
		return 0, nil
	}
	millis, err := ParseDuration(value, now)
	if err == nil && millis < least {
		return 0, fmt.Errorf("expected a positive duration, found %s", expressions.Describe(value))
	}
	return millis, err
}

func readFactor(value expressions.Value) (float64, error) {
	return readNumber(value, 1, math.MaxFloat64, "a number of at least 1")
}

func readJitter(value expressions.Value) (float64, error) {
	return readNumber(value, 0, 1, "a number from 0 to 1")
}

// readNumber reads a number from low to high; nil is low.
func readNumber(value expressions.Value, low, high float64, expected string) (float64, error) {
	number := math.NaN()
	switch v := value.(type) {
	case nil:
		number = low
	case expressions.Number:
		number = v.Float64()
	case string:
		if parsed, err := strconv.ParseFloat(strings.TrimSpace(v), 64); err == nil {
			number = parsed
		}
	}
	if number >= low && number <= high {
		return number, nil
	}
	return 0, fmt.Errorf("expected %s, found %s", expected, expressions.Describe(value))
}
