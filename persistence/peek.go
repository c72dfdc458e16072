package persistence

import (
	"fmt"

	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// Peeked is the saved state of a root instance, read without a lock. It is the reader's own.
type Peeked struct {
	// State is nil if the instance has ended, or has Damage.
	State  *state.State
	Damage error
}

// Peek reads the first of some root instances, and those after it while that takes a moment and little memory.
func (r Reader) Peek(roots []state.Key) (peeked []Peeked, _ error) {
	if err := r.conn.Enter(sqldb.Replaying); err != nil {
		return nil, err
	}
	for size := 0; len(peeked) < min(len(roots), rootsPerPage) && size < longHistoryBytes; {
		a, p := &Absence{Root: roots[len(peeked)]}, Peeked{}
		if err := r.Load(a); err != nil {
			return nil, err
		}
		if a.damage != nil {
			p.Damage = fmt.Errorf("its stored records cannot be read: %w", a.damage)
		} else if a.Instance != nil {
			p.State, size = a.Instance.State, size+a.Instance.storedBytes()
		}
		peeked = append(peeked, p)
	}
	return peeked, nil
}
