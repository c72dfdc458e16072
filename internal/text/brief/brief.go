// Package brief writes figures for people to read at a glance.
package brief

import (
	"strconv"
	"strings"
	"time"
)

// units each serve until the next is reached.
var units = []struct {
	from, size time.Duration
	name       string
}{{48 * time.Hour, 24 * time.Hour, " days"}, {2 * time.Hour, time.Hour, " h"}, {2 * time.Minute, time.Minute, " min"}, {time.Second, time.Second, " s"}}

// Duration has one unit, and a decimal while the number is small.
func Duration(d time.Duration) string {
	for _, unit := range units {
		if n, decimals := float64(d)/float64(unit.size), 0; d >= unit.from {
			if n < 20 {
				decimals = 1
			}
			return strings.TrimSuffix(strconv.FormatFloat(n, 'f', decimals, 64), ".0") + unit.name
		}
	}
	return strconv.FormatInt(d.Milliseconds(), 10) + " ms"
}

// Share is a part as a percentage, which is never rounded to none or to all.
func Share(part, whole int) string {
	switch percent := (200*part + whole) / max(2*whole, 1); {
	case percent == 0 && part > 0:
		return "<1%"
	case percent == 100 && part < whole:
		return ">99%"
	default:
		return strconv.Itoa(percent) + "%"
	}
}
