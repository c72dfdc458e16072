package state

import (
	"cmp"
	"slices"
	"sort"
)

// SortChanges puts the changes in the order of their keys, so that taking a piece costs no more than
// the piece. Whoever makes very many changes beside the loop spares it this.
func (s *State) SortChanges() {
	type place struct {
		key Key
		at  int
	}
	places := make([]place, len(s.changes))
	for at, change := range s.changes {
		places[at] = place{change.Entity.key(), at}
	}
	slices.SortFunc(places, func(a, b place) int { return cmp.Or(cmp.Compare(a.key, b.key), a.at-b.at) })
	sorted := make([]Change, len(places))
	for i, p := range places {
		sorted[i] = s.changes[p.at]
	}
	s.changes, s.sortedChanges = sorted, len(sorted)
}

// sortMost sorts unless n changes are sorted, and few are not.
func (s *State) sortMost(n int) {
	if s.sortedChanges < n || len(s.changes)-s.sortedChanges >= max(n, s.sortedChanges/4) {
		s.SortChanges()
	}
}

// EndOfPiece is a key up to which there are at least n changes, and not many more.
func (s *State) EndOfPiece(n int) Key {
	s.sortMost(n)
	return s.changes[n-1].Entity.key()
}

// TakeChangesUpTo is TakeChanges for the entities with keys up to last.
func (s *State) TakeChangesUpTo(last Key) []Change {
	s.sortMost(1)
	n := sort.Search(s.sortedChanges, func(i int) bool { return s.changes[i].Entity.key() > last })
	taken := slices.Clone(s.changes[:n])
	clear(s.changes[:n])
	unsorted := slices.DeleteFunc(s.changes[s.sortedChanges:], func(change Change) bool {
		isTaken := change.Entity.key() <= last
		if isTaken {
			taken = append(taken, change)
		}
		return isTaken
	})
	s.changes, s.sortedChanges, s.happenings = s.changes[n:s.sortedChanges+len(unsorted)], s.sortedChanges-n, nil
	return markTaken(taken)
}
