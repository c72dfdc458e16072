package loop

import (
	"cmp"
	"errors"
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine/internal/execution"
	"github.com/belay-bpmn/belay/internal/refuse"
)

// A request that cannot be served yet is held: until its instance is back, or over to a later round.

var errTooManyHeld = refuse.With(api.ResourceExhausted, "the instance is busy with a long step, and too much waits for such instances (MaxQueued, MaxQueuedBytes); try again shortly")

// hold keeps a request that has got persistence.ErrAway, and reports whether there was room for it.
// It takes its place in the queue's bounds again.
func (l *Loop) hold(r *request) bool {
	if reason, is := errors.AsType[execution.HeldOver](r.err); is {
		l.holdOver(r, reason)
		return true
	}
	if len(l.held) >= l.queue.maxQueued/2 {
		l.held = slices.DeleteFunc(l.held, func(r *request) bool {
			if r.ctx.Err() != nil {
				l.queue.queuedBytes.Add(-int64(r.Bytes))
			}
			return r.ctx.Err() != nil
		})
	}
	if len(l.held) > l.queue.maxQueued/2 || 4*int(l.queue.queuedBytes.Load()) >= l.queue.maxBytes && r.Bytes > smallBytes {
		return false
	}
	l.queue.queuedBytes.Add(int64(r.Bytes))
	l.held = append(l.held, r)
	return true
}

// holdOver refuses nothing, since the queue counts the request and sheds new ones instead.
func (l *Loop) holdOver(r *request, reason execution.HeldOver) {
	// One that is held over again keeps its place, or it might never have its turn.
	if r.heldFor = reason; r.turn == 0 {
		l.turns++
		r.turn = l.turns
	}
	at, _ := slices.BinarySearchFunc(l.heldOver, r, func(a, b *request) int { return cmp.Compare(a.turn, b.turn) })
	l.heldOver = slices.Insert(l.heldOver, at, r)
	l.queue.heldOver.Add(1)
	l.queue.queuedBytes.Add(int64(r.Bytes))
}

// releaseHeld gives the requests that wait for an instance another try.
func (l *Loop) releaseHeld() {
	for _, r := range l.held {
		l.admit(r)
	}
	l.held = nil
}

// These leave a round room for new requests. Each that it has no room for is also locked in vain.
const mostAlikeReleased, mostReleased = 128, maxRequestsPerRound / 2

// isTurnOfHeldOver lets the store's backlog go first for some rounds. Its shares would otherwise grow to keep up with a burst.
func (l *Loop) isTurnOfHeldOver() bool {
	const mostMissed = 4
	if l.turnsMissed++; !l.store.IsOverdue() || l.turnsMissed > mostMissed {
		l.turnsMissed = 0
	}
	return l.turnsMissed == 0
}

// releaseHeldOver gives the first of each likeness another try, so that a few requests do not wait for a burst of others to end.
func (l *Loop) releaseHeldOver() {
	if len(l.heldOver) == 0 {
		return
	}
	released, total := map[execution.HeldOver]int{}, 0
	l.heldOver = slices.DeleteFunc(l.heldOver, func(r *request) bool {
		if total >= mostReleased || released[r.heldFor] >= mostAlikeReleased {
			return false
		}
		released[r.heldFor], total = released[r.heldFor]+1, total+1
		l.admit(r)
		return true
	})
	l.queue.heldOver.Add(-int64(total))
}

func (l *Loop) releaseIfResumed(t *execution.Tx) {
	if t.HasResumed {
		t.HasResumed = false
		l.releaseHeld()
	}
}
