package engine

import (
	"sync/atomic"
	"time"
)

// Under overload the engine prefers finishing work to starting more. Requests
// that start work wait in a line of their own, are refused first, and get only
// a small part of each round while workers are behind.

const (
	maxRequestsPerRound = 1024
	// maxBytesPerRound bounds what a round takes in, and so the time for which it holds up the next.
	maxBytesPerRound = 8 << 20
	// While starts are paced, requestsPerStart other requests earn one its place,
	// and leastStarts more get one after each startsPause.
	requestsPerStart = 6
	leastStarts      = 16
	startsPause      = 20 * time.Millisecond

	brakeDelay     = time.Second
	maxBrakedBytes = 8 << 10
)

// entrance holds the requests that wait for the loop.
type entrance struct {
	requests, starts chan *request
	queuedBytes      atomic.Int64
	// braked counts the refusals that are held back.
	braked atomic.Int64
	// fullAt is when a request was last shed for want of places, in Unix milliseconds.
	fullAt atomic.Int64
}

func (e *entrance) queued() int { return len(e.requests) + len(e.starts) }

// enqueue queues a request, or refuses it.
func (e *Engine) enqueue(r *request) error {
	limits, line, share := &e.config.Limits, e.requests, 1
	if r.startsWork {
		line, share = e.starts, 2
	}
	if r.bytes > 0 && share*int(e.queuedBytes.Load()) >= limits.MaxQueuedBytes {
		return refuse(ResourceExhausted, "too much data is waiting (the limit MaxQueuedBytes is %d); try again shortly", limits.MaxQueuedBytes)
	}
	if share*e.queued() < limits.MaxQueued {
		e.queuedBytes.Add(int64(r.bytes))
		select {
		case line <- r:
			return nil
		default:
			e.queuedBytes.Add(-int64(r.bytes))
		}
	}
	return e.queueFull()
}

func (e *Engine) queueFull() error {
	e.fullAt.Store(time.Now().UnixMilli())
	return refuse(ResourceExhausted, "too many commands are waiting (the limit MaxQueued is %d); try again shortly", e.config.Limits.MaxQueued)
}

// brake holds back the refusal of a start. Callers who try again at once would
// otherwise take the processor from the work in progress. Only a bounded number
// of small requests are held, so that holding them is cheap.
func (e *Engine) brake(r *request) {
	defer e.braked.Add(-1)
	if e.braked.Add(1) <= int64(e.config.Limits.MaxQueued) && r.startsWork && r.bytes <= maxBrakedBytes {
		pause(r.ctx, brakeDelay)
	}
}

// admit adds a request that has left its line to the round.
func (l *loop) admit(r *request) {
	l.queuedBytes.Add(-int64(r.bytes))
	l.waiting = append(l.waiting, r)
}

// collect takes a round's share of the requests that are waiting.
func (l *loop) collect() {
	bytes := 0
	for _, r := range l.waiting {
		bytes += r.bytes
	}
	take := func(line chan *request, most, mostBytes int) {
		for n := min(len(line), most); n > 0 && bytes < mostBytes; n-- {
			r := <-line
			l.admit(r)
			bytes += r.bytes
		}
	}
	take(l.requests, maxRequestsPerRound-len(l.waiting), maxBytesPerRound)
	starts := max(maxRequestsPerRound-len(l.waiting), leastStarts)
	if l.pacesStarts() {
		starts = len(l.waiting) / requestsPerStart
		if time.Now().After(l.nextStarts) {
			starts, l.nextStarts = starts+leastStarts, time.Now().Add(startsPause)
		}
	}
	take(l.starts, starts, max(maxBytesPerRound, bytes+1))
}

// pacesStarts reports whether more starts arrive than the rounds can take, while workers are behind.
func (l *loop) pacesStarts() bool {
	return l.dispatch.isBehind() && (len(l.starts) > maxRequestsPerRound || time.Since(time.UnixMilli(l.fullAt.Load())).Abs() < time.Second)
}

// bytesOf is the size of the variables that a command carries.
func bytesOf(command Command) int {
	switch c := command.(type) {
	case CompleteJob:
		return c.Variables.Size()
	case FailJob:
		return c.Variables.Size()
	case ThrowError:
		return c.Variables.Size()
	case CompleteTask:
		return c.Variables.Size()
	case SetVariables:
		return c.Variables.Size()
	}
	return 0
}
