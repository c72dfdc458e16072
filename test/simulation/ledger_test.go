package simulation

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/belay-bpmn/belay/api"
)

// rule says how the times that a fact shows in the store follow from the answers to commands.
type rule int

const (
	// atLeast is once for each acknowledgement, and atMost once for each command that may have been applied.
	atLeast rule = 1 << iota
	atMost
	// shows is once or more, however many acknowledgements there were.
	shows
	exactly = atLeast | atMost
)

// ledger holds what clients were told, by fact.
type ledger map[string]*account

type account struct {
	rule                  rule
	acknowledged, unknown int
	// root is the instance with which the fact may be deleted, or 0 if that is not known.
	root  api.Key
	began time.Time
}

func isUnknown(err error) bool {
	return api.CodeOf(err) == api.Internal || api.CodeOf(err) == api.DeadlineExceeded
}

// expect notes the answer to a command that leaves a fact, which is made as by fmt.Sprintf.
func (c *client) expect(err error, r rule, root api.Key, format string, args ...any) {
	fact := fmt.Sprintf(format, args...)
	a := c.ledger[fact]
	if a == nil {
		a = &account{rule: r, root: root, began: c.began}
		c.ledger[fact] = a
	}
	if err == nil {
		a.acknowledged++
		c.acknowledged[c.operation]++
	} else if isUnknown(err) {
		a.unknown++
	}
	c.tracef("  %s: %v", fact, err)
}

func (l ledger) isAcknowledged(format string, args ...any) bool {
	a := l[fmt.Sprintf(format, args...)]
	return a != nil && a.acknowledged > 0
}

// mayBeDeleted reports whether a client or retention has had a reason to delete what was made at a time.
func (w *world) mayBeDeleted(root api.Key, made time.Time) bool {
	if root == w.inbox || slices.Contains(w.listeners, root) {
		return false // they never end
	}
	deletion := w.ledger[fmt.Sprintf(factDeleted, root)]
	return deletion != nil && deletion.acknowledged+deletion.unknown > 0 ||
		w.config.Retain > 0 && time.Since(made)+w.clockSteps >= w.config.Retain
}

// balance compares the ledger with what the store shows.
func (w *world) balance(found *facts) {
	for _, fact := range slices.Sorted(maps.Keys(w.ledger)) {
		a, seen := w.ledger[fact], found.counts[fact]
		isGone := !found.roots[a.root] && w.mayBeDeleted(a.root, a.began)
		switch {
		case !isGone && seen < a.acknowledged && (a.rule&atLeast != 0 || a.rule == shows && seen == 0):
			w.problem("lost: %q was acknowledged %d times, but shows %d times", fact, a.acknowledged, seen)
		case a.rule&atMost == 0 || seen <= a.acknowledged+a.unknown:
		case a.acknowledged+a.unknown == 0:
			w.problem("refused: %q shows, but its command was refused", fact)
		default:
			w.problem("twice: %q shows %d times, from %d commands", fact, seen, a.acknowledged+a.unknown)
		}
	}
}
