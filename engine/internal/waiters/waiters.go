// Package waiters holds the callers who wait for an instance to end.
package waiters

import (
	"maps"
	"slices"
	"sync"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/state"
)

// Waiter is a caller who waits for a root instance to end.
type Waiter struct {
	// Ended gets the root's element, which nothing changes any more, or nil if
	// the end has to be read from the history.
	Ended chan *state.Element
	root  api.Key
	gone  bool
}

// New is a waiter that is in no Set yet.
func New() *Waiter { return &Waiter{Ended: make(chan *state.Element, 1)} }

// Set holds the waiters, by root. Any goroutine may use it.
type Set struct {
	mutex  sync.Mutex
	byRoot map[api.Key][]*Waiter
}

// Add lets a waiter wait, unless it has been removed already.
func (s *Set) Add(root api.Key, w *Waiter) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.byRoot == nil {
		s.byRoot = map[api.Key][]*Waiter{}
	}
	if !w.gone {
		w.root, s.byRoot[root] = root, append(s.byRoot[root], w)
	}
}

// Remove ends a wait.
func (s *Set) Remove(w *Waiter) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	w.gone = true
	if others := slices.DeleteFunc(s.byRoot[w.root], func(other *Waiter) bool { return other == w }); len(others) > 0 {
		s.byRoot[w.root] = others
	} else {
		delete(s.byRoot, w.root)
	}
}

// End tells a root's waiters, and reports whether there were any.
func (s *Set) End(key api.Key, root *state.Element) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	waiters := s.byRoot[key]
	for _, w := range waiters {
		w.Ended <- root
	}
	delete(s.byRoot, key)
	return len(waiters) > 0
}

// Roots lists the instances that are waited for.
func (s *Set) Roots() []api.Key {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Sorted(maps.Keys(s.byRoot))
}
