package boundary

import (
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // Zone names must mean the same on every machine.

	"github.com/belay-bpmn/belay/expressions"
)

// clockLayouts holds ISO 8601 date-times with and without seconds.
var clockLayouts = []string{"2006-01-02T15:04:05", "2006-01-02T15:04"}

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
	for _, layout := range clockLayouts {
		if t, err := time.ParseInLocation(layout+"Z07:00", clock, time.UTC); err == nil {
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

// cutZone takes a final [Europe/Berlin], or FEEL's @Europe/Berlin, off text.
func cutZone(text string) (clock string, zone *time.Location, err error) {
	clock, name, found := strings.Cut(text, "@")
	if inner, bracketed := strings.CutSuffix(text, "]"); bracketed {
		clock, name, found = strings.Cut(inner, "[")
	}
	if !found {
		return text, nil, nil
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
