// Package gates applies the settings of job types: a pause, limits, and a circuit breaker.
//
// Each job type that has settings has a gate; the REST connector has one for each host.
// A gate is stored in the commit that changes it, so that it holds across restarts and nodes.
// All of this belongs to the loop's goroutine.
package gates

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/interpreter"
)

// Name is a job type and, for the REST connector, a host.
type Name struct{ Type, Host string }

func (n Name) String() string {
	if n.Host == "" {
		return fmt.Sprintf("the job type %q", n.Type)
	}
	return fmt.Sprintf("the host %q", n.Host)
}

// gate decides about the jobs of one Name. Times are the engine's, in Unix milliseconds.
type gate struct {
	name     Name
	settings api.JobSettings
	// hasParked says that jobs may wait in the host's own lane.
	hasParked, isChanged bool
	Memory
}

// Memory is what a gate remembers. Its JSON is stored: keep the names.
type Memory struct {
	// Active lists the jobs that workers hold, under MaxActive.
	Active []api.Key `json:"active,omitzero"`
	// Sent is what was handed out in the last second, under a limit on the rate.
	Sent []Sent `json:"sent,omitzero"`
	// Failed lists the jobs that have failed since the last success, while the breaker is closed.
	Failed []api.Key `json:"failed,omitzero"`
	// OpenedAt is set while the breaker is open. Tried is the job that was last tried, at TriedAt.
	OpenedAt int64   `json:"openedAt,omitzero"`
	TriedAt  int64   `json:"triedAt,omitzero"`
	Tried    api.Key `json:"tried,omitzero"`
	ClosedAt int64   `json:"closedAt,omitzero"`
	// HeldAt is the last time at which jobs are known to have been held back.
	HeldAt int64 `json:"heldAt,omitzero"`
}

// Sent counts jobs that were handed out shortly before a time.
type Sent struct {
	At   int64 `json:"at"`
	Jobs int   `json:"jobs"`
}

const (
	second = 1000
	// sentTogether is the span within which hand-outs share a Sent.
	sentTogether = 50
	// A breaker that has closed lets out firstRate jobs in the first second, and twice as many in each of the next.
	firstRate, recoverySeconds = 10, 10
	// A stored time that is further ahead than maxSkew is from before the clock was set back.
	maxSkew = 5 * second

	// Never is the Until of a hold that no passing of time ends.
	Never     = math.MaxInt64
	unlimited = math.MaxInt
)

// Pass says how many jobs may be handed out now.
type Pass struct {
	Jobs int
	// Until is when to ask again if that is none.
	Until int64
	// IsTrial is set while the breaker is open. The job should then be the next after Tried.
	IsTrial bool
	Tried   api.Key
}

func (g *gate) isOpen() bool { return g.OpenedAt != 0 }

func (g *gate) isRecovering(now int64) bool {
	return g.ClosedAt != 0 && now > g.ClosedAt-maxSkew && now < g.ClosedAt+recoverySeconds*second
}

// rate is the most jobs of one second.
func (g *gate) rate(now int64) int {
	rate := unlimited
	if g.settings.PerSecond > 0 {
		rate = g.settings.PerSecond
	}
	if g.isRecovering(now) {
		rate = min(rate, firstRate<<(max(now-g.ClosedAt, 0)/second))
	}
	return rate
}

func (g *gate) isFull() bool {
	return g.settings.MaxActive > 0 && len(g.Active) >= g.settings.MaxActive
}

func (g *gate) nextTry() int64 { return g.TriedAt + g.settings.BreakForMillis }

func (g *gate) pass(now int64) Pass {
	if g.settings.Paused || g.isFull() {
		return Pass{Until: Never}
	}
	jobs := g.rate(now)
	g.Sent = slices.DeleteFunc(g.Sent, func(s Sent) bool { return jobs == unlimited || s.At+second <= now || s.At > now+maxSkew })
	for _, s := range g.Sent {
		jobs -= s.Jobs
	}
	switch {
	case jobs <= 0:
		return Pass{Until: g.Sent[0].At + second}
	case g.isOpen() && now < g.nextTry() && now > g.TriedAt-maxSkew:
		return Pass{Until: g.nextTry()}
	case g.isOpen():
		return Pass{Jobs: 1, IsTrial: true, Tried: g.Tried}
	case g.settings.MaxActive > 0:
		jobs = min(jobs, g.settings.MaxActive-len(g.Active))
	}
	return Pass{Jobs: jobs}
}

