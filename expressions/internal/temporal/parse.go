package temporal

import (
	"regexp"
	"strings"

	"github.com/belay-bpmn/belay/expressions/internal/decimal"
)

// maxText is longer than any temporal value, and spares the patterns a long text.
const maxText = 128

var (
	datePattern     = regexp.MustCompile(`^(-?(?:\d{4}|[1-9]\d{4,8}))-(\d\d)-(\d\d)$`)
	timePattern     = regexp.MustCompile(`^T?(\d\d):(\d\d)(?::(\d\d(?:\.\d+)?))?(.*)$`)
	monthsPattern   = regexp.MustCompile(`^(-?)P(?:(-?\d+)Y)?(?:(-?\d+)M)?$`)
	durationPattern = regexp.MustCompile(`^(-?)P(?:(-?\d+)D)?(?:T(?:(-?\d+)H)?(?:(-?\d+)M)?(?:(-?\d+(?:\.\d*)?)S)?)?$`)
)

func match(pattern *regexp.Regexp, text string) []string {
	if len(text) > maxText {
		return nil
	}
	return pattern.FindStringSubmatch(text)
}

// Parse reads whichever of the five types the text is.
func Parse(text string) (Value, bool) {
	if date, ok := ParseDate(text); ok {
		return date, true
	}
	if clock, ok := ParseTime(text); ok {
		return clock, true
	}
	if moment, ok := ParseDateTime(text); ok {
		return moment, true
	}
	return ParseDuration(text)
}

// ParseDate reads "2020-04-06".
func ParseDate(text string) (Date, bool) {
	m := match(datePattern, text)
	if m == nil {
		return Date{}, false
	}
	return NewDate(digits(m[1]), digits(m[2]), digits(m[3]))
}

// ParseTime reads "08:00:00", followed by nothing, an offset or "@Europe/Berlin".
func ParseTime(text string) (Time, bool) {
	m := match(timePattern, text)
	if m == nil {
		return Time{}, false
	}
	var zone Zone
	ok := true
	if name, named := strings.CutPrefix(m[4], "@"); named {
		zone, ok = namedZone(name)
	} else if m[4] != "" {
		zone, ok = parseOffset(m[4])
	}
	if !ok {
		return Time{}, false
	}
	seconds, _ := decimal.Parse(m[3]) // zero when left out
	second, _ := DurationOf(seconds)
	return NewTime(digits(m[1]), digits(m[2]), second, zone)
}

// ParseDateTime reads a date, "T" and a time. It also takes a date alone, the
// time 24:00:00, and what ISO writes: an offset followed by "[Europe/Berlin]".
func ParseDateTime(text string) (DateTime, bool) {
	if moment, name, found := strings.Cut(text, "["); found {
		name, closed := strings.CutSuffix(name, "]")
		zone, known := ParseZone(name)
		parsed, ok := ParseDateTime(moment)
		return parsed.In(zone), ok && closed && known
	}
	dateText, timeText, hasTime := strings.Cut(text, "T")
	date, ok := ParseDate(dateText)
	if !ok || !hasTime {
		return date.Start(Zone{}), ok
	}
	if zone, endOfDay := strings.CutPrefix(timeText, "24:00:00"); endOfDay && !strings.HasPrefix(zone, ".") {
		date, ok = date.Add(Duration{seconds: secondsPerDay})
		timeText = "00:00:00" + zone
	}
	clock, valid := ParseTime(timeText)
	return date.At(clock), ok && valid
}

// ParseDuration reads "P1Y2M" as Months, or "P1DT2H" as a Duration.
func ParseDuration(text string) (Value, bool) {
	if strings.HasSuffix(text, "P") || strings.HasSuffix(text, "T") {
		return nil, false
	}
	if m := match(monthsPattern, text); m != nil {
		return MonthsOf(total(m, 12, 1))
	}
	if m := match(durationPattern, text); m != nil {
		return DurationOf(total(m, secondsPerDay, 3600, 60, 1))
	}
	return nil, false
}

// total adds up a matched duration: its sign, then one number for each unit.
// Numbers no longer than maxText cannot leave the range of decimals.
func total(m []string, units ...int64) (sum decimal.Number) {
	for i, unit := range units {
		if m[i+2] != "" {
			n, _ := decimal.Parse(m[i+2])
			n, _ = n.Mul(decimal.Int(unit))
			sum, _ = sum.Add(n)
		}
	}
	if m[1] == "-" {
		return sum.Neg()
	}
	return sum
}
