package loop

import (
	"cmp"
	"sync/atomic"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine/internal/wake"
	"github.com/belay-bpmn/belay/internal/refuse"
)

// Under overload the engine prefers finishing work to starting more. Requests
// that start work wait in a line of their own, are refused first, and get only
// a small part of each round while workers are behind.
//
// Requests also wait apart by size, so that none waits behind a burst of much larger ones.

const (
	maxRequestsPerRound = 1024
	// maxBytesPerRound bounds what a round takes in, and so the time for which it holds up the next.
	maxBytesPerRound = 1 << 20
	// A request is small up to smallBytes, large from largeBytes on, and otherwise medium.
	smallBytes, largeBytes = 8 << 10, 256 << 10
	// While starts are paced, requestsPerStart other requests earn one its place,
	// and leastStarts more get one after each startsPause.
	requestsPerStart = 6
	leastStarts      = 16
	startsPause      = 20 * time.Millisecond

	// ownPlaces are kept for the loop's errands. One that finds none tries again after ownPause.
	ownPlaces = 2
	ownPause  = 5 * time.Millisecond

	brakeDelay = time.Second
)

// queue holds the requests that wait for the loop. Any goroutine may add to it.
type queue struct {
	maxQueued, maxBytes int

	small, medium lines
	large         chan *request
	queuedBytes   atomic.Int64
	// heldOver counts the requests that have left their lines, and wait for a later round. They keep their places in the bounds.
	heldOver atomic.Int64
	// braked counts the refusals that are held back.
	braked atomic.Int64
	// fullAt is when a request was last shed for want of places, in Unix milliseconds.
	fullAt atomic.Int64
	// shed counts the requests that were refused.
	shed atomic.Int64
}

// lines holds the requests of one size.
type lines struct{ requests, starts chan *request }

func newLines(maxQueued int) lines {
	return lines{make(chan *request, maxQueued+ownPlaces), make(chan *request, (maxQueued+1)/2)}
}

func (l lines) len() int { return len(l.requests) + len(l.starts) }

func newQueue(maxQueued, maxBytes int) *queue {
	return &queue{
		maxQueued: maxQueued, maxBytes: maxBytes,
		small: newLines(maxQueued), medium: newLines(maxQueued), large: make(chan *request, maxBytes/largeBytes+1),
	}
}

func (q *queue) len() int { return q.small.len() + q.medium.len() + len(q.large) }

// places counts the requests that MaxQueued bounds.
func (q *queue) places() int { return q.len() + int(q.heldOver.Load()) }

// starts counts the requests that can be paced.
func (q *queue) starts() int { return len(q.small.starts) + len(q.medium.starts) }

// add queues a request, or refuses it.
func (q *queue) add(r *request) error {
	ofSize := q.small
	if r.Bytes > smallBytes {
		ofSize = q.medium
	}
	line, share := ofSize.requests, 1
	if r.StartsWork {
		line, share = ofSize.starts, 2
	}
	if r.Bytes >= largeBytes {
		line = q.large
	}
	// MaxQueued alone keeps the small ones to a few megabytes.
	if r.Bytes > min(smallBytes, q.maxBytes/q.maxQueued) && share*int(q.queuedBytes.Load()) >= q.maxBytes {
		return refuse.With(api.ResourceExhausted, "too much data is waiting (the limit MaxQueuedBytes is %d); try again shortly", q.maxBytes)
	}
	if share*q.places() < q.maxQueued || r.isOwn {
		q.queuedBytes.Add(int64(r.Bytes))
		select {
		case line <- r:
			return nil
		default:
			q.queuedBytes.Add(-int64(r.Bytes))
		}
	}
	q.fullAt.Store(time.Now().UnixMilli())
	return refuse.With(api.ResourceExhausted, "too many commands are waiting (the limit MaxQueued is %d); try again shortly", q.maxQueued)
}

// brake holds back the refusal of a start. Callers who try again at once would
// otherwise take the processor from the work in progress. Only a bounded number
// of small requests are held, so that holding them is cheap.
func (q *queue) brake(r *request) {
	defer q.braked.Add(-1)
	if q.braked.Add(1) <= int64(q.maxQueued) && r.StartsWork && r.Bytes <= smallBytes {
		wake.Pause(r.ctx, brakeDelay)
	}
}

// admit adds a request that has left its line to the round.
func (l *Loop) admit(r *request) {
	l.queue.queuedBytes.Add(-int64(r.Bytes))
	l.waiting = append(l.waiting, r)
}

// collect takes a round's share of the requests that are waiting.
func (l *Loop) collect() {
	var ofSmall, ofMedium, ofLarge int
	for _, r := range l.waiting {
		if r.Bytes >= largeBytes {
			ofLarge += r.Bytes
		} else if r.Bytes > smallBytes {
			ofMedium += r.Bytes
		} else {
			ofSmall += r.Bytes
		}
	}
	q, most := l.queue, cmp.Or(l.requestsPerRound, maxRequestsPerRound)
	ofSmall += l.take(q.small.requests, most-len(l.waiting), maxBytesPerRound-ofSmall)
	roomForMedium := max(maxBytesPerRound-ofSmall, maxBytesPerRound/2) - ofMedium
	if !l.isBrief {
		roomForMedium -= l.take(q.medium.requests, max(most-len(l.waiting), 1), roomForMedium)
	}
	starts := max(most-len(l.waiting), leastStarts)
	if l.pacesStarts() {
		starts = len(l.waiting) / requestsPerStart
		if !l.isBrief && l.clock().After(l.nextStarts) { // a brief round could give them only to small starts
			starts, l.nextStarts = starts+leastStarts, l.clock().Add(startsPause)
		}
	}
	if !l.isBrief {
		before := len(l.waiting)
		l.take(q.medium.starts, max(starts/2, starts-len(q.small.starts)), max(roomForMedium, 1))
		starts -= len(l.waiting) - before
	}
	l.take(q.small.starts, starts, max(maxBytesPerRound-ofSmall, 1))
	if !l.isBrief {
		l.take(q.large, most, maxBytesPerRound/2-ofLarge)
	}
}

// take admits requests from a line until it has the most, or has filled the room. It gives their bytes.
func (l *Loop) take(line chan *request, most, room int) (bytes int) {
	for n := min(len(line), most); n > 0 && bytes < room; n-- {
		r := <-line
		l.admit(r)
		bytes += r.Bytes
	}
	return bytes
}

// pacesStarts reports whether more starts arrive than the rounds can take, while workers are behind.
func (l *Loop) pacesStarts() bool {
	return l.workersAreBehind() && (l.queue.starts() > maxRequestsPerRound || time.Since(time.UnixMilli(l.queue.fullAt.Load())).Abs() < time.Second)
}
