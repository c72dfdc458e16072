package simulation

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"sync"
	"testing/synctest"
	"time"
)

type dice struct{ *rand.Rand }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func (d dice) upTo(limit time.Duration) time.Duration { return time.Duration(d.Int64N(int64(limit))) }

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

// pickWeighted chooses in proportion to weight, which must not be 0 for all.
func pickWeighted[T any](d dice, choices []T, weight func(T) int) (chosen T) {
	total := 0
	for _, choice := range choices {
		w := weight(choice)
		if total += w; w > 0 && d.IntN(total) < w {
			chosen = choice
		}
	}
	return chosen
}

// scheduler lets one goroutine run at a time.
type scheduler struct {
	// step counts the turns. It changes only while every goroutine is blocked.
	step int

	mutex   sync.Mutex
	parked  []parked
	arrived chan struct{}
}

type parked struct {
	name   string
	resume chan struct{}
}

// yield blocks until it is the caller's turn. Goroutines that can arrive together need different names.
func (s *scheduler) yield(name string) {
	p := parked{name, make(chan struct{})}
	s.mutex.Lock()
	s.parked = append(s.parked, p)
	s.mutex.Unlock()
	select {
	case s.arrived <- struct{}{}:
	default:
	}
	<-p.resume
}

func (s *scheduler) isParked(name string) bool {
	return slices.ContainsFunc(s.parked, func(p parked) bool { return p.name == name })
}

// giveTurn lets one goroutine run, and returns its name when all are blocked again. Time passes only if none is ready.
func (s *scheduler) giveTurn(d dice) string {
	for synctest.Wait(); len(s.parked) == 0; synctest.Wait() {
		<-s.arrived
	}
	// The order of arrival is the runtime's, so it must not show.
	slices.SortStableFunc(s.parked, func(a, b parked) int { return cmp.Compare(a.name, b.name) })
	i := d.IntN(len(s.parked))
	next := s.parked[i]
	s.parked = slices.Delete(s.parked, i, i+1)
	s.step++
	close(next.resume)
	synctest.Wait()
	return next.name
}
