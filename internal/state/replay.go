package state

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
)

// Replay applies stored records: a snapshot, or the records of any number of
// commands, joined end to end. If visit is not nil it sees each record just
// after it is applied. After an error the state must be discarded.
func (s *State) Replay(records []byte, visit func(Record)) error {
	c := codec{buf: records, reading: true, root: s.key}
	highest := s.lastKey
	for len(c.buf) > 0 {
		offset := len(records) - len(c.buf)
		intent := Intent(c.buf[0])
		c.buf = c.buf[1:]
		switch intent {
		case timeSet:
			c.now, c.actor = c.varint(0), ""
		case actorSet:
			c.actor = c.string("")
		case keysUsed:
			s.lastKey = s.key + Key(c.varint(0))
		default:
			entity := s.replayOne(&c, intent)
			if entity == nil {
				c.fail()
				break
			}
			highest = max(highest, entity.key())
			s.noteReplayed(entity)
			if visit != nil {
				visit(Record{intent, c.now, entity, c.actor})
			}
		}
		if c.broken {
			return fmt.Errorf("instance %d: the stored record at byte %d (intent %d) is damaged", s.key, offset, intent)
		}
	}
	if highest > s.lastKey {
		return fmt.Errorf("instance %d: the stored records are cut short or damaged: they do not account for the key %d", s.key, highest)
	}
	return nil
}

func (s *State) replayOne(c *codec, intent Intent) Entity {
	entity := c.blank(intent)
	if entity == nil {
		return nil
	}
	start := c.buf
	c.read(intent, entity)
	known := s.known(entity)
	if c.broken || c.isBrief && !inherit(entity, known) {
		return nil
	}
	// Other entities point at a known one, so it is read again, in place.
	if known != nil {
		if !isSame(known, entity) {
			return nil
		}
		if e, ok := entity.(*Element); ok {
			c.spare = e
		}
		entity, c.buf = known, start
		c.read(intent, entity)
	}
	if !s.apply(intent, entity, known == nil) {
		return nil
	}
	return entity
}

func (c *codec) read(intent Intent, entity Entity) {
	c.intent, c.isBrief = intent, false
	entity.fields(c)
	c.end()
}

// inherit gives an entity all the fields that a brief record may leave out, and reports whether it could.
func inherit(entity, before Entity) bool {
	switch e := entity.(type) {
	case *Element:
		if b, ok := before.(*Element); ok {
			e.ScopeKey, e.Definition, e.ID, e.Via, e.StartedAt = b.ScopeKey, b.Definition, b.ID, b.Via, b.StartedAt
			e.Payload = b.Payload
			return true
		}
	case *Job:
		if b, ok := before.(*Job); ok {
			e.ElementKey, e.Type, e.Retries, e.CreatedAt, e.Worker = b.ElementKey, b.Type, b.Retries, b.CreatedAt, b.Worker
			return true
		}
	}
	return false
}

// blank is an entity to read a record into.
func (c *codec) blank(intent Intent) Entity {
	if e := c.spare; e != nil && intent.isForElement() {
		c.spare = nil
		return e
	}
	return intent.blank()
}

// isSame reports whether a record leaves alone the fields by which a known entity is indexed.
func isSame(known, read Entity) bool {
	if reflect.TypeOf(known) != reflect.TypeOf(read) {
		return false
	}
	switch a := known.(type) {
	case *Element:
		b := read.(*Element)
		return a.ScopeKey == b.ScopeKey && (a.Process == nil) == (b.Process == nil)
	case *Completion:
		b := read.(*Completion)
		return a.Holder == b.Holder && a.Of == b.Of
	case *Token:
		return a.FlowID == read.(*Token).FlowID
	case *Subscription:
		return slices.Equal(a.Reads, read.(*Subscription).Reads)
	}
	return true
}

// SnapshotBytes guesses the length of Snapshot.
func (s *State) SnapshotBytes() int {
	const bytesPerEntity, bytesPerVariable = 60, 24
	return s.Bytes() + bytesPerEntity*s.Size() + bytesPerVariable*s.variableCount
}

// Snapshot is the shortest list of records that rebuilds the live state. Equal
// states give equal bytes.
func (s *State) Snapshot() []byte {
	c := codec{root: s.key, buf: make([]byte, 0, s.SnapshotBytes())}
	c.write(keysUsed, int64(s.lastKey-s.key))
	if s.Ended() {
		return c.buf
	}
	for e := range s.root.Tree() {
		c.entity(ElementUpdated, e)
		for _, v := range e.variables.list {
			c.entity(VariableSet, v)
		}
		if e.Job != nil {
			c.entity(JobUpdated, e.Job)
		}
		if e.Task != nil {
			c.entity(TaskChanging, e.Task)
		}
		if e.Incident != nil {
			c.entity(IncidentCreated, e.Incident)
		}
		for _, b := range e.Subscriptions {
			c.entity(SubscriptionUpdated, b)
		}
		for _, flow := range slices.Sorted(maps.Keys(e.tokens)) {
			for _, t := range e.tokens[flow] {
				c.entity(TokenArrived, t)
			}
		}
	}
	for _, of := range slices.Sorted(maps.Keys(s.completionOf)) {
		c.entity(CompletionChanged, s.completionOf[of])
	}
	return c.buf
}

func (c *codec) write(intent Intent, n int64) {
	c.buf = append(c.buf, byte(intent))
	c.varint(n)
}

func (c *codec) entity(intent Intent, entity Entity) {
	c.intent, c.buf = intent, append(c.buf, byte(intent))
	entity.fields(c)
	c.end()
}
