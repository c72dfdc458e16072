package loop

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine/internal/execution"
	"github.com/belay-bpmn/belay/engine/internal/wake"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/seam"
	"github.com/belay-bpmn/belay/persistence"
)

// Config is all that a loop depends on.
type Config struct {
	// Node does the work of each transaction, on its Store.
	Node  *execution.Node
	Seams seam.Set
	// MaxQueued and MaxQueuedBytes bound the requests that wait.
	MaxQueued, MaxQueuedBytes int
}

// Loop is a running commit loop. Its exported methods are for other goroutines.
type Loop struct {
	store  *persistence.Store
	log    *slog.Logger
	clock  seam.Clock
	random func(time.Duration) time.Duration
	pause  func(context.Context, seam.Point)
	// requestsPerRound is 0 outside tests.
	requestsPerRound int

	queue *queue
	// nudge wakes the loop to look at the hints of other nodes.
	nudge chan struct{}
	// errands counts the goroutines that work for the loop.
	errands atomic.Int32
	// running ends with Stop, and stopped is closed once the loop has ended.
	running context.Context
	stop    context.CancelFunc
	stopped chan struct{}

	// The rest is the loop's own.
	node             *execution.Node
	workersAreBehind func() bool
	waiting          []*request
	// held lists the requests that wait for an instance which is away, and heldOver those that
	// wait for a round with room. Those are in the order of their turns, of which so many have been given.
	held, heldOver []*request
	turns          int64
	// turnsMissed counts the rounds in a row in which they have given way to the backlog.
	turnsMissed int
	// serving is the request whose function is running, or has failed.
	serving *request
	// wasShared is set if the last round had more than one request.
	wasShared bool
	// wasLong is set after a long round, and isBrief during the one that follows it; see takeRound.
	wasLong, isBrief bool
	// mayCheckpoint is set from a long round until the end of the brief one.
	mayCheckpoint bool
	// hasTidied is set once the round has written some of the backlog, and skippedDueWork if the last one left that out.
	hasTidied, skippedDueWork bool
	// owesDueWork keeps the loop from resting after such a round or a brief one, which may have taken a nudge.
	owesDueWork bool
	// loneKey is locked as the round begins; see findLoneKey.
	loneKey api.Key
	// pausedUntil holds off the loop's own work after the store has failed.
	pausedUntil time.Time
	lastRequest time.Time
	// nextStarts is when paced starts next get places that they have not earned.
	nextStarts time.Time
}

// Start starts a loop. It first opens one transaction, so that damage to the journal is reported here.
func Start(ctx context.Context, config Config) (*Loop, error) {
	l := newLoop(config)
	l.node.RunErrand = l.runErrand
	l.running, l.stop = context.WithCancel(context.WithoutCancel(ctx))
	none := func(*execution.Tx) error { return nil }
	err := l.attempt(none)
	for persistence.IsConflict(err) && ctx.Err() == nil {
		err = l.attempt(none) // another node is deleting a resource
	}
	if err != nil {
		l.stop()
		return nil, err
	}
	go l.run()
	return l, nil
}

func newLoop(config Config) *Loop {
	return &Loop{
		node: config.Node, store: config.Node.Store, log: config.Node.Log, workersAreBehind: config.Node.Dispatcher.IsBehind,
		clock: config.Seams.Clock, random: config.Seams.Random, pause: config.Seams.Pause, requestsPerRound: config.Seams.Sizes.RequestsPerRound,
		queue: newQueue(config.MaxQueued, config.MaxQueuedBytes), nudge: make(chan struct{}, 1), stopped: make(chan struct{}),
	}
}

// Stop finishes the requests that have been accepted, and ends the loop.
func (l *Loop) Stop() {
	l.pause(seam.Named(l.running, "stop"), seam.BeforeEnd)
	l.stop()
	<-l.stopped
}

// Nudge has the loop take a round soon.
func (l *Loop) Nudge() { wake.Signal(l.nudge) }

// Load is the number of requests that wait, and of those that were ever refused for want of room.
func (l *Loop) Load() (queued int, shed int64) { return l.queue.places(), l.queue.shed.Load() }

func (l *Loop) run() {
	defer close(l.stopped)
	timer := time.NewTimer(time.Hour)
	for l.wait(timer) {
		l.takeRound()
	}
	for l.hasLastRequests() {
		l.round(false)
	}
	if l.HasErrands() || l.store.HasAway() {
		_ = l.attempt((*execution.Tx).Abandon) // at worst the step counts as one crash
	}
	l.releaseHeld()
	l.replyAll(refuse.Closed())
}

func (l *Loop) hasLastRequests() bool {
	l.pause(l.running, seam.BeforeEnd)
	l.releaseHeldOver()
	l.collect()
	return len(l.waiting)+l.queue.len() > 0
}

// longRound is far more than everyday requests and a slice of due work take.
const longRound = 15 * time.Millisecond

// takeRound follows a long round with a brief one, for small requests and the timers
// that have come due meanwhile. So neither waits through two long rounds in a row.
func (l *Loop) takeRound() {
	began, mark := l.clock(), l.store.Mark()
	if l.isBrief = l.wasLong && len(l.waiting) == 0; !l.isBrief && l.isTurnOfHeldOver() {
		l.releaseHeldOver()
	}
	l.round(!began.Before(l.pausedUntil))
	l.store.WatchLog()
	if l.isBrief {
		// The next round may well be long too. A checkpoint counts as one, and so is not added to it.
		l.wasLong = l.mayCheckpoint && l.store.Checkpoint()
		l.isBrief, l.mayCheckpoint = false, false
	} else {
		l.wasLong = l.clock.Since(began) >= longRound || l.store.Mark()-mark >= maxBytesPerRound
		l.mayCheckpoint = l.wasLong
	}
}

// wait returns when there is something to do, or false when the loop is stopped.
func (l *Loop) wait(timer *time.Timer) bool {
	delay := max(l.restTime(), l.clock.Until(l.pausedUntil))
	small, medium := l.queue.small, l.queue.medium
	if l.pacesStarts() {
		small.starts, medium.starts, delay = nil, nil, min(delay, l.clock.Until(l.nextStarts))
	}
	if delay <= 0 || l.running.Err() != nil || len(l.waiting)+small.len()+medium.len()+len(l.queue.large) > 0 {
		return l.running.Err() == nil
	}
	timer.Reset(delay)
	select {
	case r := <-small.requests:
		l.admit(r)
	case r := <-small.starts:
		l.admit(r)
	case r := <-medium.requests:
		l.admit(r)
	case r := <-medium.starts:
		l.admit(r)
	case r := <-l.queue.large:
		l.admit(r)
	case <-timer.C:
	case <-l.nudge:
	case <-l.running.Done():
		return false
	}
	return true
}

// idleDelay is the quiet after which the store writes all that it has put off.
const idleDelay = 100 * time.Millisecond

// restTime is how long the loop has no work of its own.
func (l *Loop) restTime() time.Duration {
	if l.owesDueWork || len(l.heldOver) > 0 || l.store.NeedsTidying() {
		return 0
	}
	rest := l.node.RestTime()
	if l.store.HasBacklog() {
		rest = min(rest, idleDelay-l.clock.Since(l.lastRequest))
	}
	return rest
}
