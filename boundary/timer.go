package boundary

import (
	"fmt"
	"time"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/expressions"
)

// endless is the Left of a cycle without a count.
const endless = -1

// Firing is the next time at which a timer fires, with what is needed to find
// the one after it.
type Firing struct {
	// Due may lie in the past, which means at once.
	Due int64
	// Anchor is the origin of a cycle's grid. Counting from it, and not from
	// Due, keeps month ends and daylight saving from shifting the rhythm.
	Anchor int64
	// Left counts the firings after this one; -1 is endless.
	Left int
}

// FirstFiring schedules a timer whose value is a string or a FEEL temporal
// value. ok is false for a cycle that never fires, such as R0/PT1H.
func FirstFiring(t bpmn.TimerType, value expressions.Value, now int64) (f Firing, ok bool, err error) {
	switch t {
	case bpmn.TimerDate:
		date, err := ParseDate(value)
		if err != nil {
			return Firing{}, false, err
		}
		return Firing{Due: ceilMillis(date), Anchor: now}, true, nil
	case bpmn.TimerDuration:
		millis, err := ParseDuration(value, now)
		if err != nil {
			return Firing{}, false, err
		}
		return Firing{Due: now + max(0, millis), Anchor: now}, true, nil
	case bpmn.TimerCycle:
		c, err := parseCycle(value)
		if err != nil {
			return Firing{}, false, err
		}
		f, ok = c.first(now)
		return f, ok, nil
	}
	return Firing{}, false, fmt.Errorf("expected a date, duration or cycle timer, found %q", t)
}

// NextFiring returns the firing after previous, given the cycle's present
// value. The count that remains is previous's, whatever the cycle now says.
// Firings missed before now are skipped, and do not count.
func NextFiring(cycle expressions.Value, previous Firing, now int64) (f Firing, ok bool, err error) {
	if previous.Left == 0 {
		return Firing{}, false, nil
	}
	c, err := parseCycle(cycle)
	if err != nil {
		return Firing{}, false, err
	}
	f = Firing{Anchor: previous.Anchor, Left: max(endless, previous.Left-1)}
	now = max(now, previous.Due)
	switch {
	case c.cron != nil:
		f.Due, ok = c.cronAfter(now)
		return f, ok, nil
	case c.interval == span{}:
		if f.Left == endless {
			return Firing{}, false, needsInterval(cycle)
		}
		f.Due = now
		return f, true, nil
	}
	// A changed interval starts a new grid at the last due time.
	if c.gridAfter(f.Anchor, previous.Due-1) != previous.Due {
		f.Anchor = previous.Due
	}
	f.Due = c.gridAfter(f.Anchor, now)
	return f, true, nil
}

func (c schedule) first(now int64) (Firing, bool) {
	if c.count == 0 {
		return Firing{}, false
	}
	f := Firing{Anchor: now, Left: max(endless, c.count-1)}
	if c.start != nil {
		f.Anchor = ceilMillis(*c.start)
	}
	ok := true
	switch {
	case c.cron != nil:
		f.Due, ok = c.cronAfter(now)
	case c.interval == span{}:
		f.Due = max(now, f.Anchor)
	case c.start != nil:
		f.Due = c.gridAfter(f.Anchor, now-1)
	default:
		f.Due = c.gridAfter(f.Anchor, now)
	}
	return f, ok
}

// gridAfter returns the first of anchor, anchor + interval, ... that is later
// than t. The estimate is off by a few days at most, however far away t is.
func (c schedule) gridAfter(anchor, t int64) int64 {
	origin := time.UnixMilli(anchor).UTC()
	if c.start != nil {
		origin = origin.In(c.start.Location())
	}
	n := max(0, (t-anchor)/c.interval.estimate())
	for n > 0 && c.interval.after(origin, n-1) > t {
		n--
	}
	for c.interval.after(origin, n) <= t {
		n++
	}
	return c.interval.after(origin, n)
}

func (c schedule) cronAfter(t int64) (due int64, ok bool) {
	next := c.cron.Next(time.UnixMilli(t).UTC())
	return next.UnixMilli(), !next.IsZero()
}
