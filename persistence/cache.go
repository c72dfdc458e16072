package persistence

import (
	"container/list"
	"database/sql"
	"maps"
	"time"

	"github.com/belay-bpmn/belay/internal/state"
)

// Instance is a root instance's state, with how far it has been stored.
type Instance struct {
	*state.State
	// Linked is false whenever stored records have been applied. The caller
	// sets it once it has given the elements their nodes.
	Linked bool

	// version counts the commits that have changed the instance. saved, indexed
	// and snapshot are the versions that those parts of the database show.
	version, saved, indexed, snapshot int64
	// unsaved holds the records after saved; those before journaled are durable.
	unsaved   []byte
	journaled int
	// apart is the document that has them instead, if any.
	apart state.Key
	// waits lists the jobs and subscriptions that those records touch.
	waits []state.Entity
	// due is what the root table says.
	due sql.NullInt64
	// tailBytes is the size of the records after the snapshot.
	tailBytes, snapshotBytes int

	// lockedIn, admittedIn and changedIn are the last transactions that did so, and piecedIn the last that indexed a piece.
	lockedIn, admittedIn, changedIn, piecedIn int64
	// since is the backlog's byte count when the instance joined it.
	since     int64
	journalID int64
	inBacklog bool
	// joinedIndexed says that the instance was indexed in full until then.
	joinedIndexed            bool
	isListedForWaits         bool
	isListedForSubscriptions bool
	place                    *list.Element
	weight                   int
	// usedAt is the time of the commit before its last use.
	usedAt int64
}

// forget drops all that is kept in memory, since a rollback may have made any
// of it untrue. Nothing is lost: the database or its journal has it all.
func (s *Store) forget() {
	s.cache, s.roots, s.cursors = map[state.Key]*Instance{}, map[state.Key]state.Key{}, map[[2]string]int64{}
	s.toLoad, s.toSnapshot, s.postponed, s.heaviest = nil, nil, map[state.Key]bool{}, nil
	maps.DeleteFunc(s.away, func(_ state.Key, a *Absence) bool { return !a.hasBegun })
	s.recent.Init()
	s.cacheBytes, s.backlog, s.journal = 0, backlog{topics: map[Topic]int{}}, journal{}
	// A reservation lasts only once it is committed: a crash takes back even a sequence's numbers.
	s.keys = keyPool{}
	s.rows.reset()
	s.index.Reset()
	s.chosen, s.trust.readAt = chosenNames{}, time.Time{}
}

// The memory that an instance takes is estimated from these.
const (
	bytesPerInstance = 1500
	bytesPerEntity   = 500
	bytesPerVariable = 150
)

// use marks an instance as recently used.
func (s *Store) use(in *Instance) {
	if in.place == nil {
		s.cache[in.Key()] = in
		in.UseKeysFrom(s.era.firstKey)
		in.place = s.recent.PushBack(in)
	} else {
		s.recent.MoveToBack(in.place)
	}
	// One huge instance must not count for so much that the others push it out
	// between its commands, since it would be read again for each.
	weight := min(bytesPerInstance+bytesPerEntity*in.Size()+bytesPerVariable*in.VariableCount()+in.Bytes()+in.DecodedBytes(), s.config.CacheBytes/5*2)
	s.cacheBytes += weight - in.weight
	in.weight, in.usedAt = weight, s.moment.Now
	if in.DecodedBytes() > s.config.CacheBytes/4 {
		s.limitDecoded(in)
	}
}

// limitDecoded is for an instance whose decoded values take more than its weight
// says. Only the latest such keeps them, and one that fills the cache only while it has steps left.
func (s *Store) limitDecoded(in *Instance) {
	if s.heaviest != nil && s.heaviest != in {
		s.heaviest.ForgetDecoded()
	}
	if s.heaviest = in; in.DecodedBytes() > s.config.CacheBytes && in.NextTurn() == nil {
		in.ForgetDecoded()
	}
}

// Reweigh is for an instance whose expressions have read variables, and changed nothing.
func (tx *Tx) Reweigh(in *Instance) {
	if in.place != nil {
		tx.store.use(in)
	}
}

// storedBytes is about what loading the instance reads.
func (in *Instance) storedBytes() int { return in.snapshotBytes + in.tailBytes }

func (s *Store) drop(in *Instance) {
	if in.place != nil {
		delete(s.cache, in.Key())
		s.recent.Remove(in.place)
		s.cacheBytes -= in.weight
		s.backlog.droppedBytes += in.weight
		in.place, in.weight = nil, 0
	}
	if s.heaviest == in {
		s.heaviest = nil
	}
}

// mayWaitLong reports whether an instance is written in full, quick to read again,
// and waiting for nothing but time, a person or a message. That may take days,
// and its place is better used for an instance that a worker will come back to.
func (in *Instance) mayWaitLong() bool {
	at, isDue := in.Due()
	return !in.inBacklog && in.snapshot == 0 && (!isDue || at != state.Immediately) && !in.HasJobs()
}

// evict drops those just indexed that may wait long, and then the instances used
// longest ago, but none that is still to be written.
func (s *Store) evict(indexed []*Instance) {
	for _, in := range indexed {
		if in.mayWaitLong() {
			s.drop(in)
		}
	}
	for s.cacheBytes > s.config.CacheBytes && s.recent.Len() > 0 {
		in := s.victim()
		if in.inBacklog {
			s.backlog.fillsCache = true
			return
		}
		s.drop(in)
	}
}

// inUseMillis is how long an instance counts as being worked on after its last use.
const inUseMillis = 10_000

// victim is the instance used longest ago, as a rule. But if large instances take turns and
// do not all fit, that is always the one that is needed next, and each would be read for every
// command. Then one of the latest goes instead, and the others keep their places.
func (s *Store) victim() *Instance {
	oldest := s.recent.Front().Value.(*Instance)
	if oldest.storedBytes() <= largeBytes || s.moment.Now-oldest.usedAt > inUseMillis {
		return oldest
	}
	const mostLooked = 4096
	isLatest := true
	for place, looked := s.recent.Back(), 0; place != nil && looked < mostLooked; place, looked = place.Prev(), looked+1 {
		if in := place.Value.(*Instance); in.storedBytes() > largeBytes {
			if !isLatest && !in.inBacklog {
				return in
			}
			isLatest = false
		}
	}
	return oldest
}
