package persistence

import (
	"cmp"
	"database/sql"
	"maps"
	"slices"

	"github.com/belay-bpmn/belay/internal/panics"
	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// NewInstance is the empty state of a root instance with a fresh key.
func (tx *Tx) NewInstance() (*Instance, error) {
	key, err := tx.ReserveBlock(0)
	return &Instance{State: state.New(key), Linked: true, lockedIn: tx.store.transactions}, err
}

// Instance locks and returns the running root instance that a key belongs to.
// If there is none, the state is empty or has ended. The errors ErrAway and ErrDamaged spoil nothing.
func (tx *Tx) Instance(key state.Key) (*Instance, error) {
	root := key.Block()
	if tx.held(root) == nil {
		roots, err := tx.lock([]state.Key{key}, false)
		if err != nil {
			return nil, err
		}
		root = roots[0]
	}
	if err := tx.store.damaged[root]; err != nil {
		return nil, err
	}
	if in := tx.held(root); in != nil {
		return in, nil
	}
	if tx.store.away[root] != nil {
		return nil, ErrAway
	}
	return &Instance{State: state.New(root), Linked: true}, nil
}

// held is the instance with this key, if this transaction may use it as it is in the cache.
func (tx *Tx) held(root state.Key) *Instance {
	in := tx.store.cache[root]
	if in != nil && (!tx.store.Shared() || in.lockedIn == tx.store.transactions) {
		return in
	}
	return nil
}

// Prefetch locks the instances of many keys in one go and in key order, which
// makes a deadlock with another node rare. It changes nothing but the speed.
func (tx *Tx) Prefetch(keys []state.Key) error {
	if !tx.store.Shared() {
		return nil
	}
	_, err := tx.lock(keys, false)
	return err
}

// PrefetchShare is Prefetch that loads only what there is room for; see HasRoomToLoad.
func (tx *Tx) PrefetchShare(keys []state.Key) error {
	tx.loadsShare = true
	defer func() { tx.loadsShare = false }()
	return tx.Prefetch(keys)
}

// TryLock returns those keys whose instances are running, at hand, and not locked by another node.
func (tx *Tx) TryLock(keys []state.Key) ([]state.Key, error) {
	if len(tx.store.damaged) == 0 && !slices.ContainsFunc(keys, func(key state.Key) bool { return tx.held(key.Block()) == nil }) {
		return slices.Clone(keys), nil
	}
	roots, err := tx.lock(keys, true)
	if err != nil {
		return nil, err
	}
	locked := make([]state.Key, 0, len(keys))
	for i, root := range roots {
		if tx.held(root) != nil && tx.store.damaged[root] == nil {
			locked = append(locked, keys[i])
		}
	}
	return locked, nil
}

// rootRow is a row of the root table.
type rootRow struct {
	key                        state.Key
	version, indexed, snapshot int64
	due                        sql.NullInt64
	size                       int
}

const rootColumns = `key, version, indexed, snapshot, due, size`

// rootQuery ends where a clause that locks the row can follow.
const rootQuery = `SELECT ` + rootColumns + ` FROM belay_root WHERE key = ?`

func (row *rootRow) columns() []any {
	return []any{&row.key, &row.version, &row.indexed, &row.snapshot, &row.due, &row.size}
}

// lock brings the instances of some keys into the cache, up to date, and returns
// each key's root, which need not exist.
func (tx *Tx) lock(keys []state.Key, skipLocked bool) ([]state.Key, error) {
	roots := make([]state.Key, len(keys))
	for i, key := range keys {
		roots[i] = tx.store.likelyRoot(key)
	}
	if err := tx.lockRoots(roots, skipLocked); err != nil {
		return nil, err
	}
	// Few instances need a second block, so that is looked for last.
	var unknown []any
	for i, root := range roots {
		if root == keys[i].Block() && tx.store.cache[root] == nil && tx.store.away[root] == nil && !slices.Contains(tx.unloaded, root) {
			unknown = append(unknown, int64(root))
		}
	}
	if len(unknown) == 0 {
		return roots, nil
	}
	later, err := tx.laterBlocks(unknown)
	if err != nil {
		return nil, err
	}
	for i, root := range roots {
		roots[i] = cmp.Or(later[root], root)
	}
	return roots, tx.lockRoots(slices.Collect(maps.Values(later)), skipLocked)
}

// lacks reports whether an instance is still to be locked, and can be.
func (tx *Tx) lacks(root state.Key) bool {
	return tx.held(root) == nil && tx.store.damaged[root] == nil && (tx.store.away[root] == nil || tx.insists)
}

func (tx *Tx) lockRoots(roots []state.Key, skipLocked bool) error {
	var wanted []any
	for _, root := range slices.Compact(slices.Sorted(slices.Values(roots))) {
		if tx.lacks(root) && !tx.assume(root) {
			wanted = append(wanted, int64(root))
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	var rows []rootRow
	var row rootRow
	columns := row.columns()
	err := tx.conn.QueryEach(rootQuery+tx.store.db.ForUpdate(skipLocked), wanted, func(scan sqldb.Scan) error {
		err := scan(columns...)
		rows = append(rows, row)
		return err
	})
	if err != nil {
		return err
	}
	return tx.loadOrSendAway(rows)
}

func (tx *Tx) loadOrSendAway(rows []rootRow) error {
	kept := rows[:0]
	for _, row := range rows {
		if tx.loadsShare && tx.store.cache[row.key] == nil && !tx.hasRoomFor(row.size) {
			tx.unloaded = append(tx.unloaded, row.key)
		} else if isAway, err := tx.sendsAway(row); err != nil {
			return err
		} else if !isAway {
			kept = append(kept, row)
		}
	}
	return tx.load(kept)
}

// load reads whatever the cache lacks of some locked instances.
func (tx *Tx) load(rows []rootRow) error {
	s := tx.store
	instances := make([]*Instance, len(rows))
	for i, row := range rows {
		if instances[i] = s.cache[row.key]; instances[i] == nil {
			instances[i], tx.hasMoved = &Instance{}, true
		} else if instances[i].revision() != revision(row.version, row.indexed, row.snapshot) {
			s.doubt()
		}
		instances[i].expect(row)
		instances[i].lockedIn = s.transactions
	}
	damaged, err := tx.replay(instances)
	for _, in := range instances {
		if cause := damaged[in.Key()]; cause != nil {
			s.drop(in) // or a part of it might be saved as the whole
			s.setAsideInstance(in.Key(), cause)
		} else if err == nil {
			s.use(in)
		}
	}
	return err
}

// expect takes note of an instance's row, to which replay then brings its state.
func (in *Instance) expect(row rootRow) {
	if in.State == nil {
		in.State, in.version = state.New(row.key), row.snapshot
	} else if row.indexed > in.indexed {
		in.TakeChanges() // another node has indexed them
	}
	if row.snapshot > in.snapshot {
		// Near enough, and unless the snapshot is read, all that is known of one that another node has made.
		in.snapshotBytes, in.tailBytes = row.size, 0
	}
	in.saved, in.indexed, in.snapshot, in.due = row.version, row.indexed, row.snapshot, row.due
}

// replay applies the stored records that some instances lack. It gives the error of each whose records are damaged.
func (r Reader) replay(instances []*Instance) (damaged map[state.Key]error, _ error) {
	var snapshots, tails []any
	byKey := map[state.Key]*Instance{}
	for _, in := range instances {
		if in.Root() == nil && in.snapshot > 0 {
			snapshots, byKey[in.Key()] = append(snapshots, int64(in.Key())), in
		}
		if in.version < in.saved {
			tails, byKey[in.Key()] = append(tails, int64(in.Key()), in.version), in
		}
	}
	damaged = map[state.Key]error{}
	apply := func(scan sqldb.Scan) error {
		var root, indexedTo state.Key
		var version int64
		var records sql.RawBytes
		if err := scan(&root, &version, &records, &indexedTo); err != nil || damaged[root] != nil {
			return err
		}
		damaged[root] = panics.Catch(func() error { return byKey[root].applyStored(version, records, indexedTo) })
		return nil
	}
	if err := r.conn.QueryEach(`SELECT root, 0, `+storedRecords+`, 0 FROM belay_snapshot WHERE root = ?`, snapshots, apply); err != nil {
		return nil, err
	}
	return damaged, r.conn.QueryEach(`SELECT root, version, `+storedRecords+`, coalesce(indexed_to, 0) FROM belay_history WHERE root = ? AND version > ? ORDER BY version`, tails, apply)
}

// applyStored applies a row of history or, for version 0, the snapshot.
func (in *Instance) applyStored(version int64, records []byte, indexedTo state.Key) error {
	in.Linked = false
	err := in.Replay(records, func(record state.Record) { markListed(record.Entity) })
	if version == 0 {
		in.snapshotBytes = len(records)
	} else {
		in.version = version
		in.tailBytes += len(records)
	}
	if in.version <= in.indexed {
		in.TakeChanges()
	} else if indexedTo != 0 {
		in.TakeChangesUpTo(indexedTo)
	}
	return err
}

// Running returns those of the root instances that have not ended.
func (tx *Tx) Running(roots []state.Key) (map[state.Key]bool, error) {
	if err := tx.saveAll(); err != nil {
		return nil, err
	}
	running, args := map[state.Key]bool{}, make([]any, len(roots))
	for i, root := range roots {
		args[i] = int64(root)
	}
	return running, tx.conn.QueryEach(`SELECT key FROM belay_root WHERE key = ?`, args, func(scan sqldb.Scan) error {
		var root state.Key
		err := scan(&root)
		running[root] = true
		return err
	})
}
