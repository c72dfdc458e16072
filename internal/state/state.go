// Package state holds what is known about one root process instance and the
// instances that it called, and the records by which that changes.
//
// A record is an intent and the entity's new value, less what seldom changes and its
// previous record has. The same records are the stored form, the snapshot and the
// history that people read. Times are Unix milliseconds. A State is not safe for concurrent use.
package state

import (
	"fmt"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/grow"
)

// Key, Variables and Pair are those of the API.
type (
	Key       = api.Key
	Variables = api.Variables
	Pair      = api.Pair
)

// BlockSize is the number of keys in a block. A root instance's key is the
// first of a block, and all that belongs to it takes its keys from that block
// and, when it is used up, from further ones. So any key leads to its root
// without an index of keys, and within one root keys rise with time.
const BlockSize Key = api.KeysPerBlock

// State is a root instance with everything below it.
type State struct {
	// readyJobs and pausedJobs count those in these states.
	readyJobs, pausedJobs int

	key      Key
	lastKey  Key
	minKey   Key
	root     *Element
	entities map[Key]Entity

	alarms  alarmQueue
	backlog alarmQueue
	readers index[string, *Subscription]

	held         index[Key, *Completion]
	claimed      index[Key, *Completion]
	completionOf map[Key]*Completion

	// changes begins with sortedChanges that are in the order of their keys.
	changes                                  []Change
	sortedChanges                            int
	happenings                               *Happenings
	variableBytes, variableCount             int
	payloadBytes, settingBytes, messageBytes int

	// unlinked lists the elements that were replayed since SetLinked, if wasLinked is set.
	unlinked     []*Element
	wasLinked    bool
	decoded      []*Variable
	decodedBytes int
}

// Change is an entity that records have touched, with its present value.
type Change struct {
	Entity Entity
	// New is set if it did not exist when the changes were last taken.
	New bool
	// Was is where an element stood then; zero if it had not been entered.
	Was Place
}

// Place is a node of a deployed process. Only a migration changes an element's.
type Place struct {
	Definition Key
	ID         string
}

// New is the empty state of the root instance with this key, which must start a block.
func New(root Key) *State {
	return &State{key: root, lastKey: root, entities: map[Key]Entity{}}
}

// Key is the key of the root instance.
func (s *State) Key() Key { return s.key }

// Root is the root instance's element, also after it has ended; nil before it starts.
func (s *State) Root() *Element { return s.root }

// Ended reports whether there is no live root instance.
func (s *State) Ended() bool { return s.root == nil || s.root.Ended() }

// Size is the number of live entities, variables aside.
func (s *State) Size() int { return len(s.entities) }

// VariableBytes is the size of all variables, those of called instances and completions included.
func (s *State) VariableBytes() int { return s.variableBytes }

// VariableCount is the number of variables in all scopes.
func (s *State) VariableCount() int { return s.variableCount }

// Find is the live entity of type T with this key, or nil.
func Find[T Entity](s *State, key Key) T {
	entity, _ := s.entities[key].(T)
	return entity
}

// HasJobs reports whether a worker has, or may take, one of its jobs. It looks at every entity.
func (s *State) HasJobs() bool {
	for _, entity := range s.entities {
		if job, ok := entity.(*Job); ok && (job.State == api.JobReady || job.State == api.JobLocked) {
			return true
		}
	}
	return false
}

// Element is the live element with this key, or nil.
func (s *State) Element(key Key) *Element { return Find[*Element](s, key) }

// Suspended reports whether the root instance is paused.
func (s *State) Suspended() bool { return !s.Ended() && s.root.Process.Suspended }

// Immediately is the due time of an instance that has steps left over.
const Immediately int64 = -1 << 62

// Due says when the instance next has something to do by itself: left-over
// steps, a timer, a time limit, or the end of a lock or a backoff.
func (s *State) Due() (at int64, ok bool) {
	switch {
	case s.HasJobsToAlign():
		return Immediately, true
	case s.Suspended():
		return 0, false
	case len(s.backlog) > 0:
		return Immediately, true
	case len(s.alarms) > 0:
		return s.alarms[0].at, true
	}
	return 0, false
}

// NextAlarm is the *Job or *Subscription that is due first, if it is due by now.
func (s *State) NextAlarm(now int64) Entity {
	if len(s.alarms) == 0 || s.alarms[0].at > now {
		return nil
	}
	return s.alarms[0].entity
}

// NextTurn is the element whose step has been left over longest, or nil.
func (s *State) NextTurn() *Element {
	if len(s.backlog) == 0 {
		return nil
	}
	return s.backlog[0].entity.(*Element)
}

// HasConditions reports whether any conditional subscription is open.
func (s *State) HasConditions() bool { return len(s.readers) > 0 }

// ReaderCount is the length of Readers.
func (s *State) ReaderCount(name string) int { return len(s.readers[name]) }

