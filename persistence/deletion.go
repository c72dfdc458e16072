package persistence

import (
	"cmp"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// DeleteRoot deletes a root instance that has ended, and reports whether there was one.
// Nothing shows it from now on. Unless that is done, the caller must see to it that DeleteMore is called until it is.
// It gives ErrAway while a large instance is being indexed.
func (tx *Tx) DeleteRoot(root state.Key) (found, done bool, err error) {
	// Replaying a journal that held some of the instance would bring it back.
	// PostgreSQL has no journal, and indexes an instance as it ends.
	if s := tx.store; !s.Shared() && (s.HasBacklog() || s.journal.firstID < s.journal.nextID) {
		if err := tx.TryCatchUp(); err != nil {
			return false, false, err
		}
	}
	if found, err = tx.Search().LockEnded(root); !found {
		return false, false, err
	}
	if err := tx.conn.Exec(`DELETE FROM belay_created WHERE root = ?`, root); err != nil {
		return false, false, err
	}
	if done, err = tx.deleteSome(root); done || err != nil {
		return true, done, err
	}
	return true, false, tx.conn.Exec(`INSERT INTO belay_deletion (root) VALUES (?)`, root)
}

// notDeleted is a condition with a root instance as its argument.
const notDeleted = `NOT EXISTS (SELECT 1 FROM belay_deletion d WHERE d.root = ?)`

// DeleteMore takes the next step of a deletion, and reports whether it was the last.
func (tx *Tx) DeleteMore(root state.Key) (done bool, err error) {
	if done, err = tx.deleteSome(root); !done || err != nil {
		return false, err
	}
	return true, tx.conn.Exec(`DELETE FROM belay_deletion WHERE root = ?`, root)
}

// historyRowsPerStep and historyBytesPerStep keep a step of deletion to a few milliseconds.
const historyRowsPerStep, historyBytesPerStep = 1000, 4 << 20

func (tx *Tx) deleteSome(root state.Key) (done bool, err error) {
	isLarge, err := tx.conn.Row(`SELECT block FROM belay_key_block WHERE root = ? LIMIT 1`, sqldb.Args(root), new(int64))
	if err != nil {
		return false, err
	}
	if done, err = tx.Search().DeleteSome(root, isLarge); !done || err != nil {
		return false, err
	}
	if done, err = tx.deleteSomeHistory(root); done && isLarge && err == nil {
		err = tx.conn.Exec(`DELETE FROM belay_key_block WHERE root = ?`, root) // one row for a thousand keys
	}
	return done, err
}

func (tx *Tx) deleteSomeHistory(root state.Key) (done bool, err error) {
	var last, rows, bytes int64
	var document state.Key
	// A snapshot's document has only been told to expire.
	if found, err := tx.conn.Row(`SELECT key FROM belay_document WHERE snapshot_of = ? LIMIT 1`, sqldb.Args(root), &document); found || err != nil {
		if err == nil {
			_, err = tx.DeleteDocument(document)
		}
		return false, err
	}
	mostRows := int64(cmp.Or(tx.store.seams.Sizes.ItemsPerStep, historyRowsPerStep))
	err = tx.conn.Query(`SELECT version, length(records), coalesce(apart, 0) FROM belay_history WHERE root = ? ORDER BY version LIMIT ?`,
		sqldb.Args(root, mostRows), func(scan sqldb.Scan) error {
			if bytes >= historyBytesPerStep || document != 0 {
				return nil
			}
			var size int64
			err := scan(&last, &size, &document)
			rows, bytes = rows+1, bytes+size
			return err
		})
	if err != nil {
		return false, err
	}
	if document != 0 {
		if left, err := tx.DeleteDocument(document); left || err != nil {
			return false, err
		}
	}
	done = rows < mostRows && bytes < historyBytesPerStep && document == 0
	return done, tx.conn.Exec(`DELETE FROM belay_history WHERE root = ? AND version <= ?`, root, last)
}

// DeleteDefinition marks a definition as deleted and, for decision requirements,
// its decisions. They stay stored, for the history of the instances that used them.
func (tx *Tx) DeleteDefinition(d *Definition) error {
	if d.Kind == api.RequirementsKind {
		return tx.conn.Exec(`UPDATE belay_definition SET deleted = 1 WHERE deployment = ? AND file = ?`, d.Deployment, d.File)
	}
	return tx.conn.Exec(`UPDATE belay_definition SET deleted = 1 WHERE key = ?`, d.Key)
}
