package engine

import (
	"math"
	"time"

	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/interpreter"
)

const (
	// itemsPerStep bounds what one step of due work takes from the store.
	itemsPerStep = 256
	// dueWorkTime bounds how long a round's requests wait behind each kind of due work.
	dueWorkTime = 5 * time.Millisecond
	// blockedDelay is the wait when all that is due is in another node's hands.
	blockedDelay = 50 * time.Millisecond
	// longestRest lets the loop notice that the wall clock has been set.
	longestRest = 5 * time.Second
	// sweepInterval is the time between deletions of what has expired.
	sweepInterval = time.Minute

	never = math.MaxInt64
)

// dueWork is what the loop knows of the work that no caller asks for.
type dueWork struct {
	// next is the earliest that anything may be due, by the engine's clock.
	next int64
	// hasFollowUps says that a follow-up may be stored.
	hasFollowUps bool
	// roots holds instances that were due at the last look. Working through
	// them all before the next look keeps a busy one from starving the others.
	roots []Key
	// now is the engine's time at the moment readAt, and isPinned says that it stands still.
	now      int64
	readAt   time.Time
	isPinned bool

	blockedUntil time.Time
	sweepAt      time.Time
}

func (d *dueWork) forget() { d.next, d.roots, d.hasFollowUps = state.Immediately, nil, true }

func (d *dueWork) lower(at int64) { d.next = min(d.next, at) }

func (d *dueWork) restTime() time.Duration {
	rest := time.Until(d.sweepAt)
	switch {
	case d.hasFollowUps:
		return 0
	case d.next <= d.now:
		rest = min(rest, time.Until(d.blockedUntil))
	case d.next != never && !d.isPinned:
		ahead := time.Duration(min(d.next-d.now, longestRest.Milliseconds())) * time.Millisecond
		rest = min(rest, ahead-time.Since(d.readAt))
	}
	return rest
}

func (t *transaction) doDueWork() error {
	if err := t.heedPeers(); err != nil {
		return err
	}
	if err := t.sweep(); err != nil {
		return err
	}
	if err := t.resumeFollowUps(); err != nil {
		return err
	}
	d := &t.due
	if d.next > t.now || time.Now().Before(d.blockedUntil) {
		return nil
	}
	done := 0
	for _, work := range []func() (int, error){t.tickInstances, t.fireStartTimers} {
		n, err := work()
		if err == nil {
			err = t.followUp()
		}
		if err != nil {
			return err
		}
		done += n
	}
	if len(d.roots) > 0 {
		return nil
	}
	next, err := t.nextDue()
	if done == 0 && next <= t.now {
		d.blockedUntil = time.Now().Add(blockedDelay)
	}
	return err
}

// tickInstances lets due instances do their next share of work, and returns their number.
func (t *transaction) tickInstances() (done int, err error) {
	d := &t.due
	if len(d.roots) == 0 {
		if d.roots, err = t.tx.DueRoots(t.now, itemsPerStep); err != nil {
			return 0, err
		}
	}
	if d.roots, err = t.tx.TryLock(d.roots); err != nil {
		return 0, err
	}
	for start := time.Now(); len(d.roots) > 0 && time.Since(start) < dueWorkTime; d.roots, done = d.roots[1:], done+1 {
		in, err := t.instance(d.roots[0])
		if err != nil {
			return done, err
		}
		result, err := t.execute(in, interpreter.Tick{})
		if err == nil && result.Stored == nil {
			err = t.tx.Rested(in)
		}
		if err != nil {
			return done, err
		}
	}
	return done, nil
}

// sweep deletes a bounded share of what has expired.
func (t *transaction) sweep() error {
	if time.Now().Before(t.due.sweepAt) {
		return nil
	}
	more := false
	for _, expire := range []func(now int64, limit int) (int, error){t.tx.ExpireMessages, t.tx.ExpireCreated, t.tx.ExpireUnaccepted} {
		n, err := expire(t.now, itemsPerStep)
		if err != nil {
			return err
		}
		more = more || n == itemsPerStep
	}
	if !more {
		t.due.sweepAt = time.Now().Add(sweepInterval)
	}
	return nil
}