// Readers lists the conditional subscriptions that read a variable, oldest first.
func (s *State) Readers(name string) []*Subscription { return s.readers.sorted(name) }

// TakeChanges returns each entity that records have touched since the last
// call, once, in order of first touch or as SortChanges left them. Ended entities are included.
func (s *State) TakeChanges() []Change {
	changes := s.changes
	s.changes, s.sortedChanges, s.happenings = nil, 0, nil
	return markTaken(changes)
}

func markTaken(changes []Change) []Change {
	for i, change := range changes {
		change.Entity.marks().touched = false
		if e, ok := change.Entity.(*Element); ok && e.Entered {
			changes[i].Was, e.taken = e.taken, Place{e.Definition, e.ID}
		}
	}
	return changes
}

// touchOwned lists what an element owns among the changes, because the element has moved.
// Its variables name no node, and so stay as they are.
func (s *State) touchOwned(e *Element) {
	for _, b := range e.Subscriptions {
		s.touch(b, false)
	}
	if e.Job != nil {
		s.touch(e.Job, false)
	}
	if e.Task != nil {
		s.touch(e.Task, false)
	}
	if e.Incident != nil {
		s.touch(e.Incident, false)
	}
}

func (s *State) touch(entity Entity, isNew bool) {
	if marks := entity.marks(); !marks.touched {
		marks.touched = true
		if s.changes == nil {
			s.changes = make([]Change, 0, 16)
		}
		s.changes = append(grow.Room(s.changes, 1), Change{Entity: entity, New: isNew})
	}
}

// known is the live entity that a record is about, or nil if it is new.
func (s *State) known(entity Entity) Entity {
	v, ok := entity.(*Variable)
	if !ok {
		return s.entities[entity.key()]
	}
	if e := s.Element(v.ElementKey); e != nil {
		if known := e.Local(v.Name); known != nil {
			return known
		}
	}
	return nil
}

func (s *State) apply(intent Intent, entity Entity, isNew bool) bool {
	if intent == ElementMigrated {
		s.touchOwned(entity.(*Element))
	}
	if b, ok := entity.(*Subscription); ok && intent == SubscriptionTriggered && b.Kind == api.ForMessage {
		s.changes = append(s.changes, Change{Entity: &Correlation{*b}, New: true})
	}
	switch entity.(type) {
	case *Item:
		return entity.apply(s, isNew)
	case *Variable, *Note, *Evaluation:
		// No command names these by key.
	default:
		if isNew {
			s.entities[entity.key()] = entity
		}
	}
	s.touch(entity, isNew)
	fits := entity.apply(s, isNew)
	if fits {
		s.observe(intent, entity, isNew)
	}
	return fits
}

// Writer records the changes of one command. It can be used again for the next.
type Writer struct {
	// Actor is who gives the commands; see Sign.
	Actor, signer string

	state   *State
	codec   codec
	records []Record
	lastKey Key
}

// Begin starts a command that runs at the given time.
func (w *Writer) Begin(s *State, now int64) {
	clear(w.records)
	w.state, w.records, w.lastKey = s, w.records[:0], s.lastKey
	w.codec = codec{buf: w.codec.buf[:0], root: s.key, now: now}
	w.codec.write(timeSet, now)
}

// UseKeysFrom has the instance take a new block rather than a key below first.
func (s *State) UseKeysFrom(first Key) { s.minKey = first }

// NextKey hands out a key. It calls nextBlock when the present block is used up.
func (w *Writer) NextKey(nextBlock func(after Key) Key) Key {
	s := w.state
	s.lastKey++
	if s.lastKey%BlockSize == 0 || s.lastKey < s.minKey {
		s.lastKey = nextBlock(s.lastKey - 1)
	}
	return s.lastKey
}

// LastKey is the latest key that the instance has handed out.
func (w *Writer) LastKey() Key { return w.state.lastKey }

// Record stores the entity's present value and applies it to the state.
func (w *Writer) Record(intent Intent, entity Entity) {
	w.codec.sign(w.signer)
	w.codec.isKnown = w.state.known(entity) != nil
	w.codec.entity(intent, entity)
	if !w.state.apply(intent, entity, !w.codec.isKnown) {
		panic(fmt.Sprintf("record %d of %T %d does not fit the state", intent, entity, entity.key()))
	}
	w.records = append(w.records, Record{intent, w.codec.now, entity, w.signer})
}

// Count is the number of records so far.
func (w *Writer) Count() int { return len(w.records) }

// Bytes is the size of the stored form of the records so far.
func (w *Writer) Bytes() int { return len(w.codec.buf) }

// End returns the command's records, and their stored form, which is nil if
// there are none. Both are valid until the next Begin.
func (w *Writer) End() ([]Record, []byte) {
	if len(w.records) == 0 {
		return nil, nil
	}
	if s := w.state; s.lastKey != w.lastKey {
		w.codec.write(keysUsed, int64(s.lastKey-s.key))
	}
	return w.records, w.codec.buf
}
