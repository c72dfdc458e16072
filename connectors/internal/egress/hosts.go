package egress

import (
	"context"
	"sync"
	"time"
)

const (
	// CallsPerHost bounds the calls to one host that are under way at once.
	CallsPerHost = 128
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
	calls chan struct{}
	// users counts the calls and those who wait.
	users int
	// took is the time of the last call, and bookedUntil the turn of the last job that was put off.
	took        time.Duration
	bookedUntil time.Time
}

// Enter begins a call, which ends with leave. If that is nil, the job should come back after the delay.
func (hs *Hosts) Enter(ctx context.Context, name string) (leave func(), delay time.Duration) {
	h, isBooked := hs.join(name)
	select {
	case h.calls <- struct{}{}:
	default:
		if isBooked || !h.wait(ctx) {
			hs.quit(name, h, func() { delay = h.book() })
			return nil, delay
		}
	}
	began := time.Now()
	return func() {
		<-h.calls
		hs.quit(name, h, func() { h.took = time.Since(began) })
	}, 0
}

func (h *host) wait(ctx context.Context) bool {
	select {
	case h.calls <- struct{}{}:
		return true
	case <-time.After(patience):
	case <-ctx.Done():
	}
	return false
}

func (h *host) book() time.Duration {
	delay := min(max(time.Until(h.bookedUntil), patience)+max(h.took, patience)/CallsPerHost, longestDelay)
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
		h = &host{calls: make(chan struct{}, CallsPerHost)}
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
