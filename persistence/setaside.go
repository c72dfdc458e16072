package persistence

import (
	"errors"
	"fmt"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// ErrDamaged marks the error for stored work that cannot be read or done.
var ErrDamaged = errors.New("it is set aside until the next start")

// Damage is something that has been set aside.
type Damage struct {
	// Key is that of an instance or a follow-up.
	Key state.Key
	Err error
}

// SetAside keeps an instance or a follow-up that cannot be read or done from holding
// up the others, until the store is opened again. It is never due, and whoever
// asks for such an instance gets the refusal that this returns. what names it for people.
func (s *Store) SetAside(key state.Key, what string, cause error) error {
	if s.damaged == nil {
		s.damaged = map[state.Key]error{}
	}
	if s.damaged[key] == nil {
		s.damaged[key] = &api.Error{Code: api.Internal, Cause: ErrDamaged, Message: fmt.Sprintf("%s %d: %v: %v", what, key, ErrDamaged, cause)}
		s.unreported = append(s.unreported, Damage{key, s.damaged[key]})
	}
	return s.damaged[key]
}

func (s *Store) setAsideInstance(root state.Key, cause error) {
	_ = s.SetAside(root, "process instance", cause)
}

// Unreported lists what has been set aside and not yet Reported.
func (s *Store) Unreported() []Damage { return s.unreported }

// Reported says that operators have been told of the first n.
func (s *Store) Reported(n int) { s.unreported = s.unreported[n:] }

// IsDamage reports whether an error comes from what is stored or being stored, so
// that trying again is of no use. Any other error may pass, as that of a full disk does.
func IsDamage(err error) bool { return errors.Is(err, ErrDamaged) || sqldb.IsBadData(err) }

// Postpone has an instance or a follow-up passed over as due work, until Resume or a rollback.
func (s *Store) Postpone(key state.Key) { s.postponed[key] = true }

// Resume undoes Postpone.
func (s *Store) Resume(key state.Key) { delete(s.postponed, key) }

// passesOver reports whether an instance or a follow-up is no due work for now.
func (s *Store) passesOver(key state.Key) bool {
	return s.postponed[key] || s.away[key] != nil || s.damaged[key] != nil
}

// passedOver is at least the number of such keys, and so what a query must read beyond those that it wants.
func (s *Store) passedOver() int { return len(s.postponed) + len(s.away) + len(s.damaged) }
