package persistence

import (
	"cmp"
	"errors"
	"slices"

	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// An instance is away while another goroutine has it, to do what would take too
// long in a transaction: load it, or take a heavy step. It is then not in the
// cache, the database has all of it, and no transaction can use it.

// ErrAway says to try again once an instance has come back. It is no failure, and spoils nothing.
var ErrAway = errors.New("the instance is busy")

const (
	// A transaction loads an instance itself if that is small, or if it is not
	// large and the transaction has not loaded much yet.
	smallBytes, largeBytes, loadedPerTransaction = 16 << 10, 256 << 10, 1 << 20
)

// Absence is one instance's time away. It ends with Return or, until it has Begun, with any rollback.
type Absence struct {
	Root state.Key
	// Instance is nil until it has been loaded. Its State belongs to whoever holds the Absence.
	Instance *Instance
	// damage is why it could not be loaded.
	damage               error
	hasBegun, isUnwanted bool
}

// Begun says that the transaction which sent the instance away is committed.
func (a *Absence) Begun() { a.hasBegun = true }

// Spoil says that the instance's state is of no use.
func (a *Absence) Spoil() { a.Instance = nil }

// sendsAway reports whether an instance is to be loaded elsewhere, and then lists it for NextToLoad.
func (tx *Tx) sendsAway(row rootRow) (bool, error) {
	s, cached := tx.store, tx.store.cache[row.key]
	cost, err := tx.costOfLoading(row, cached)
	if err != nil {
		return false, err
	}
	// To drop a large instance that is only a little behind would cost all of it.
	isLittle := cached != nil && cost <= mostBehindBytes && cost < row.size/4
	if tx.insists || isLittle || cost <= s.smallBytes() || s.seams.Sizes.AwayBytes == 0 && cost <= largeBytes && tx.loaded <= loadedPerTransaction {
		tx.loaded += cost
		delete(s.away, row.key) // whoever has it will find that it is no longer wanted
		return false, nil
	}
	if cached != nil {
		s.leaveBacklog(cached) // the row says whether it is behind
		s.drop(cached)
	}
	s.listForLoading(row.key)
	return true, nil
}

// Small records of loadedForRequests bytes are replayed in about 10 ms. Past that only tiny instances are, which are most.
const loadedForRequests, tinyBytes = 256 << 10, 1 << 10

func (tx *Tx) hasRoomFor(bytes int) bool {
	return bytes <= min(tinyBytes, tx.store.smallBytes()) || tx.loaded <= cmp.Or(tx.store.seams.Sizes.AwayBytes, loadedForRequests)
}

// HasRoomToLoad reports whether the instance that a key belongs to is at hand, or would not add much to a transaction that has loaded its share.
func (tx *Tx) HasRoomToLoad(key state.Key) (bool, error) {
	if tx.hasRoomFor(largeBytes) {
		return true, nil
	}
	root := tx.store.likelyRoot(key)
	if tx.store.cache[root] != nil {
		return true, nil
	} else if tx.store.Shared() {
		return !slices.Contains(tx.unloaded, root), nil
	}
	var size int
	_, err := tx.conn.Row(`SELECT size FROM belay_root WHERE key = ?`, sqldb.Args(root), &size)
	return tx.hasRoomFor(size), err
}

// costOfLoading is about the bytes that the cache lacks of an instance.
func (tx *Tx) costOfLoading(row rootRow, cached *Instance) (bytes int, err error) {
	switch {
	case cached != nil && cached.version+maxCommitsBehind >= row.version:
		return 0, nil
	case cached == nil || row.size <= tx.store.smallBytes():
		return row.size, nil
	}
	_, err = tx.conn.Row(`SELECT coalesce(sum(bytes), 0) FROM (SELECT `+storedLength+` AS bytes FROM belay_history WHERE root = ? AND version > ? ORDER BY version LIMIT ?) lacking`,
		sqldb.Args(row.key, cached.version, mostBehindBytes/minRowBytes), &bytes)
	return max(bytes, int(row.version-cached.version)*minRowBytes), err
}

func (s *Store) listForLoading(root state.Key) {
	s.away[root] = &Absence{Root: root}
	s.toLoad = append(s.toLoad, s.away[root])
}

// SendAway has an instance loaded again elsewhere, and gives ErrAway. During Insist it does nothing.
func (tx *Tx) SendAway(in *Instance) error {
	if tx.insists {
		return nil
	}
	if err := tx.putAway(in); err != nil {
		return err
	}
	tx.store.listForLoading(in.Key())
	return ErrAway
}

// putAway writes all of an instance, and takes it out of the cache.
func (tx *Tx) putAway(in *Instance) error {
	err := tx.Insist(func() error { return tx.write([]*Instance{in}, true) })
	tx.store.leaveBacklog(in)
	tx.store.drop(in)
	tx.hasMoved = true
	return err
}

// HasMovedInstances reports whether the transaction has brought an instance into the cache, or sent one away, which may take long.
func (tx *Tx) HasMovedInstances() bool { return tx.hasMoved }

// maxCommitsBehind is how many of another node's commits are always caught up with at once.
const maxCommitsBehind = 4

// mostBehindBytes are replayed in about 20 ms.
const mostBehindBytes = 1 << 20

func (s *Store) smallBytes() int { return cmp.Or(s.seams.Sizes.AwayBytes, smallBytes) }

// Insist calls work, during which no instance is away: one that would be is loaded
// at once, however long that takes. It is for work that has gone too far to wait.
func (tx *Tx) Insist(work func() error) error {
	before := tx.insists
	tx.insists = true
	defer func() { tx.insists = before }()
	return work()
}

// NextToLoad takes the next instance that waits for Load, or gives nil. It may
// no longer be wanted, but somebody may be waiting for its Return.
func (s *Store) NextToLoad() *Absence {
	if len(s.toLoad) == 0 {
		return nil
	}
	next := s.toLoad[0]
	s.toLoad[0] = nil // or the list would keep each instance in memory
	s.toLoad, next.isUnwanted = s.toLoad[1:], s.away[next.Root] != next
	return next
}

// AwaitingLoad is the number of instances that NextToLoad has yet to give.
func (s *Store) AwaitingLoad() int { return len(s.toLoad) }

// HasAway reports whether any instance is away.
func (s *Store) HasAway() bool { return len(s.away) > 0 }

// Load reads an instance that is away, on any goroutine.
func (r Reader) Load(a *Absence) error {
	if a.isUnwanted {
		return nil
	}
	var row rootRow
	found, err := r.conn.Row(rootQuery, sqldb.Args(a.Root), row.columns()...)
	if !found {
		return err // another node has ended it
	}
	in := &Instance{}
	in.expect(row)
	damaged, err := r.replay([]*Instance{in})
	if a.damage = damaged[a.Root]; err == nil && a.damage == nil {
		a.Instance = in
	}
	return err
}

// TakeForTry is TakeAway for work that may kill the node. crashes counts the earlier
// runs of nodes that took the instance, and did not get to ClearTries.
func (tx *Tx) TakeForTry(in *Instance) (a *Absence, crashes int, err error) {
	if a, err = tx.TakeAway(in); err != nil {
		return nil, 0, err
	}
	// A try since this node's start is that of a node which may well be running.
	_, err = tx.conn.Row(`INSERT INTO belay_try (root, tries, tried) VALUES (?, 1, ?) ON CONFLICT (root) DO UPDATE
		SET tries = belay_try.tries + CASE WHEN belay_try.tried < ? THEN 1 ELSE 0 END, tried = excluded.tried RETURNING tries - 1`,
		sqldb.Args(a.Root, tx.Now, tx.store.openedAt), &crashes)
	return a, crashes, err
}

// TakeAway writes all of an instance that this transaction holds, and takes it out of the
// cache. Its state may go to another goroutine after the commit.
func (tx *Tx) TakeAway(in *Instance) (*Absence, error) {
	if err := tx.putAway(in); err != nil {
		return nil, err
	}
	a := &Absence{Root: in.Key(), Instance: in}
	tx.store.away[a.Root] = a
	return a, nil
}

// ClearTries says that a heavy step has ended in some other way than by a crash. It also clears those of instances that have ended.
func (tx *Tx) ClearTries(root state.Key) error {
	return tx.conn.Exec(`DELETE FROM belay_try WHERE root = ? OR NOT EXISTS (SELECT 1 FROM belay_root WHERE key = belay_try.root)`, root)
}

// Return ends an absence, and gives the instance, locked. It gives nil if that is of no
// use any more. An instance whose state hasChanged is of use only if no node has
// changed the stored one meanwhile; the caller must then Append the records.
func (tx *Tx) Return(a *Absence, hasChanged bool) (*Instance, error) {
	s, in := tx.store, a.Instance
	if s.away[a.Root] != a {
		return nil, nil
	}
	delete(s.away, a.Root)
	if a.damage != nil {
		s.setAsideInstance(a.Root, a.damage)
	}
	if in == nil {
		return nil, nil
	}
	var row rootRow
	found, err := tx.conn.Row(rootQuery+s.db.ForUpdate(false), sqldb.Args(a.Root), row.columns()...)
	if !found || hasChanged && row.version != in.version {
		return nil, err
	}
	s.use(in)
	if err := tx.load([]rootRow{row}); err != nil {
		return nil, err
	}
	return tx.held(a.Root), nil
}
