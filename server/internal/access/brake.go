package access

import (
	"context"
	"crypto/sha256"
	"maps"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// freeMistakes are answered at once. The delay then doubles with each, from firstDelay to longestDelay.
	freeMistakes             = 5
	firstDelay, longestDelay = 50 * time.Millisecond, 2 * time.Second
	// Each other secret that waits from the same address adds firstDelay, up to longestWait.
	// That is less than Camunda's clients wait for an answer, so a crowd of guesses locks nobody out.
	longestWait = 8 * time.Second
	// mistakesLast is how long an address must go without one to start afresh.
	mistakesLast = 5 * time.Minute
	// Addresses beyond maxSuspects share one record, so that having many of them gains nothing.
	maxSuspects = 10_000
	maxProven   = 100_000
)

// brake slows down the addresses from which wrong secrets come.
//
// The delay comes before the check: if only wrong secrets waited, a guesser
// would take silence for a no and hang up. So a right secret waits too, but
// only the first time, and is never refused.
type brake struct {
	// quietFrom is when the last mistake is forgotten, in Unix nanoseconds. From then on the lock is not taken.
	quietFrom atomic.Int64

	mutex    sync.Mutex
	suspects map[netip.Prefix]suspect
	proven   map[attempt]bool
	sweptAt  time.Time
	// waiting counts the requests that wait, by their record and their secret.
	waiting map[netip.Prefix]map[attempt]int
}

type suspect struct {
	mistakes int
	latest   time.Time
}

type attempt struct {
	from   netip.Prefix
	secret [sha256.Size]byte
}

// try calls check when it is the secret's turn, and notes the outcome.
func (b *brake) try(ctx context.Context, from, secret string, check func() error) error {
	var delay time.Duration
	if time.Now().UnixNano() < b.quietFrom.Load() {
		var leave func()
		if delay, leave = b.join(attempt{network(from), digest(secret)}); delay > 0 {
			defer leave()
		}
	}
	if delay > 0 {
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return &Refusal{Undecided, "the caller stopped waiting"}
		}
	}
	err := check()
	if isWrong := err != nil && KindOf(err) == Unknown; isWrong || err == nil && delay > 0 {
		b.note(attempt{network(from), digest(secret)}, isWrong)
	}
	return err
}

// network counts an IPv6 network as one address, since one machine has all of it.
func network(from string) netip.Prefix {
	addressAndPort, _ := netip.ParseAddrPort(from) // what is no address shares the zero prefix
	address := addressAndPort.Addr().Unmap().WithZone("")
	prefix, _ := address.Prefix(min(address.BitLen(), 64))
	return prefix
}

func (b *brake) recordOf(from netip.Prefix) netip.Prefix {
	if _, isKnown := b.suspects[from]; !isKnown && len(b.suspects) >= maxSuspects {
		return netip.Prefix{}
	}
	return from
}

// join says how long an attempt must wait. If it must, it counts as waiting until leave is called.
func (b *brake) join(a attempt) (delay time.Duration, leave func()) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	from := b.recordOf(a.from)
	s := b.suspects[from]
	if s.mistakes < freeMistakes || time.Since(s.latest) > mistakesLast || b.proven[a] {
		return 0, nil
	}
	if b.waiting[from] == nil {
		b.waiting[from] = map[attempt]int{}
	}
	b.waiting[from][a]++
	own, others := min(firstDelay<<min(s.mistakes-freeMistakes, 10), longestDelay), len(b.waiting[from])-1
	return min(own+time.Duration(others)*firstDelay, longestWait), func() { b.leave(from, a) }
}

func (b *brake) leave(from netip.Prefix, a attempt) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.waiting[from][a]--; b.waiting[from][a] == 0 {
		delete(b.waiting[from], a)
	}
	if len(b.waiting[from]) == 0 {
		delete(b.waiting, from)
	}
}

func (b *brake) note(a attempt, isWrong bool) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	now := time.Now()
	if b.waiting == nil {
		b.waiting = map[netip.Prefix]map[attempt]int{}
	}
	if b.suspects == nil || now.UnixNano() > b.quietFrom.Load() {
		b.suspects, b.proven = map[netip.Prefix]suspect{}, map[attempt]bool{}
	}
	if !isWrong {
		if len(b.proven) >= maxProven {
			clear(b.proven)
		}
		b.proven[a] = true
		return
	}
	if now.Sub(b.sweptAt) > time.Minute {
		b.sweptAt = now
		maps.DeleteFunc(b.suspects, func(_ netip.Prefix, s suspect) bool { return now.Sub(s.latest) > mistakesLast })
	}
	delete(b.proven, a) // it has been withdrawn
	from := b.recordOf(a.from)
	b.suspects[from] = suspect{b.suspects[from].mistakes + 1, now}
	b.quietFrom.Store(now.Add(mistakesLast).UnixNano())
}
