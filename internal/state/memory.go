package state

import (
	"iter"
	"slices"

	"github.com/belay-bpmn/belay/expressions"
)

// This file keeps track of what a state holds beside its records: the nodes of
// its elements, and the decoded values of its variables.

// maxUnlinked is the number of elements from which it is simpler to link them all.
const maxUnlinked = 1 << 14

// noteReplayed is for an entity that a stored record has changed.
func (s *State) noteReplayed(entity Entity) {
	e, _ := entity.(*Element)
	if job, isJob := entity.(*Job); isJob {
		e = job.Element
	}
	switch {
	case e == nil || !s.wasLinked:
	case len(s.unlinked) == maxUnlinked:
		s.wasLinked, s.unlinked = false, nil
	default:
		s.unlinked = append(s.unlinked, e)
	}
}

// Unlinked yields the live elements whose Node may be missing or out of date.
// That costs what has been replayed, not what the instance holds.
func (s *State) Unlinked() iter.Seq[*Element] {
	if !s.wasLinked && !s.Ended() {
		return s.root.Tree()
	}
	s.unlinked = slices.DeleteFunc(s.unlinked, (*Element).Ended)
	return slices.Values(s.unlinked)
}

// SetLinked says that all live elements have their nodes.
func (s *State) SetLinked() { s.wasLinked, s.unlinked = true, nil }

// IsDecoded reports whether Value costs nothing.
func (v *Variable) IsDecoded() bool { return v.isRead }

// WeighDecoded counts a variable's decoded value among DecodedBytes.
func (s *State) WeighDecoded(v *Variable) {
	s.decoded, s.decodedBytes = append(s.decoded, v), s.decodedBytes+int(expressions.Size(v.decoded))
}

// DecodedBytes is at least the memory of the large values that expressions have read.
func (s *State) DecodedBytes() int { return s.decodedBytes }

// ForgetDecoded frees that memory. The values are decoded again when they are next read.
func (s *State) ForgetDecoded() {
	for _, v := range s.decoded {
		v.decoded, v.isRead = nil, false
	}
	s.decoded, s.decodedBytes = nil, 0
}
