package persistence

import (
	"database/sql"
	"fmt"

	"github.com/belay-bpmn/belay/internal/search"
	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// Batch is a stored batch. What Work means is the engine's business.
type Batch struct {
	Key                               state.Key
	Type, Action, Actor               string
	Work                              []byte
	State                             search.BatchState
	Total, Completed, Skipped, Failed int
	Started                           int64
	Ended                             sql.NullInt64

	firstItem int
}

// Done is the number of items that have had their turn.
func (b *Batch) Done() int { return b.Completed + b.Skipped + b.Failed }

// AddBatch stores a batch without its items, and sets its key.
func (tx *Tx) AddBatch(b *Batch) (err error) {
	if b.Key, err = tx.NextKey(); err != nil {
		return err
	}
	if _, err := tx.conn.Row(`UPDATE belay_setting SET value = value + ? WHERE name = 'batch items' RETURNING value`, sqldb.Args(b.Total), &b.firstItem); err != nil {
		return err
	}
	b.firstItem -= b.Total - 1
	return tx.conn.Exec(`INSERT INTO belay_batch (key, type, action, actor, work, state, first_item, total, completed, skipped, failed, started)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0, 0, 0, ?)`, b.Key, b.Type, b.Action, b.Actor, b.Work, int64(b.State), b.firstItem, b.Total, b.Started)
}

// AddItems stores a batch's items, from a position on.
func (tx *Tx) AddItems(b *Batch, from int, matches []search.Match) error {
	rows := sqldb.Insert("belay_batch_item", integer("key"), integer("batch"), integer("target"), integer("instance"), integer("root"))
	for i, m := range matches {
		rows.Add(int64(b.firstItem+from+i), int64(b.Key), int64(m.Key), int64(m.Instance), int64(m.Root))
	}
	return rows.Flush(tx.conn)
}

// Batch locks and reads a batch, all but its Type and Action; nil if there is none.
func (tx *Tx) Batch(key state.Key) (*Batch, error) {
	b := &Batch{Key: key}
	found, err := tx.conn.Row(`SELECT actor, work, state, first_item, total, completed, skipped, failed, started, ended FROM belay_batch WHERE key = ?`+tx.store.db.ForUpdate(false),
		sqldb.Args(key), &b.Actor, &b.Work, &b.State, &b.firstItem, &b.Total, &b.Completed, &b.Skipped, &b.Failed, &b.Started, &b.Ended)
	if !found || err != nil {
		return nil, err
	}
	return b, nil
}

// SaveBatch stores a batch's state and progress.
func (tx *Tx) SaveBatch(b *Batch) error {
	return tx.conn.Exec(`UPDATE belay_batch SET state = ?, completed = ?, skipped = ?, failed = ?, started = ?, ended = ? WHERE key = ?`,
		int64(b.State), b.Completed, b.Skipped, b.Failed, b.Started, b.Ended, b.Key)
}

// NextTargets lists the targets of the items whose turn it is.
func (tx *Tx) NextTargets(b *Batch, limit int) ([]state.Key, error) {
	return sqldb.Column[state.Key](tx.conn, `SELECT target FROM belay_batch_item WHERE key >= ? AND key < ? ORDER BY key`,
		b.firstItem+b.Done(), b.firstItem+min(b.Done()+limit, b.Total))
}

// Outcome is what became of an item.
type Outcome struct {
	State search.ItemState
	Error string
}

// FinishItems stores the outcomes of the items whose turn it was, and counts them in b.
func (tx *Tx) FinishItems(b *Batch, outcomes []Outcome, at int64) error {
	for len(outcomes) > 0 {
		// Neighbours mostly fare alike, and then share a statement.
		outcome, from, n := outcomes[0], b.firstItem+b.Done(), 1
		for n < len(outcomes) && outcomes[n] == outcome {
			n++
		}
		err := tx.conn.Exec(`UPDATE belay_batch_item SET state = ?, processed = ?, error = nullif(?, '') WHERE key >= ? AND key < ?`,
			int64(outcome.State), at, outcome.Error, from, from+n)
		if err != nil {
			return err
		}
		outcomes = outcomes[n:]
		switch outcome.State {
		case search.ItemCompleted:
			b.Completed += n
		case search.ItemSkipped:
			b.Skipped += n
		default:
			b.Failed += n
		}
	}
	return nil
}

// loadingMillis is far longer than the time between two steps of storing a batch's items, each of which renews its start.
const loadingMillis = 30_000

// IsAbandoned reports whether ExpireUnaccepted may have begun to delete a batch that is loading.
// It allows for that having read the time a little later.
func (tx *Tx) IsAbandoned(b *Batch) bool { return b.Started <= tx.Now-loadingMillis*2/3 }

// BatchWork reads the Work of a batch.
func (r Reader) BatchWork(key state.Key) (work []byte, err error) {
	_, err = r.conn.Row(`SELECT work FROM belay_batch WHERE key = ?`, sqldb.Args(key), &work)
	return work, err
}

// ExpireUnaccepted deletes up to limit rows of batches whose node died while it stored their items.
func (tx *Tx) ExpireUnaccepted(_ int64, limit int) (int, error) {
	// While it loads, a batch's start is in real time, since a controlled clock may leap.
	return tx.expireBatches(fmt.Sprintf(`state = %d AND started <= ?`, search.BatchLoading), tx.Now-loadingMillis, limit)
}

// ExpireBatches deletes up to limit rows of batches that had ended by a time, and returns their number.
func (tx *Tx) ExpireBatches(before int64, limit int) (int, error) {
	return tx.expireBatches(`ended <= ?`, before, limit)
}

func (tx *Tx) expireBatches(where string, before int64, limit int) (deleted int, err error) {
	for deleted < limit {
		var key, first, total int64
		found, err := tx.conn.Row(`SELECT key, first_item, total FROM belay_batch WHERE `+where+` LIMIT 1`+tx.store.db.ForUpdate(true), sqldb.Args(before), &key, &first, &total)
		if !found || err != nil {
			return deleted, err
		}
		n, err := tx.conn.Change(`DELETE FROM belay_batch_item WHERE key IN (SELECT key FROM belay_batch_item WHERE key >= ? AND key < ? LIMIT ?)`, first, first+total, limit-deleted)
		deleted += int(n)
		if err == nil && deleted < limit {
			deleted, err = deleted+1, tx.conn.Exec(`DELETE FROM belay_batch WHERE key = ?`, key)
		}
		if err != nil {
			return deleted, err
		}
	}
	return deleted, nil
}
