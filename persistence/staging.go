package persistence

import (
	"encoding/binary"
	"slices"
	"time"

	"github.com/belay-bpmn/belay/internal/search"
	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// A deployment is one commit, but a large one has too many nodes for that. They are
// staged: written beforehand, in steps. Nothing leads to them until their definitions
// are stored. Each step notes its rows, so that they expire if that never happens.

const (
	stagedFor = time.Hour
	keyBytes  = 8
)

// Stage writes some nodes of a deployment that is yet to be committed.
func (tx *Tx) Stage(deployment state.Key, step int, nodes search.Nodes) error {
	keys := make([]byte, 0, keyBytes*len(nodes))
	for i := range nodes {
		keys = binary.BigEndian.AppendUint64(keys, uint64(nodes.Key(i)))
	}
	if err := tx.Search().AddNodes(nodes); err != nil {
		return err
	}
	return tx.conn.Exec(`INSERT INTO belay_staged (deployment, step, expires, nodes) VALUES (?, ?, ?, ?)`, deployment, step, tx.Now+stagedFor.Milliseconds(), keys)
}

// HasStaged reports whether so many steps of a deployment are there, and keeps them from expiring meanwhile.
func (tx *Tx) HasStaged(deployment state.Key, steps int) (bool, error) {
	found, err := sqldb.Column[int](tx.conn, `SELECT step FROM belay_staged WHERE deployment = ?`+tx.store.db.ForUpdate(false), deployment)
	return len(found) == steps, err
}

// KeepStaged is for the commit of the deployment.
func (tx *Tx) KeepStaged(deployment state.Key) error {
	return tx.conn.Exec(`DELETE FROM belay_staged WHERE deployment = ?`, deployment)
}

// ExpireStaged undoes one step of a deployment that was never committed. Like its kin it returns limit if there may be more.
func (tx *Tx) ExpireStaged(now int64, limit int) (int, error) {
	var deployment, step int64
	var keys []byte
	found, err := tx.conn.Row(`SELECT deployment, step, nodes FROM belay_staged WHERE expires <= ? ORDER BY deployment, step LIMIT 1`+tx.store.db.ForUpdate(true),
		sqldb.Args(now), &deployment, &step, &keys)
	if !found {
		return 0, err
	}
	nodes := sqldb.Delete("belay_node", integer("key"))
	for key := range slices.Chunk(keys[:len(keys)/keyBytes*keyBytes], keyBytes) {
		nodes.Add(int64(binary.BigEndian.Uint64(key)))
	}
	if err := nodes.Flush(tx.conn); err != nil {
		return 0, err
	}
	return limit, tx.conn.Exec(`DELETE FROM belay_staged WHERE deployment = ? AND step = ?`, deployment, step)
}
