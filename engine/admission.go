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
	// leastStartsPerRound keeps starts from starving.
	leastStartsPerRound = 8
	// requestsPerStart is how many other requests earn a start its place while workers are behind.
	requestsPerStart = 8
	// behindFor is how long workers count as behind after they have left ready jobs.
	behindFor = 100 * time.Millisecond
)

// entrance holds the requests that wait for the loop.
type entrance struct {
	requests, starts chan *request
	queuedBytes      atomic.Int64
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
	return refuse(ResourceExhausted, "too many commands are waiting (the limit MaxQueued is %d); try again shortly", limits.MaxQueued)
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
	starts := maxRequestsPerRound - len(l.waiting)
	if len(l.starts) > maxRequestsPerRound && time.Since(l.dispatch.behindAt) < behindFor {
		starts = min(starts, len(l.waiting)/requestsPerStart)
	}
	take(l.starts, max(starts, leastStartsPerRound), max(maxBytesPerRound, bytes+1))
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
