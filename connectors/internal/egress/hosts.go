package egress

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// CallsPerHost bounds the calls to one host that are under way at once.
	CallsPerHost = 128
	// bytesPerCall of inputs count as one more call, which bounds the memory that the calls to one host hold.
	bytesPerCall = 128 << 10
	// patience is how long a job may occupy a worker while it waits for its host.
	patience = time.Second
	// longestDelay bounds how far a job is put off.
	longestDelay = time.Minute
)

// Hosts keeps a slow host from occupying all workers. Once a job has waited for it in vain,
// the jobs that find it full are put off, each to about the time at which its turn will come.
type Hosts struct {
	mutex sync.Mutex
	busy  map[string]*host
}

type host struct {
	calls *semaphore.Weighted
	// users counts the calls and those who wait.
	users int
	// took is the time of the last call, and bookedUntil the turn of the last job that was put off.
	took        time.Duration
	bookedUntil time.Time
}

// Enter begins a call with inputs of so many bytes, which ends with leave. If that is nil, the job should come back after the delay.
func (hs *Hosts) Enter(ctx context.Context, name string, bytes int) (leave func(), delay time.Duration) {
	h, isBooked := hs.join(name)
	calls := int64(min(1+bytes/bytesPerCall, CallsPerHost))
	// Once jobs are put off none waits, not even a large one, which would hold the room for inputs meanwhile.
	if !h.calls.TryAcquire(calls) && (isBooked || !h.wait(ctx, calls)) {
		hs.quit(name, h, func() { delay = h.book(calls) })
		return nil, delay
	}
	began := time.Now()
	return func() {
		h.calls.Release(calls)
		hs.quit(name, h, func() { h.took = time.Since(began) })
	}, 0
}

func (h *host) wait(ctx context.Context, calls int64) bool {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return h.calls.Acquire(ctx, calls) == nil
}

func (h *host) book(calls int64) time.Duration {
	delay := min(max(time.Until(h.bookedUntil), patience)+max(h.took, patience)*time.Duration(calls)/CallsPerHost, longestDelay)
	h.bookedUntil = time.Now().Add(delay)
	return delay
}

func (hs *Hosts) join(name string) (_ *host, isBooked bool) {
	hs.mutex.Lock()
	defer hs.mutex.Unlock()
	if hs.busy == nil {
		hs.busy = map[string]*host{}
	}
	h := hs.busy[name]
	if h == nil {
		h = &host{calls: semaphore.NewWeighted(CallsPerHost)}
		hs.busy[name] = h
	}
	h.users++
	return h, time.Until(h.bookedUntil) > 0
}

func (hs *Hosts) quit(name string, h *host, note func()) {
	hs.mutex.Lock()
	defer hs.mutex.Unlock()
	note()
	if h.users--; h.users == 0 {
		delete(hs.busy, name)
	}
}
