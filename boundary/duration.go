package boundary

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/belay-bpmn/belay/expressions"
)

const (
	millisPerDay = 24 * 60 * 60 * 1000
	// millisPerMonth is the mean Gregorian month. It serves only for estimates.
	millisPerMonth = 2_629_746_000
	// maxSpanMillis bounds each part of a duration, so that no sum overflows.
	maxSpanMillis = 10_000 * 12 * millisPerMonth
)

// span is an ISO 8601 duration. Months and days follow the calendar, so their
// length depends on when and where they begin.
type span struct{ months, days, millis int64 }

var spanPattern = regexp.MustCompile(`^([-+])?P` +
	`(?:([-+]?\d+)Y)?(?:([-+]?\d+)M)?(?:([-+]?\d+)W)?(?:([-+]?\d+)D)?` +
	`(?:T(?:([-+]?\d+)H)?(?:([-+]?\d+)M)?(?:([-+]?\d+)(?:[.,](\d+))?S)?)?$`)

// spanUnits holds the unit of each whole number in spanPattern.
var spanUnits = []span{{months: 12}, {months: 1}, {days: 7}, {days: 1}, {millis: 3_600_000}, {millis: 60_000}, {millis: 1000}}

// ParseDuration returns the length of ISO 8601 text or of a FEEL duration.
// Months are counted in UTC, beginning at from.
func ParseDuration(value expressions.Value, from int64) (millis int64, err error) {
	text, ok := temporalText(value)
	if !ok {
		return 0, notADuration(value)
	}
	s, err := parseSpan(text)
	if err != nil {
		return 0, err
	}
	return s.after(time.UnixMilli(from).UTC(), 1) - from, nil
}

func notADuration(found expressions.Value) error {
	return fmt.Errorf("expected an ISO 8601 duration such as PT15M or P2D, found %s", expressions.Describe(found))
}

// temporalText returns a string or a FEEL temporal value as text.
func temporalText(value expressions.Value) (string, bool) {
	if text, ok := value.(string); ok {
		return strings.TrimSpace(text), true
	}
	return expressions.TemporalText(value)
}

func parseSpan(text string) (span, error) {
	upper := strings.ToUpper(text)
	match := spanPattern.FindStringSubmatch(upper)
	if match == nil || strings.HasSuffix(upper, "P") || strings.HasSuffix(upper, "T") {
		return span{}, notADuration(text)
	}
	var sum span
	for i, unit := range spanUnits {
		if match[i+2] == "" {
			continue
		}
		n, err := strconv.ParseInt(match[i+2], 10, 64)
		if limit := maxSpanMillis / unit.estimate(); err != nil || n > limit || n < -limit {
			return span{}, fmt.Errorf("expected a duration of at most 10,000 years, found %s", expressions.Describe(text))
		}
		sum = sum.plus(unit, n)
	}
	seconds, fraction := match[8], match[9]
	sum.millis += signOf(seconds) * fractionMillis(fraction)
	return span{}.plus(sum, signOf(match[1])), nil
}

func signOf(number string) int64 {
	if strings.HasPrefix(number, "-") {
		return -1
	}
	return 1
}

// fractionMillis reads the digits after a decimal point. It rounds up, because
// a timer may be late but never early.
func fractionMillis(digits string) int64 {
	digits += "000"
	millis, _ := strconv.ParseInt(digits[:3], 10, 64)
	if strings.Trim(digits[3:], "0") != "" {
		millis++
	}
	return millis
}

func (s span) plus(other span, times int64) span {
	return span{s.months + times*other.months, s.days + times*other.days, s.millis + times*other.millis}
}

// estimate is the mean length of s.
func (s span) estimate() int64 {
	return s.months*millisPerMonth + s.days*millisPerDay + s.millis
}

// after returns origin plus n times s, by the calendar of origin's zone. A day
// that the month lacks becomes the month's last.
func (s span) after(origin time.Time, n int64) int64 {
	if n == 0 || (s.months == 0 && s.days == 0) {
		return origin.UnixMilli() + n*s.millis
	}
	year, month, day := origin.Date()
	month += time.Month(n * s.months)
	day = min(day, time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC).Day()) + int(n*s.days)
	wall := time.Date(year, month, day, origin.Hour(), origin.Minute(), origin.Second(), origin.Nanosecond(), time.UTC)
	return inZone(wall, origin.Location()).UnixMilli() + n*s.millis
}

// inZone returns the moment at which the clocks of zone show wall, given in
// UTC. A time that daylight saving skips moves forward, never back.
func inZone(wall time.Time, zone *time.Location) time.Time {
	t := time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), wall.Second(), wall.Nanosecond(), zone)
	_, offset := t.Zone()
	shown := t.Add(time.Duration(offset) * time.Second)
	return t.Add(max(0, wall.Sub(shown)))
}
