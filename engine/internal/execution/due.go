package execution

import (
	"math"
	"slices"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/seam"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

const (
	// itemsPerStep bounds what one step of due work takes from the store.
	itemsPerStep = 256
	// workSlice bounds how long a round's requests wait behind each kind of due work.
	workSlice = 5 * time.Millisecond
	// staleLook is the age from which a list of due instances no longer holds up the timers that have just come due.
	staleLook = 25 * time.Millisecond
	// blockedDelay is the wait when all that is due is in another node's hands.
	blockedDelay = 50 * time.Millisecond
	// longestRest lets the loop notice that the wall clock has been set.
	longestRest = 5 * time.Second
	// sweepInterval is the time between deletions of what has expired.
	sweepInterval = time.Minute

	never = math.MaxInt64
)

// Slice starts a bounded piece of work. The function that it returns reports whether there is time for more.
// Work counts as well as time, since large records are quick to make and are written only later.
func (t *Tx) Slice() (hasTime func() bool) {
	start, hasRoom, most := t.node.Clock(), t.share(), t.records+roundRecords/t.node.Store.RowCost()/2
	return func() bool {
		// Further work might reach what has been created.
		return t.node.Clock.Since(start) < workSlice && hasRoom() && t.records < most && (!t.node.isCareful || len(t.created) == 0)
	}
}

// signalsPerShare is few, since each takes several round trips to broadcast.
const signalsPerShare = 16

// share is Slice for work that must come to the same on any machine, and so goes by counts alone.
func (t *Tx) share() (hasRoom func() bool) {
	before, thrown := t.spent, t.thrown
	return func() bool { return !t.exceedsRoundSince(before) && t.thrown-thrown < signalsPerShare }
}

// dueWork is what the loop knows of the work that no caller asks for.
type dueWork struct {
	// next is the earliest that anything may be due, by the engine's clock.
	next int64
	// hasFollowUps says that a follow-up may be stored.
	hasFollowUps bool
	// ticksAreNext has follow-ups and due instances take turns, while one step of either fills a round.
	ticksAreNext bool
	// roots holds instances that were due at the last look. Working through
	// them all before the next look keeps a busy one from starving the others.
	roots    []api.Key
	lookedAt time.Time
	// now is the engine's time at the moment readAt, and isPinned says that it stands still.
	now      int64
	readAt   time.Time
	isPinned bool

	blockedUntil time.Time
	sweepAt      time.Time
}

func (d *dueWork) forget() { d.next, d.roots, d.hasFollowUps = state.Immediately, nil, true }

func (d *dueWork) lower(at int64) { d.next = min(d.next, at) }

func (d *dueWork) restTime(clock seam.Clock) time.Duration {
	rest := clock.Until(d.sweepAt)
	switch {
	case d.hasFollowUps:
		return 0
	case d.next <= d.now:
		rest = min(rest, clock.Until(d.blockedUntil))
	default:
		rest = min(rest, d.until(d.next, clock))
	}
	return rest
}

// until is how long to rest for a time of the engine's clock.
func (d *dueWork) until(at int64, clock seam.Clock) time.Duration {
	if at == never || d.isPinned {
		return never
	}
	return time.Duration(min(at-d.now, longestRest.Milliseconds()))*time.Millisecond - clock.Since(d.readAt)
}

// DoDueWork does a bounded share of the work that no caller asks for.
func (t *Tx) DoDueWork() error {
	if err := t.followHints(); err != nil {
		return err
	}
	// Before the timers, since a completion that waits there may have come in time.
	if err := t.drainInbox(); err != nil {
		return err
	}
	if err := t.sweep(); err != nil {
		return err
	}
	d := &t.node.due
	if !d.ticksAreNext {
		if err := t.resumeFollowUps(); err != nil {
			return err
		}
	}
	if d.ticksAreNext = !d.ticksAreNext && t.work > roundWork && d.next <= t.Now; d.ticksAreNext {
		return t.DoPunctualWork()
	}
	if d.next > t.Now || t.node.Clock().Before(d.blockedUntil) {
		return nil
	}
	done := 0
	for _, work := range []func() (int, error){t.tickInstances, t.fireStartTimers} {
		n, err := work()
		if err == nil {
			err = t.FollowUp()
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
	if done == 0 && next <= t.Now {
		d.blockedUntil = t.node.Clock().Add(blockedDelay)
	}
	return err
}

// tickInstances lets due instances do their next share of work, and returns their number.
func (t *Tx) tickInstances() (done int, err error) {
	d := &t.node.due
	if len(d.roots) == 0 {
		// Each look reads past all that are away, so their number must not grow with all that are due.
		if t.node.Store.AwaitingLoad() >= itemsPerStep {
			return 0, t.tickPunctual()
		}
		if d.roots, err = t.Store.DueRoots(t.Now, itemsPerStep); err != nil {
			return 0, err
		}
		d.lookedAt = t.node.Clock()
	} else if t.node.Clock.Since(d.lookedAt) > staleLook {
		if err := t.tickPunctual(); err != nil {
			return 0, err
		}
	}
	done, d.roots, err = t.tickSome(d.roots)
	return done, err
}

// tickPunctual gives the timers that have just come due a slice of their own, since heavy instances take a round each. The rest keep their order.
func (t *Tx) tickPunctual() error {
	if t.node.due.isPinned {
		return nil
	}
	punctual, err := t.Store.JustDueRoots(t.Now, itemsPerStep)
	if err == nil {
		_, _, err = t.tickSome(punctual)
	}
	return err
}

// DoPunctualWork is the part of DoDueWork for a round that is to be brief.
func (t *Tx) DoPunctualWork() error {
	if t.node.due.next > t.Now {
		return nil
	}
	// Before the timers, since a completion that waits there may have come in time.
	if err := t.drainInbox(); err != nil {
		return err
	}
	if err := t.tickPunctual(); err != nil {
		return err
	}
	return t.FollowUp()
}

// tickSome ticks the first instances for a slice of time, and gives those that are left.
func (t *Tx) tickSome(roots []api.Key) (done int, left []api.Key, _ error) {
	t.beginCause()
	for hasTime := t.Slice(); len(roots) > 0 && (done == 0 || hasTime()); {
		// Those that are away or in another node's hands are found again by a later look.
		n := min(len(roots), loadedTogether)
		some, err := t.Store.TryLock(roots[:n])
		for roots = roots[n:]; len(some) > 0 && err == nil && (done == 0 || hasTime()); some, done = some[1:], done+1 {
			err = t.tick(some[0])
		}
		if err != nil {
			return done, nil, err
		}
		roots = slices.Insert(roots, 0, some...)
	}
	return done, roots, nil
}

func (t *Tx) tick(root api.Key) error {
	if t.node.isCareful && t.hasCreated(root) {
		return nil
	}
	t.working = work{"process instance", root}
	in, err := t.Instance(root)
	if err == nil {
		err = t.tickLoaded(in)
	}
	if Spoils(err) {
		return err
	}
	t.worked()
	return nil
}

func (t *Tx) tickLoaded(in *persistence.Instance) error {
	if waits, err := t.awaitsCompletion(in); err != nil {
		return err
	} else if waits {
		t.node.await(in.Key())
		return nil
	}
	result, err := t.Execute(in, interpreter.Tick{})
	if err != nil || result.Stored != nil {
		return err
	}
	return t.Store.Rested(in)
}

// sweep deletes a bounded share of what has expired.
func (t *Tx) sweep() error {
	if t.node.Clock().Before(t.node.due.sweepAt) {
		return nil
	}
	more := false
	for _, expire := range []func(now int64, limit int) (int, error){
		t.Store.ExpireMessages, t.Store.ExpireCreated, t.Store.ExpireUnaccepted, t.Store.ExpirePublished, t.Store.ExpireDocuments,
		t.Store.ExpireCompletions, t.Store.ExpireJobGates, t.Store.ExpireStaged,
	} {
		n, err := expire(t.Now, itemsPerStep)
		if err != nil {
			return err
		}
		more = more || n == itemsPerStep
	}
	if !more {
		t.node.due.sweepAt = t.node.Clock().Add(sweepInterval)
	}
	return nil
}

// nextDue asks the store, and has the loop go by the answer.
func (t *Tx) nextDue() (int64, error) {
	next, ok, err := t.Store.NextDue()
	if !ok {
		next = never
	}
	t.node.due.next = next
	return next, err
}

// IsBusy reports whether anything is due, or left over from earlier commands.
func (t *Tx) IsBusy() (bool, error) {
	d, e := &t.node.due, &t.node.errands
	if t.node.Store.HasAway() || !t.node.Clock().Before(d.sweepAt) || len(e.heavy)+len(e.cold)+len(e.waiting) > 0 {
		return true, nil
	}
	if !t.node.Peers.Possible() && (d.hasFollowUps || d.next > t.Now) {
		return d.hasFollowUps, nil
	}
	if busy, err := t.Store.HasInbox(); busy || err != nil {
		t.node.inbox.resume()
		return true, err
	}
	if busy, err := t.Store.HasFollowUps(); busy || err != nil {
		d.hasFollowUps = true
		return true, err
	}
	next, err := t.nextDue()
	return next <= t.Now, err
}

// NextDue is the earliest time at which something is due, or the zero time.
func (t *Tx) NextDue() (time.Time, error) {
	// Until an instance is indexed, its stored due time may be too early.
	if err := t.Store.CatchUp(); err != nil {
		return time.Time{}, err
	}
	next, err := t.nextDue()
	if next == never {
		return time.Time{}, err
	}
	return state.TimeOf(max(next, t.Now)), err
}
