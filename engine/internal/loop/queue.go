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

const (
	maxRequestsPerRound = 1024
	// maxBytesPerRound bounds what a round takes in, and so the time for which it holds up the next.
	maxBytesPerRound = 1 << 20
	largeBytes       = 256 << 10
	// While starts are paced, requestsPerStart other requests earn one its place,
	// and leastStarts more get one after each startsPause.
	requestsPerStart = 6
	leastStarts      = 16
	startsPause      = 20 * time.Millisecond

	// ownPlaces are kept for the loop's errands.
	ownPlaces = 2

	brakeDelay     = time.Second
	maxBrakedBytes = 8 << 10
)

// queue holds the requests that wait for the loop. Any goroutine may add to it.
type queue struct {
	maxQueued, maxBytes int

	// large has a line of its own, so that nobody waits behind a burst of such requests.
	requests, starts, large chan *request
	queuedBytes             atomic.Int64
	// braked counts the refusals that are held back.
	braked atomic.Int64
	// fullAt is when a request was last shed for want of places, in Unix milliseconds.
	fullAt atomic.Int64
	// shed counts the requests that were refused.
	shed atomic.Int64
}

func newQueue(maxQueued, maxBytes int) *queue {
	return &queue{
		maxQueued: maxQueued, maxBytes: maxBytes,
		requests: make(chan *request, maxQueued+ownPlaces), starts: make(chan *request, (maxQueued+1)/2), large: make(chan *request, maxBytes/largeBytes+1),
	}
}

func (q *queue) len() int { return len(q.requests) + len(q.starts) + len(q.large) }

// add queues a request, or refuses it.
func (q *queue) add(r *request) error {
	line, share := q.requests, 1
	if r.StartsWork {
		line, share = q.starts, 2
	}
	if r.Bytes >= largeBytes {
		line = q.large
	}
	// MaxQueued alone keeps the small ones to a few megabytes.
	if r.Bytes > min(maxBrakedBytes, q.maxBytes/q.maxQueued) && share*int(q.queuedBytes.Load()) >= q.maxBytes {
		return refuse.With(api.ResourceExhausted, "too much data is waiting (the limit MaxQueuedBytes is %d); try again shortly", q.maxBytes)
	}
	if share*q.len() < q.maxQueued || r.isOwn {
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
	if q.braked.Add(1) <= int64(q.maxQueued) && r.StartsWork && r.Bytes <= maxBrakedBytes {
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
	bytes, ofLarge := 0, 0
	for _, r := range l.waiting {
		if r.Bytes >= largeBytes {
			ofLarge += r.Bytes // they leave the others their share
		} else {
			bytes += r.Bytes
		}
	}
	take := func(line chan *request, most, mostBytes int) {
		for n := min(len(line), most); n > 0 && bytes < mostBytes; n-- {
			r := <-line
			l.admit(r)
			bytes += r.Bytes
		}
	}
	most := cmp.Or(l.requestsPerRound, maxRequestsPerRound)
	take(l.queue.requests, most-len(l.waiting), maxBytesPerRound)
	starts := max(most-len(l.waiting), leastStarts)
	if l.pacesStarts() {
		starts = len(l.waiting) / requestsPerStart
		if l.clock().After(l.nextStarts) {
			starts, l.nextStarts = starts+leastStarts, l.clock().Add(startsPause)
		}
	}
	take(l.queue.starts, starts, max(maxBytesPerRound, bytes+1))
	if bytes = ofLarge; !l.isBrief {
		take(l.queue.large, most, maxBytesPerRound/2)
	}
}

// pacesStarts reports whether more starts arrive than the rounds can take, while workers are behind.
func (l *Loop) pacesStarts() bool {
	return l.workersAreBehind() && (len(l.queue.starts) > maxRequestsPerRound || time.Since(time.UnixMilli(l.queue.fullAt.Load())).Abs() < time.Second)
}
