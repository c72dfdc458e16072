package state

import "slices"

// NthChanged is the key of the nth change by the order of keys, counted from 1.
func (s *State) NthChanged(n int) Key {
	keys := make([]Key, len(s.changes))
	for i, change := range s.changes {
		keys[i] = change.Entity.key()
	}
	slices.Sort(keys)
	return keys[n-1]
}

// TakeChangesUpTo is TakeChanges for the entities with keys up to last.
func (s *State) TakeChangesUpTo(last Key) (taken []Change) {
	s.happenings = nil
	s.changes = slices.DeleteFunc(s.changes, func(change Change) bool {
		isTaken := change.Entity.key() <= last
		if isTaken {
			taken = append(taken, change)
		}
		return isTaken
	})
	return markTaken(taken)
}
