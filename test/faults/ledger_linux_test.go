package faults

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/belay-bpmn/belay/internal/client"
)

// outcome is what an answer tells a client.
type outcome string

const (
	applied outcome = "acknowledged"
	// retryable and rejected both promise that nothing was applied.
	retryable outcome = "refused with 503"
	rejected  outcome = "rejected"
	unsent    outcome = "not sent"
	unknown   outcome = "of unknown outcome"
)

func outcomeOf(err error) outcome {
	switch status := client.Status(err); {
	case err == nil:
		return applied
	case status == http.StatusServiceUnavailable:
		return retryable
	case status >= http.StatusBadRequest && status < http.StatusInternalServerError:
		return rejected
	case errors.Is(err, syscall.ECONNREFUSED):
		return unsent
	}
	return unknown
}

// attempt is one request. It carries a tag that no other has, and which shows in history if it is applied.
type attempt struct {
	tag string
	// command is what the request was for. Of all attempts at it, at most one may be applied.
	command string
	outcome outcome
	// mayEcho says that the answer may be about an earlier attempt, as with an idempotency key.
	mayEcho bool
}

// ledger is the clients' own record of what they sent and were told.
type ledger struct {
	tags atomic.Int64

	mutex    sync.Mutex
	attempts []attempt
	findings []string
}

const tagPrefix = "tag-"

func (l *ledger) newTag() string { return tagPrefix + strconv.FormatInt(l.tags.Add(1), 10) }

func (l *ledger) add(a attempt) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.attempts = append(l.attempts, a)
}

// find notes a broken guarantee.
func (l *ledger) find(format string, args ...any) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.findings = append(l.findings, fmt.Sprintf(format, args...))
}

// compare holds the attempts against the number of times that history shows each tag.
func (l *ledger) compare(shown map[string]int) {
	applications := map[string]int{}
	for _, a := range l.attempts {
		applications[a.command] += shown[a.tag]
	}
	for _, a := range l.attempts {
		switch {
		case shown[a.tag] > 0 && applications[a.command] > 1:
			l.find("%s (%s) was applied %d times", a.command, a.tag, applications[a.command])
		case shown[a.tag] > 0 && a.outcome != applied && a.outcome != unknown:
			l.find("%s (%s) was %s, but is in history", a.command, a.tag, a.outcome)
		case a.outcome == applied && (applications[a.command] == 0 || shown[a.tag] == 0 && !a.mayEcho):
			l.find("%s (%s) was acknowledged, but is not in history", a.command, a.tag)
		}
	}
}

// summary counts the attempts by outcome.
func (l *ledger) summary(shown map[string]int) string {
	counts, appliedUnknown := map[outcome]int{}, 0
	for _, a := range l.attempts {
		counts[a.outcome]++
		if a.outcome == unknown {
			appliedUnknown += shown[a.tag]
		}
	}
	return fmt.Sprintf("%d %s, %d %s, %d %s, %d %s (%d of them applied)",
		counts[applied], applied, counts[retryable], retryable, counts[rejected], rejected, counts[unknown], unknown, appliedUnknown)
}
