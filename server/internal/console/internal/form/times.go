package form

import (
	"strings"
	"time"
)

const (
	clockLayout  = "15:04"
	offsetLayout = "-07:00"
)

func (c *component) hasDate() bool { return c.Subtype != "time" }
func (c *component) hasTime() bool { return c.Subtype == "time" || c.Subtype == "datetime" }

// understandTime shows a variable as a date, a time, or the two in that order, in the zone of now.
func (c *component) understandTime(text string, now time.Time) (v value, shown []string) {
	if !c.hasTime() {
		if _, err := time.Parse(time.DateOnly, text); err != nil {
			return nil, nil
		}
		return text, []string{text}
	}
	// FEEL writes the zone's name after the offset.
	moment, _, _ := strings.Cut(text, "[")
	moment, _, _ = strings.Cut(moment, "@")
	zone := now.Location()
	if !c.hasDate() {
		moment, zone = now.Format(time.DateOnly)+"T"+moment, offsetOf(now)
	}
	for _, layout := range []string{"15:04Z07:00", "15:04:05Z07:00", "15:04", "15:04:05"} {
		if t, err := time.ParseInLocation(time.DateOnly+"T"+layout, moment, zone); err == nil {
			if t = t.In(zone); c.hasDate() {
				shown = []string{t.Format(time.DateOnly)}
			}
			return text, append(shown, t.Format(clockLayout))
		}
	}
	return nil, nil
}

// offsetOf is the zone for a time without a date: the offset that holds now.
func offsetOf(now time.Time) *time.Location { return time.FixedZone(now.Zone()) }

// parseTime reads the controls of a date, a time or both, and writes them as the form asks.
func (c *component) parseTime(typed []string, now time.Time) (value, *Error) {
	day, clock, zone := at(typed, 0), at(typed, 1), now.Location()
	switch {
	case day == "" && clock == "":
		return nil, nil
	case !c.hasTime():
		if _, err := time.Parse(time.DateOnly, day); err != nil {
			return nil, &Error{Rule: "date", Text: "must be a date, such as 2030-01-31"}
		}
		return day, nil
	case !c.hasDate():
		day, clock, zone = now.Format(time.DateOnly), day, offsetOf(now)
	case day == "" || clock == "":
		return nil, &Error{Rule: "date", Text: "needs both a date and a time"}
	}
	t, err := time.ParseInLocation(time.DateOnly+" "+clockLayout, day+" "+clock, zone)
	if err != nil {
		return nil, &Error{Rule: "date", Text: "must be a time such as 14:30, on a day that exists"}
	}
	layout := clockLayout
	if c.hasDate() {
		layout = time.DateOnly + "T" + clockLayout
	}
	switch c.TimeFormat {
	case "utc_offset":
		return t.Format(layout + offsetLayout), nil
	case "utc_normalized":
		return t.UTC().Format(layout) + "Z", nil
	}
	return t.Format(layout), nil
}
