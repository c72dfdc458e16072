package api

import (
	"fmt"
	"strings"
	"time"
)

// JobSettings hold back the jobs of a type. The zero value holds back nothing.
type JobSettings struct {
	// Paused has no job handed out.
	Paused bool `json:"paused"`
	// MaxActive bounds the jobs that workers hold at once, and PerSecond those handed out in any one second.
	MaxActive int `json:"maxActive"`
	PerSecond int `json:"perSecond"`
	// BreakAfter is the number of different jobs that open the circuit breaker by failing or
	// timing out with no success between them. Jobs then wait and keep their retries.
	BreakAfter int `json:"breakAfter"`
	// BreakForMillis is the time between tries of one job while the breaker is open.
	BreakForMillis int64 `json:"breakFor"`
}

// Breaker is the state of a circuit breaker. It is empty where there is none.
type Breaker string

// The states of a circuit breaker.
const (
	BreakerIsClosed Breaker = "closed"
	BreakerIsOpen   Breaker = "open"
	// BreakerIsRecovering is closed, and lets the backlog out gradually.
	BreakerIsRecovering Breaker = "recovering"
)

// The types of the events that belong to no instance.
const (
	// BreakerOpened and BreakerClosed have the job type as their Name, and any host as their Target.
	BreakerOpened EntryType = "breaker opened"
	BreakerClosed EntryType = "breaker closed"
	// CommandRefused is a command that an application committed in its own transaction. Value
	// has its variables, Reason its other arguments as JSON, and Key the job of a completion.
	CommandRefused EntryType = "command refused"
)

// JobType is how the jobs of a type stand or, for the REST connector, those for one Host.
type JobType struct {
	Type string `json:"type"`
	Host string `json:"host,omitzero"`
	// IsInherited is set for a host whose limits and breaker are those of its type. Paused is always its own.
	JobSettings `json:",inline"`
	IsInherited bool `json:"inherited,omitzero"`

	// Backlog counts the jobs that wait for a worker, of which the oldest was created at
	// WaitingSince. For a host it counts only those that have been held back.
	Backlog      int       `json:"backlog"`
	WaitingSince time.Time `json:"waitingSince,omitzero"`
	// Active counts the jobs that workers hold. For a host they are counted only under MaxActive.
	Active int `json:"active"`
	// Workers counts those that this node has seen in the last minute. Attempts counts about how many
	// have ended on it in the last one to two minutes, and Failures those that failed or timed out.
	Workers  int `json:"workers"`
	Attempts int `json:"attempts"`
	Failures int `json:"failures"`

	Breaker Breaker `json:"breaker,omitzero"`
	// Held says why no job is handed out now, if that is so.
	Held string `json:"held,omitzero"`
}

// FailureRate is the share of the Attempts that failed, in percent.
func (t JobType) FailureRate() int { return 100 * t.Failures / max(t.Attempts, 1) }

// WithPause gives the settings that pause or resume the type or host, and change nothing else.
func (t JobType) WithPause(isPaused bool) JobSettings {
	if t.IsInherited {
		return JobSettings{Paused: isPaused}
	}
	t.Paused = isPaused
	return t.JobSettings
}

// Summary says what is set, for people. It is empty for the zero value.
func (s JobSettings) Summary() string {
	var parts []string
	add := func(isSet bool, format string, args ...any) {
		if isSet {
			parts = append(parts, fmt.Sprintf(format, args...))
		}
	}
	add(s.Paused, "paused")
	add(s.MaxActive > 0, "%d at once", s.MaxActive)
	add(s.PerSecond > 0, "%d a second", s.PerSecond)
	add(s.BreakAfter > 0, "break after %d for %s", s.BreakAfter, time.Duration(s.BreakForMillis)*time.Millisecond)
	return strings.Join(parts, ", ")
}
