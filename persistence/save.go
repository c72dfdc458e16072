package persistence

import (
	"cmp"
	"math"
	"slices"

	"github.com/belay-bpmn/belay/internal/grow"
	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// instanceRows gathers the rows of the instances that are saved together.
type instanceRows struct {
	history, roots, endedRoots *sqldb.Bulk
	snapshots, endedSnapshots  *sqldb.Bulk
	// historyApart names documents, and oldSnapshots has those of snapshots expire.
	historyApart, oldSnapshots *sqldb.Bulk
	offers, takenOffers        *sqldb.Bulk
	subscriptions, closed      *sqldb.Bulk
	// toSignals takes the place of subscriptions for those.
	toSignals *sqldb.Bulk
	// endings become one row of listedEndings.
	endings       endings
	listedEndings *sqldb.Bulk
}

func integer(name string) sqldb.Field { return sqldb.Field{Name: name, Type: sqldb.Integer} }
func text(name string) sqldb.Field    { return sqldb.Field{Name: name, Type: sqldb.Text} }
func blob(name string) sqldb.Field    { return sqldb.Field{Name: name, Type: sqldb.Blob} }

func newInstanceRows() instanceRows {
	offer := []sqldb.Field{text("type"), text("worker"), integer("key")}
	subscription := []sqldb.Field{text("topic"), text("process"), integer("key")}
	return instanceRows{
		history:        sqldb.Insert("belay_history", integer("root"), integer("version"), blob("records")),
		roots:          sqldb.Upsert("belay_root", 1, integer("key"), integer("version"), integer("indexed"), integer("behind"), integer("snapshot"), integer("due"), integer("size")),
		listedEndings:  sqldb.Insert("belay_ending", integer("ended"), integer("root"), blob("roots")),
		endedRoots:     sqldb.Delete("belay_root", integer("key")),
		snapshots:      sqldb.Upsert("belay_snapshot", 1, integer("root"), blob("records"), integer("apart")),
		historyApart:   sqldb.Insert("belay_history", integer("root"), integer("version"), blob("records"), integer("apart")),
		oldSnapshots:   sqldb.Update("belay_document", integer("expires"), integer("snapshot_of")),
		endedSnapshots: sqldb.Delete("belay_snapshot", integer("root")),
		offers:         sqldb.Insert("belay_offer", offer...),
		takenOffers:    sqldb.Delete("belay_offer", offer...),
		subscriptions:  sqldb.Insert("belay_subscription", subscription...),
		toSignals:      sqldb.InsertWith("belay_subscription", "since", broadcastsSoFar, subscription...),
		closed:         sqldb.Delete("belay_subscription", subscription...),
	}
}

func (r *instanceRows) all() []*sqldb.Bulk {
	return []*sqldb.Bulk{
		r.history, r.historyApart, r.roots, r.endedRoots, r.snapshots, r.endedSnapshots, r.oldSnapshots,
		r.takenOffers, r.offers, r.closed, r.subscriptions, r.toSignals, r.listedEndings,
	}
}

func (r *instanceRows) reset() {
	for _, bulk := range r.all() {
		bulk.Reset()
	}
	r.endings = nil
}

// Append adds the records of one command to an instance that this transaction holds.
func (tx *Tx) Append(in *Instance, records []state.Record, stored []byte) {
	s, joins := tx.store, !in.inBacklog && in.indexed == in.version
	if in.changedIn != s.transactions {
		tx.changed = append(tx.changed, in)
	}
	if in.changedIn != s.transactions || in.version == in.saved {
		in.version++
	}
	in.changedIn = s.transactions
	for _, record := range records {
		s.noteWait(in, record.Entity)
	}
	s.appendStored(in, stored)
	in.joinedIndexed = in.joinedIndexed || joins
}

// shortInstanceBytes is room for all records of a short instance.
const shortInstanceBytes = 1024

func (s *Store) appendStored(in *Instance, stored []byte) {
	if in.unsaved == nil {
		in.unsaved = make([]byte, 0, max(len(stored), shortInstanceBytes))
	}
	in.unsaved = append(grow.Room(in.unsaved, len(stored)), stored...)
	in.tailBytes += len(stored)
	s.use(in)
	s.addToBacklog(in, len(stored))
}

// write saves instances, and indexes them too if asked. One that has ended is
// always indexed, since it loses the row that would say it is behind.
//
// The rows are written while the caller goes on; an error comes out of the next use of the transaction.
func (tx *Tx) write(instances []*Instance, index bool) error {
	gathered := false
	for _, in := range instances {
		if indexes := index || in.Ended() || tx.snapshotsNow(in); in.saved < in.version || indexes && in.indexed < in.version {
			if err := cmp.Or(tx.conn.Wait(), tx.learnChosenNames()); err != nil {
				return err
			}
			if err := tx.gather(in, indexes); err != nil {
				return err
			}
			gathered = true
		}
	}
	if gathered && tx.isEnding {
		return tx.store.flush(tx.conn) // there is nothing to do meanwhile
	} else if gathered {
		tx.conn.Behind(tx.store.flush)
	}
	return nil
}

// snapshotsNow reports whether an instance that is only to be saved is indexed too, for the sake of a
// snapshot. Past a share of the backlog that is left to Tidy, since any number may be saved together.
func (tx *Tx) snapshotsNow(in *Instance) bool {
	return tx.indexedChanges < tx.store.changesPerShare() && in.outgrewSnapshot() && !tx.store.wantsSnapshotApart(in)
}

func (s *Store) flush(c *sqldb.Conn) error {
	s.rows.endings.moveTo(s.rows.listedEndings)
	return c.Together(func() error {
		for _, bulk := range s.rows.all() {
			if err := bulk.Flush(c); err != nil {
				return err
			}
		}
		return s.index.Flush(c)
	})
}

// minTailBytes spares small instances a snapshot; their history is read as fast.
const minTailBytes = 16 << 10

// outgrewSnapshot is false for a large instance whose records mostly still count: a snapshot would only write them again.
// Nor is one worth its time for a large instance that is being terminated.
func (in *Instance) outgrewSnapshot() bool {
	return in.tailBytes > max(minTailBytes, in.snapshotBytes) &&
		(in.storedBytes() <= largeBytes || in.storedBytes() > 2*in.SnapshotBytes() && !in.Ended() && in.Root().Going())
}

func (tx *Tx) gather(in *Instance, index bool) error {
	s, key := tx.store, int64(in.Key())
	hadRow := in.saved > 0
	if in.saved < in.version {
		if in.apart == 0 {
			s.rows.history.Add(key, in.version, in.unsaved)
		} else {
			s.rows.historyApart.Add(key, in.version, placeholder, int64(in.apart))
		}
		s.gatherWaits(in)
		in.saved, in.unsaved, in.journaled, in.apart = in.version, nil, 0, 0
	}
	inPieces := index && tx.needsPieces(in)
	if index {
		tx.indexedChanges += min(in.Changes(), s.pieceSize())
	}
	if inPieces {
		if err := tx.indexPiece(in); err != nil {
			return err
		}
	} else if index {
		if err := s.index.Add(tx.conn, in.version, in.TakeChanges()); err != nil {
			return err
		}
		in.indexed = in.version
		s.leaveBacklog(in)
	}
	if in.Ended() {
		if hadRow {
			s.rows.endedRoots.Add(key)
		}
		if in.snapshot > 0 {
			s.rows.endedSnapshots.Add(key)
			s.rows.oldSnapshots.Add(int64(0), key)
		}
		s.rows.endings.add(in)
		s.drop(in)
		return nil
	}
	if index {
		tx.indexed = append(tx.indexed, in)
	}
	if s.wantsSnapshotApart(in) {
		s.listForSnapshot(in)
	} else if index && !inPieces && in.outgrewSnapshot() {
		snapshot := in.Snapshot()
		if s.rows.snapshots.Add(key, snapshot, nil); in.snapshot > 0 {
			s.rows.oldSnapshots.Add(int64(0), key)
		}
		in.snapshot, in.snapshotBytes, in.tailBytes = in.version, len(snapshot), 0
	}
	tx.gatherRoot(in, index)
	return nil
}

func (tx *Tx) gatherRoot(in *Instance, index bool) {
	// A due time that is too early costs one look at the instance. One that
	// moves with every lock would cost an index entry for each command.
	if due := dueOf(in); index || !in.due.Valid || in.due.Int64 <= tx.latest() || due.Valid && due.Int64 < in.due.Int64 {
		in.due = due
	}
	var due any
	if in.due.Valid {
		due = in.due.Int64
	}
	tx.store.rows.roots.Add(int64(in.Key()), in.version, in.indexed, sqldb.Flag(in.indexed < in.version), in.snapshot, due, int64(in.storedBytes()))
}

// latest is a time that the engine's clock, controlled or not, has not passed.
func (tx *Tx) latest() int64 { return max(tx.Now, tx.Pinned.Int64) }

// saveAll makes the root table true.
func (tx *Tx) saveAll() error {
	if tx.store.Shared() {
		return tx.write(tx.changed, false)
	}
	return tx.write(tx.store.backlog.members(), true)
}

// CatchUp saves and indexes all that has been acknowledged, by any node.
func (tx *Tx) CatchUp() error { return tx.Insist(tx.TryCatchUp) }

// TryCatchUp is CatchUp that gives ErrAway, rather than load a large instance or index more than a piece of one.
func (tx *Tx) TryCatchUp() error {
	_, err := tx.catchUp(always, 0, math.MaxInt32)
	return err
}

// CatchUpAfter is TryCatchUp for a page of what other nodes and earlier runs have left behind, which has no bound.
// It may leave what came after the mark. The next page begins after the key that it gives, which is 0 for the last.
func (tx *Tx) CatchUpAfter(mark Mark, after state.Key) (state.Key, error) {
	return tx.catchUp(mark, after, cmp.Or(tx.store.seams.Sizes.BacklogInstances, tx.store.maxChanges()/4))
}

func (tx *Tx) catchUp(mark Mark, after state.Key, most int) (next state.Key, _ error) {
	behind, err := sqldb.Column[state.Key](tx.conn, `SELECT key FROM belay_root WHERE behind = 1 AND key > ? ORDER BY key LIMIT ?`, after, most)
	if err != nil {
		return 0, err
	}
	if len(behind) == most {
		next = behind[most-1]
	}
	for _, in := range tx.store.backlog.members() {
		behind = append(behind, in.Key())
	}
	behind = slices.DeleteFunc(behind, func(root state.Key) bool { return tx.store.cache[root].isAfter(mark) })
	if err = tx.index(behind, false); err == nil && slices.ContainsFunc(behind, tx.isUnfinished) {
		return 0, tx.store.holdBack()
	}
	return next, err
}

// index saves and indexes the root instances with these keys.
func (tx *Tx) index(roots []state.Key, skipLocked bool) error {
	roots = slices.Compact(slices.Sorted(slices.Values(roots))) // rows that come in the order of their keys are appended, which is cheapest
	if _, err := tx.lock(roots, skipLocked); err != nil {
		return err
	}
	instances := make([]*Instance, 0, len(roots))
	for _, root := range roots {
		in := tx.store.cache[root]
		switch {
		case in == nil:
		case tx.held(root) == nil:
			// Another node has ended it or is working on it, and will index it. A large one is dear to load again.
			tx.store.doubt()
			if tx.store.leaveBacklog(in); in.storedBytes() <= tx.store.smallBytes() {
				tx.store.drop(in)
			}
		case in.indexed == in.version:
			tx.store.leaveBacklog(in)
		default:
			instances = append(instances, in)
		}
	}
	return tx.write(instances, true)
}
