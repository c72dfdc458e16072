package persistence

import (
	"cmp"

	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// blocksPerRun is how many blocks of keys a node reserves at once.
const blocksPerRun = 100

const keysPerRun = blocksPerRun * state.BlockSize

// keyPool holds the keys that this node has reserved and not used.
type keyPool struct {
	next, end state.Key
	// lastSingle is the last key taken from the block for things that are not instances.
	lastSingle state.Key
}

// ReserveBlock reserves a block above the given key.
func (tx *Tx) ReserveBlock(after state.Key) (state.Key, error) {
	pool := &tx.store.keys
	if pool.next == pool.end || pool.next <= after {
		run, err := tx.nextRun()
		if err != nil {
			return 0, err
		}
		pool.next, pool.end = run*keysPerRun, (run+1)*keysPerRun
	}
	block := pool.next
	pool.next += state.BlockSize
	return block, nil
}

func (tx *Tx) nextRun() (run state.Key, err error) {
	if s := tx.store; s.Shared() {
		// A sequence is not rolled back, so nodes never wait for each other here.
		_, err = tx.conn.Row(`SELECT nextval('belay_block_run')`, nil, &run)
	} else {
		_, err = tx.conn.Row(`UPDATE belay_setting SET value = max(value + 1, ?) WHERE name = 'blocks' RETURNING value`, sqldb.Args(s.era.firstKey/keysPerRun), &run)
	}
	return run, err
}

// NextBlock gives a root instance a further block of keys, above after.
func (tx *Tx) NextBlock(root, after state.Key) (state.Key, error) {
	block, err := tx.ReserveBlock(after)
	if err != nil {
		return 0, err
	}
	return block, tx.giveBlocks(root, block)
}

func (tx *Tx) giveBlocks(root state.Key, blocks ...state.Key) error {
	rows := sqldb.Insert("belay_key_block", integer("block"), integer("root"))
	for _, block := range blocks {
		tx.store.rememberRoot(block, root)
		rows.Add(int64(block), int64(root))
	}
	return rows.Flush(tx.conn)
}

// Adopt takes in what an earlier transaction's NewInstance has become, with the blocks that were reserved for it.
func (tx *Tx) Adopt(in *Instance, blocks []state.Key) error {
	in.lockedIn = tx.store.transactions
	return tx.giveBlocks(in.Key(), blocks...)
}

// NextKey is a key for something that belongs to no instance.
func (tx *Tx) NextKey() (state.Key, error) {
	pool := &tx.store.keys
	if pool.lastSingle == 0 || (pool.lastSingle+1)%state.BlockSize == 0 {
		block, err := tx.ReserveBlock(0)
		if err != nil {
			return 0, err
		}
		pool.lastSingle = block
	}
	pool.lastSingle++
	return pool.lastSingle, nil
}

// maxRemembered bounds each of the small maps that only save work.
const maxRemembered = 1 << 16

func (s *Store) rememberRoot(block, root state.Key) {
	if len(s.roots) >= maxRemembered {
		clear(s.roots)
	}
	s.roots[block] = root
}

// likelyRoot is the root of a key, unless that is in a later block which this node has not met.
func (s *Store) likelyRoot(key state.Key) state.Key {
	return cmp.Or(s.roots[key.Block()], key.Block())
}

// laterBlocks gives the roots of those blocks that an instance took after its first.
func (tx *Tx) laterBlocks(blocks []any) (map[state.Key]state.Key, error) {
	roots := map[state.Key]state.Key{}
	return roots, tx.conn.QueryEach(`SELECT block, root FROM belay_key_block WHERE block = ?`, blocks, func(scan sqldb.Scan) error {
		var block, root state.Key
		err := scan(&block, &root)
		roots[block] = root
		tx.store.rememberRoot(block, root)
		return err
	})
}

// RootOf is the root instance that a key would belong to; it need not exist.
func (r Reader) RootOf(key state.Key) (state.Key, error) {
	root := key.Block()
	_, err := r.conn.Row(`SELECT root FROM belay_key_block WHERE block = ?`, sqldb.Args(key.Block()), &root)
	return root, err
}
