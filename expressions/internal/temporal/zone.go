// Package temporal holds FEEL's dates, times and durations. All are immutable.
package temporal

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // zones work on a machine that has no zone database
)

const maxOffsetSeconds = 18 * 3600

// Zone is a named time zone, a fixed offset or, as the zero value, none.
type Zone struct {
	location *time.Location
	name     string
}

// UTC is the offset zero.
var UTC = Zone{location: time.UTC}

var (
	offsetPattern = regexp.MustCompile(`^([+-])(\d\d):([0-5]\d)(?::([0-5]\d))?$`)
	// Java's ZoneId also has +2, +0230 and +023015, and each of them after UTC, GMT or UT.
	looseOffsetPattern = regexp.MustCompile(`^(UTC|GMT|UT)?([+-])(?:(\d)|(\d\d)(?::?([0-5]\d)(?::?([0-5]\d))?)?)$`)
	zoneNamePattern    = regexp.MustCompile(`^[A-Z][\w+-]*(?:/[A-Z][\w+-]*)*$`)
	locations          sync.Map // zone name to *time.Location; only real zones get in
)

// FixedZone returns the zone that is the given duration ahead of UTC.
func FixedZone(offset Duration) (Zone, bool) {
	if offset.Abs().seconds > maxOffsetSeconds {
		return Zone{}, false
	}
	return Zone{location: time.FixedZone("", int(offset.seconds))}, true
}

// ParseZone reads "Z", an offset such as "+02:00" or "+2", or a name such as "Europe/Berlin" or "GMT+2".
func ParseZone(text string) (Zone, bool) {
	if zone, ok := parseOffset(text); ok {
		return zone, true
	}
	if zone, ok := looseOffset(text); ok {
		return zone, true
	}
	return namedZone(text)
}

// looseOffset names the zone only if it has a prefix, and then as Java does: "GMT+02:00".
func looseOffset(text string) (Zone, bool) {
	if text == "UT" {
		return Zone{location: time.UTC, name: text}, true
	}
	m := match(looseOffsetPattern, text)
	if m == nil {
		return Zone{}, false
	}
	zone, ok := offsetOf(m[2], m[3]+m[4], m[5], m[6])
	if zone.name = strings.Clone(m[1]); zone.name != "" && zone.standardOffset() != 0 {
		zone.name += zone.offsetSuffix(zone.standardOffset())
	}
	return zone, ok
}

func parseOffset(text string) (Zone, bool) {
	if text == "Z" || text == "z" {
		return UTC, true
	}
	m := match(offsetPattern, text)
	if m == nil {
		return Zone{}, false
	}
	return offsetOf(m[1], m[2], m[3], m[4])
}

func offsetOf(sign, hours, minutes, seconds string) (Zone, bool) {
	total := int64(digits(hours)*3600 + digits(minutes)*60 + digits(seconds))
	if sign == "-" {
		total = -total
	}
	return FixedZone(Duration{seconds: total})
}

func namedZone(name string) (Zone, bool) {
	if known, ok := locations.Load(name); ok {
		return Zone{location: known.(*time.Location), name: name}, true
	}
	if zone, ok := looseOffset(name); ok && zone.name != "" {
		return zone, true
	}
	// "Local" would make a result depend on the machine.
	if name == "Local" || len(name) > maxText || !zoneNamePattern.MatchString(name) {
		return Zone{}, false
	}
	location, err := time.LoadLocation(name)
	if err != nil {
		return Zone{}, false
	}
	name = strings.Clone(name)
	locations.Store(name, location)
	return Zone{location: location, name: name}, true
}

// Name returns the zone's name, or "" for an offset or no zone.
func (z Zone) Name() string { return z.name }

// Exists reports whether there is a zone, which local times lack.
func (z Zone) Exists() bool { return z.location != nil }

// orUTC returns the location in which a value with this zone is stored.
func (z Zone) orUTC() *time.Location {
	if z.location == nil {
		return time.UTC
	}
	return z.location
}

// standardOffset is the offset of a time without a date: the zone's winter
// time, in a fixed year so that results never depend on when they are computed.
func (z Zone) standardOffset() int {
	_, january := time.Date(2025, time.January, 1, 0, 0, 0, 0, z.orUTC()).Zone()
	_, july := time.Date(2025, time.July, 1, 0, 0, 0, 0, z.orUTC()).Zone()
	return min(january, july)
}

// feelSuffix writes the zone as FEEL does: "@Europe/Berlin", or the offset.
func (z Zone) feelSuffix(offset int) string {
	if z.name != "" {
		return "@" + z.name
	}
	return z.offsetSuffix(offset)
}

func (z Zone) offsetSuffix(offset int) string {
	sign := "+"
	switch {
	case !z.Exists():
		return ""
	case offset == 0:
		return "Z"
	case offset < 0:
		sign, offset = "-", -offset
	}
	text := fmt.Sprintf("%s%02d:%02d", sign, offset/3600, offset/60%60)
	if offset%60 != 0 {
		text += fmt.Sprintf(":%02d", offset%60)
	}
	return text
}

// digits converts what a pattern has matched as a short number, or as nothing.
func digits(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}
