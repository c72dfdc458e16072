package state

// Completion remembers an activity that compensation may have to undo.
//
// Completions form a tree that outlives the elements: those of the activities
// inside a finished subprocess are held by that subprocess's completion.
type Completion struct {
	header
	// Key also gives the order of completion.
	Key Key
	// Holder is the scope in which the activity ran, and Of the activity itself.
	// Both are keys of elements that may have ended.
	Holder, Of Key
	Definition Key
	ID         string
	// Locals holds the activity's own variables as they were at the end.
	Locals Variables
	// Pending is set while the activity's own handler is still to run.
	Pending bool
	// Unsure is set when nobody knows whether the activity's job took effect.
	Unsure bool
	// Sealed is set for a called process and an event subprocess, which only the
	// action compensate enters.
	Sealed bool
	// Claim is the element that will run the handler or is running it.
	Claim Key
	Gone  bool

	claimedBy Key
	counted   int
}

func (m *Completion) key() Key { return m.Key }

func (m *Completion) fields(c *codec) {
	c.key(1, &m.Key)
	c.key(2, &m.Holder)
	c.key(3, &m.Of)
	number(c, 4, &m.Definition)
	text(c, 5, &m.ID)
	c.variables(6, &m.Locals)
	c.flag(7, &m.Pending)
	c.flag(8, &m.Unsure)
	c.flag(9, &m.Sealed)
	c.key(10, &m.Claim)
	c.flag(11, &m.Gone)
}

func (m *Completion) apply(s *State, isNew bool) bool {
	if isNew {
		// A scope is older than what ran in it, which rules out a circle of holders.
		if m.Holder >= m.Of || s.completionOf[m.Of] != nil {
			return false
		}
		s.held.add(m.Holder, m.Key, m)
		if s.completionOf == nil {
			s.completionOf = map[Key]*Completion{}
		}
		s.completionOf[m.Of] = m
	}
	claim, size := m.Claim, m.Locals.Size()
	if m.Gone {
		claim, size = 0, 0
		s.held.remove(m.Holder, m.Key)
		delete(s.completionOf, m.Of)
		delete(s.entities, m.Key)
	}
	s.variableBytes, m.counted = s.variableBytes+size-m.counted, size
	if claim != m.claimedBy {
		s.claimed.remove(m.claimedBy, m.Key)
		m.claimedBy = claim
		if claim != 0 {
			s.claimed.add(claim, m.Key, m)
		}
	}
	return true
}

// Held lists the completions that a scope holds directly, oldest first.
func (s *State) Held(scope Key) []*Completion { return s.held.sorted(scope) }

// CountHeldWithin counts the completions of a scope and all inside those, but stops once they are over most.
func (s *State) CountHeldWithin(scope Key, most int) int {
	count := len(s.held[scope])
	for _, m := range s.held[scope] {
		if count > most {
			break
		}
		count += s.CountHeldWithin(m.Of, most-count)
	}
	return count
}

// Holds reports whether a scope holds any completion.
func (s *State) Holds(scope Key) bool { return len(s.held[scope]) > 0 }

// CompletionOf is the completion that an ended element left, or nil.
func (s *State) CompletionOf(element Key) *Completion { return s.completionOf[element] }

// Claimed lists the completions that a throw has claimed, oldest first.
func (s *State) Claimed(throw Key) []*Completion { return s.claimed.sorted(throw) }

// ClaimCount is the number of completions that a throw has yet to see undone.
func (s *State) ClaimCount(throw Key) int { return len(s.claimed[throw]) }
