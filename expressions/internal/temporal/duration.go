package temporal

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/belay-bpmn/belay/expressions/internal/decimal"
)

const (
	nanosPerSecond = 1_000_000_000
	secondsPerDay  = 86_400
	maxYear        = 999_999_999

	// Durations span the whole calendar, and no sum of them overflows.
	maxMonths  = 2 * 12 * maxYear
	maxSeconds = 31 * secondsPerDay * maxMonths
)

// Duration is a days and time duration.
type Duration struct {
	seconds int64
	nanos   int64 // less than a second, and never of the opposite sign
}

func newDuration(seconds, nanos int64) Duration {
	seconds, nanos = seconds+nanos/nanosPerSecond, nanos%nanosPerSecond
	switch {
	case seconds > 0 && nanos < 0:
		return Duration{seconds - 1, nanos + nanosPerSecond}
	case seconds < 0 && nanos > 0:
		return Duration{seconds + 1, nanos - nanosPerSecond}
	}
	return Duration{seconds, nanos}
}

// Millis is the duration of so many milliseconds.
func Millis(n int64) Duration { return newDuration(n/1000, n%1000*1e6) }

// DurationOf returns the duration of so many seconds, cut to nanoseconds.
func DurationOf(seconds decimal.Number) (Duration, bool) {
	whole, ok := seconds.Truncate().Int64()
	if !ok || whole < -maxSeconds || whole > maxSeconds {
		return Duration{}, false
	}
	// A fraction of a second, in nanoseconds, is always in range.
	fraction, _ := seconds.Sub(decimal.Int(whole))
	fraction, _ = fraction.Mul(decimal.Int(nanosPerSecond))
	nanos, _ := fraction.Truncate().Int64()
	return newDuration(whole, nanos), true
}

// Seconds returns the whole length in seconds.
func (d Duration) Seconds() decimal.Number {
	total, _ := decimal.Int(d.seconds).Add(decimal.Scaled(d.nanos, 9))
	return total
}

// Parts splits the duration into days, hours, minutes and whole seconds.
func (d Duration) Parts() (days, hours, minutes, seconds int64) {
	return d.seconds / secondsPerDay, d.seconds / 3600 % 24, d.seconds / 60 % 60, d.seconds % 60
}

// Add returns d + e.
func (d Duration) Add(e Duration) (Duration, bool) {
	sum := newDuration(d.seconds+e.seconds, d.nanos+e.nanos)
	return sum, sum.Abs().seconds <= maxSeconds
}

// Neg returns -d.
func (d Duration) Neg() Duration { return Duration{-d.seconds, -d.nanos} }

// Abs returns d without its sign.
func (d Duration) Abs() Duration {
	if d.Cmp(Duration{}) < 0 {
		return d.Neg()
	}
	return d
}

// Cmp orders durations by length.
func (d Duration) Cmp(e Duration) int {
	return cmp.Or(cmp.Compare(d.seconds, e.seconds), cmp.Compare(d.nanos, e.nanos))
}

// String writes the duration in ISO 8601, such as "P1DT2H".
func (d Duration) String() string {
	if d == (Duration{}) {
		return "P0D"
	}
	if d != d.Abs() {
		return "-" + d.Neg().String()
	}
	days, hours, minutes, seconds := d.Parts()
	clock := part(hours, "H") + part(minutes, "M")
	if seconds != 0 || d.nanos != 0 {
		clock += Duration{seconds, d.nanos}.Seconds().String() + "S"
	}
	return strings.TrimSuffix("P"+part(days, "D")+"T"+clock, "T")
}

// ISO is the same as String.
func (d Duration) ISO() string { return d.String() }

// Months is a years and months duration.
type Months int64

// MonthsOf returns the duration of so many whole months.
func MonthsOf(months decimal.Number) (Months, bool) {
	whole, ok := months.Truncate().Int64()
	return Months(whole), ok && -maxMonths <= whole && whole <= maxMonths
}

// Number returns the whole length in months.
func (m Months) Number() decimal.Number { return decimal.Int(int64(m)) }

// String writes the duration in ISO 8601, such as "P1Y2M".
func (m Months) String() string {
	switch {
	case m == 0:
		return "P0Y"
	case m < 0:
		return "-" + (-m).String()
	}
	return "P" + part(int64(m/12), "Y") + part(int64(m%12), "M")
}

// ISO is the same as String.
func (m Months) ISO() string { return m.String() }

func part(n int64, unit string) string {
	if n == 0 {
		return ""
	}
	return strconv.FormatInt(n, 10) + unit
}
