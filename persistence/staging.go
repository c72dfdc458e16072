package persistence

import (
	"encoding/binary"
	"slices"
	"time"

	"github.com/belay-bpmn/belay/internal/search"
	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// A deployment is one commit, but a large one has too many nodes and files for that. They are
// staged: written beforehand, in steps. Nothing leads to them until their definitions
// are stored. Each step notes its rows, so that they expire if that never happens.

const (
	stagedFor = time.Hour
	keyBytes  = 8
)

// Step is the rows that one commit stages.
type Step struct {
	Nodes search.Nodes
	Files []File
}

// Stage writes a part of a deployment that is yet to be committed.
func (tx *Tx) Stage(deployment state.Key, number int, step Step) error {
	nodes, files := make([]byte, 0, keyBytes*len(step.Nodes)), make([]byte, 0, keyBytes*len(step.Files))
	for i := range step.Nodes {
		nodes = binary.BigEndian.AppendUint64(nodes, uint64(step.Nodes.Key(i)))
	}
	for _, file := range step.Files {
		files = binary.BigEndian.AppendUint64(files, uint64(file.Key))
	}
	if err := tx.AddRows(step); err != nil {
		return err
	}
	return tx.conn.Exec(`INSERT INTO belay_staged (deployment, step, expires, nodes, files) VALUES (?, ?, ?, ?, ?)`,
		deployment, number, tx.Now+stagedFor.Milliseconds(), nodes, files)
}

// AddRows is Stage for the commit of the deployment itself.
func (tx *Tx) AddRows(step Step) error {
	if err := tx.Search().AddNodes(step.Nodes); err != nil {
		return err
	}
	return tx.addFiles(step.Files)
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
	var nodes, files []byte
	found, err := tx.conn.Row(`SELECT deployment, step, nodes, files FROM belay_staged WHERE expires <= ? ORDER BY deployment, step LIMIT 1`+tx.store.db.ForUpdate(true),
		sqldb.Args(now), &deployment, &step, &nodes, &files)
	if !found {
		return 0, err
	}
	if err := tx.deleteListed("belay_node", nodes); err != nil {
		return 0, err
	}
	if err := tx.deleteListed("belay_file", files); err != nil {
		return 0, err
	}
	return limit, tx.conn.Exec(`DELETE FROM belay_staged WHERE deployment = ? AND step = ?`, deployment, step)
}

func (tx *Tx) deleteListed(table string, keys []byte) error {
	rows := sqldb.Delete(table, integer("key"))
	for key := range slices.Chunk(keys[:len(keys)/keyBytes*keyBytes], keyBytes) {
		rows.Add(int64(binary.BigEndian.Uint64(key)))
	}
	return rows.Flush(tx.conn)
}
