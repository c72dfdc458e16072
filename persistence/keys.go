package persistence

import (
	"github.com/belay-bpmn/belay/interpreter/state"
	"github.com/belay-bpmn/belay/persistence/internal/sqldb"
)

// blocksPerRun is how many blocks of keys a node reserves at once.
const blocksPerRun = 100

// keyPool holds the keys that this node has reserved and not used.
type keyPool struct {
	next, end state.Key
	// loose is the last key taken from the block for things that are not instances.
	loose state.Key
}

// nextBlock reserves a block above the given key.
func (tx *Tx) nextBlock(after state.Key) (state.Key, error) {
	pool := &tx.store.keys
	if pool.next == pool.end || pool.next <= after {
		// A sequence is not rolled back, so nodes never wait for each other here.
		query := `SELECT nextval('block_run')`
		if !tx.store.Shared() {
			query = `UPDATE setting SET value = value + 1 WHERE name = 'blocks' RETURNING value`
		}
		var run state.Key
		if _, err := tx.conn.Row(query, nil, &run); err != nil {
			return 0, err
		}
		pool.next = run * blocksPerRun * state.BlockSize
		pool.end = pool.next + blocksPerRun*state.BlockSize
	}
	block := pool.next
	pool.next += state.BlockSize
	return block, nil
}

// NextBlock gives a root instance a further block of keys, above after.
func (tx *Tx) NextBlock(root, after state.Key) (state.Key, error) {
	block, err := tx.nextBlock(after)
	if err != nil {
		return 0, err
	}
	tx.store.rememberRoot(block, root)
	return block, tx.conn.Exec(`INSERT INTO key_block (block, root) VALUES (?, ?)`, block, root)
}

// NextKey is a key for something that belongs to no instance.
func (tx *Tx) NextKey() (state.Key, error) {
	pool := &tx.store.keys
	if pool.loose == 0 || (pool.loose+1)%state.BlockSize == 0 {
		block, err := tx.nextBlock(0)
		if err != nil {
			return 0, err
		}
		pool.loose = block
	}
	pool.loose++
	return pool.loose, nil
}

// maxRemembered bounds each of the small maps that only save work.
const maxRemembered = 1 << 16

func (s *Store) rememberRoot(block, root state.Key) {
	if len(s.roots) >= maxRemembered {
		clear(s.roots)
	}
	s.roots[block] = root
}

// rootsOf gives the root that each key would belong to; it need not exist.
func (tx *Tx) rootsOf(keys []state.Key) ([]state.Key, error) {
	s := tx.store
	roots := make([]state.Key, len(keys))
	var unknown []any
	for i, key := range keys {
		if block := key.Block(); s.cache[block] != nil {
			roots[i] = block
		} else if roots[i] = s.roots[block]; roots[i] == 0 {
			unknown = append(unknown, int64(block))
		}
	}
	if len(unknown) == 0 {
		return roots, nil
	}
	found := map[state.Key]state.Key{}
	err := tx.conn.QueryEach(`SELECT block, root FROM key_block WHERE block = ?`, unknown, func(scan sqldb.Scan) error {
		var block, root state.Key
		err := scan(&block, &root)
		found[block] = root
		s.rememberRoot(block, root)
		return err
	})
	for i, key := range keys {
		if roots[i] == 0 {
			roots[i] = found[key.Block()]
			if roots[i] == 0 {
				roots[i] = key.Block()
			}
		}
	}
	return roots, err
}

// RootOf is the root instance that a key would belong to; it need not exist.
func (r Reader) RootOf(key state.Key) (state.Key, error) {
	root := key.Block()
	_, err := r.conn.Row(`SELECT root FROM key_block WHERE block = ?`, sqldb.Args(key.Block()), &root)
	return root, err
}
