package scenario

import (
	"time"

	"github.com/belay-bpmn/belay/internal/sandbox"
)

// moment is a time, or a duration from whenever it is used. The empty one is no time.
type moment string

func (r *reader) moment(n *node) moment {
	m := moment(r.text(n))
	if _, err := m.parse(sandbox.Epoch); err != nil {
		r.fail(n, "expected a duration such as PT15M or 15m, or a time such as 2030-01-31T09:00:00Z, found %q", m)
	}
	return m
}

func (m moment) parse(now time.Time) (time.Time, error) {
	if at, err := time.Parse(time.RFC3339, string(m)); err == nil || m == "" {
		return at.UTC(), nil
	}
	return sandbox.After(now, string(m))
}

func (m moment) at(now time.Time) time.Time {
	at, _ := m.parse(now) // reading it has checked it
	return at
}

func (m moment) from(now time.Time) time.Duration {
	if m == "" {
		return 0
	}
	return m.at(now).Sub(now)
}

// date is a date as a change to a task has it: nil to keep it, and the zero time to remove it.
func (m *moment) date(now time.Time) *time.Time {
	switch {
	case m == nil:
		return nil
	case *m == "":
		return new(time.Time)
	}
	return new(m.at(now))
}