// handedOut counts a job that a worker has been given.
func (g *gate) handedOut(now int64, job api.Key) {
	if g.settings.MaxActive > 0 {
		g.Active = append(g.Active, job)
	}
	if last := len(g.Sent) - 1; last >= 0 && g.Sent[last].At/sentTogether >= now/sentTogether {
		g.Sent[last] = Sent{max(now, g.Sent[last].At), g.Sent[last].Jobs + 1}
	} else if g.rate(now) != unlimited {
		g.Sent = append(g.Sent, Sent{now, 1})
	}
	if g.isOpen() {
		g.Tried, g.TriedAt = job, now
	}
	if g.pass(now).Jobs == 0 {
		g.HeldAt = now
	}
	g.isChanged = true
}

// answered frees the place of a job that no worker holds any more, and reports whether that was the only way in.
func (g *gate) answered(now int64, job api.Key) (wasFull bool) {
	at := slices.Index(g.Active, job)
	if at < 0 {
		return false
	}
	if wasFull = g.isFull(); wasFull {
		g.HeldAt = now
	}
	g.Active, g.isChanged = slices.Delete(g.Active, at, at+1), true
	return wasFull
}

// failed counts a failed attempt towards opening the breaker.
func (g *gate) failed(now int64, attempt interpreter.FailedAttempt) interpreter.Verdict {
	isAgain := slices.Contains(g.Failed, attempt.Job)
	if !isAgain && !g.isOpen() {
		g.Failed, g.isChanged = append(g.Failed, attempt.Job), true
	}
	if len(g.Failed) >= g.settings.BreakAfter {
		g.Failed, g.OpenedAt, g.TriedAt, g.Tried, g.ClosedAt, g.isChanged = nil, now, now, slices.Max(g.Failed), 0, true
	}
	if !g.isOpen() && (isAgain || attempt.IsFirst) {
		return interpreter.Verdict{DoubtMillis: g.settings.BreakForMillis}
	}
	return interpreter.Verdict{IsOutage: g.isOpen()}
}

// succeeded closes the breaker, and forgets the failures.
func (g *gate) succeeded(now int64) {
	if g.isOpen() {
		g.ClosedAt, g.HeldAt = now, now
	}
	g.Failed, g.OpenedAt, g.isChanged = nil, 0, true
}

func (g *gate) breaker(now int64) api.Breaker {
	switch {
	case g.isOpen():
		return api.BreakerIsOpen
	case g.isRecovering(now):
		return api.BreakerIsRecovering
	case g.settings.BreakAfter > 0:
		return api.BreakerIsClosed
	}
	return ""
}

// why says what holds jobs back now, if anything.
func (g *gate) why(now int64) string {
	switch {
	case g.settings.Paused:
		return fmt.Sprintf("%s is paused", g.name)
	case g.isOpen():
		return fmt.Sprintf("the circuit breaker of %s has been open since %s; one job is tried every %s",
			g.name, state.TimeOf(g.OpenedAt).Format(time.RFC3339), millis(g.settings.BreakForMillis))
	case g.isFull():
		return fmt.Sprintf("%s has its most active jobs, %d", g.name, g.settings.MaxActive)
	case g.pass(now).Jobs > 0:
		return ""
	case g.rate(now) == g.settings.PerSecond:
		return fmt.Sprintf("%s has had its most jobs in a second, %d", g.name, g.settings.PerSecond)
	}
	return fmt.Sprintf("the circuit breaker of %s has closed, and lets the backlog out gradually", g.name)
}

func millis(n int64) time.Duration { return time.Duration(n) * time.Millisecond }
