package state

import "slices"

// Token waits at a join, in the scope that owns it.
type Token struct {
	header
	owned
	Key    Key
	FlowID string
	Gone   bool
}

func (t *Token) key() Key { return t.Key }

func (t *Token) fields(c *codec) {
	c.key(1, &t.Key)
	c.key(2, &t.ElementKey)
	text(c, 3, &t.FlowID)
	c.flag(4, &t.Gone)
}

func (t *Token) apply(s *State, isNew bool) bool {
	if !t.link(s) {
		return false
	}
	scope := t.Element
	if scope.tokens == nil {
		scope.tokens = map[string][]*Token{}
	}
	waiting := scope.tokens[t.FlowID]
	if isNew {
		waiting = append(waiting, t)
	}
	if t.Gone {
		// Tokens leave oldest first, so this keeps a long line cheap.
		if len(waiting) > 0 && waiting[0] == t {
			waiting = waiting[1:]
		} else {
			waiting = slices.DeleteFunc(waiting, func(other *Token) bool { return other == t })
		}
		delete(s.entities, t.Key)
	}
	scope.tokens[t.FlowID] = waiting
	if len(waiting) == 0 {
		delete(scope.tokens, t.FlowID)
	}
	return true
}
