package boundary

import (
	"fmt"
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // Zone names must mean the same on every machine.

	"github.com/belay-bpmn/belay/expressions"
)

// The layouts of ISO 8601 date-times, with and without seconds, and of their offsets.
var (
	clockLayouts  = []string{"2006-01-02T15:04:05", "2006-01-02T15:04"}
	offsetLayouts = []string{"Z07:00", "Z07"}
)

// fixedZone matches Java's names for a zone that is only an offset, such as GMT+02:00.
var fixedZone = regexp.MustCompile(`^(?:GMT|UTC?)?([-+]\d\d(?::\d\d)?)$`)

// ParseDate reads a FEEL date and time, or ISO 8601 text with Z, an offset or a
// zone: 2026-03-01T09:00:00+01:00[Europe/Berlin]. The result is in that zone.
// A FEEL value that has none is taken as UTC.
func ParseDate(value expressions.Value) (time.Time, error) {
	text, _ := temporalText(value)
	clock, zone, err := cutZone(text)
	if err != nil {
		return time.Time{}, err
	}
	_, isText := value.(string)
	clock = strings.ToUpper(clock)
	for _, layout := range clockLayouts {
		if t, ok := parseWithOffset(layout, clock); ok {
			if zone != nil {
				t = t.In(zone)
			}
			return t, nil
		}
		if wall, err := time.Parse(layout, clock); err == nil && zone != nil {
			return inZone(wall, zone), nil
		} else if err == nil && !isText {
			return wall, nil
		}
	}
	return time.Time{}, fmt.Errorf("expected an ISO 8601 date and time with Z or an offset, such as 2026-03-01T09:00:00Z, found %s",
		expressions.Describe(value))
}

func parseWithOffset(layout, text string) (time.Time, bool) {
	for _, offset := range offsetLayouts {
		if t, err := time.ParseInLocation(layout+offset, text, time.UTC); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}

// cutZone takes a final [Europe/Berlin], or FEEL's @Europe/Berlin, off text.
func cutZone(text string) (clock string, zone *time.Location, err error) {
	clock, name, found := strings.Cut(text, "@")
	if inner, bracketed := strings.CutSuffix(text, "]"); bracketed {
		clock, name, found = strings.Cut(inner, "[")
	}
	if !found {
		return text, nil, nil
	}
	if match := fixedZone.FindStringSubmatch(name); match != nil {
		if t, ok := parseWithOffset("", match[1]); ok {
			return clock, t.Location(), nil
		}
	}
	// LoadLocation takes "" for UTC, and "Local" for whatever this machine is set to.
	zone, err = time.LoadLocation(name)
	if err != nil || name == "" || name == "Local" {
		return "", nil, fmt.Errorf("expected a time zone such as Europe/Berlin, found %s", expressions.Describe(name))
	}
	return clock, zone, nil
}

// ceilMillis rounds t up, because a timer may be late but never early.
func ceilMillis(t time.Time) int64 {
	return t.Add(time.Millisecond - 1).UnixMilli()
}
