package persistence

import (
	"container/list"
	"database/sql"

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
	// waits lists the jobs and subscriptions that those records touch.
	waits []state.Entity
	// due is what the root table says.
	due sql.NullInt64
	// tailBytes is the size of the records after the snapshot.
	tailBytes, snapshotBytes int

	// lockedIn and changedIn are the last transactions that did so.
	lockedIn, changedIn int64
	// since is the backlog's byte count when the instance joined it.
	since                    int64
	journalID                int64
	inBacklog                bool
	isListedForWaits         bool
	isListedForSubscriptions bool
	place                    *list.Element
	weight                   int
}

// forget drops all that is kept in memory, since a rollback may have made any
// of it untrue. Nothing is lost: the database or its journal has it all.
func (s *Store) forget() {
	s.cache, s.roots, s.cursors = map[state.Key]*Instance{}, map[state.Key]state.Key{}, map[[2]string]int64{}
	s.recent.Init()
	s.cacheBytes, s.backlog, s.journal = 0, backlog{topics: map[Topic]int{}}, journal{}
	// A reservation lasts only once it is committed: a crash takes back even a sequence's numbers.
	s.keys = keyPool{}
	s.rows.reset()
	s.index.Reset()
}

// The memory that an instance takes is estimated from these.
const (
	bytesPerInstance = 1500
	bytesPerEntity   = 500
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
	weight := min(bytesPerInstance+bytesPerEntity*in.Size()+in.VariableBytes(), s.config.CacheBytes/4)
	s.cacheBytes += weight - in.weight
	in.weight = weight
}

func (s *Store) drop(in *Instance) {
	if in.place != nil {
		delete(s.cache, in.Key())
		s.recent.Remove(in.place)
		s.cacheBytes -= in.weight
		in.place, in.weight = nil, 0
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
		in := s.recent.Front().Value.(*Instance)
		if in.inBacklog {
			s.backlog.fillsCache = true
			return
		}
		s.drop(in)
	}
}
