package persistence

import (
	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// FollowUp is stored work. What Work means is the engine's business.
type FollowUp struct {
	Key  state.Key
	Work []byte
}

// PutFollowUp stores a follow-up, behind all the others.
func (tx *Tx) PutFollowUp(f FollowUp) error {
	return tx.conn.Exec(`INSERT INTO belay_follow_up (key, turn, work) VALUES (?, (SELECT coalesce(max(turn), 0) + 1 FROM belay_follow_up), ?)
		ON CONFLICT (key) DO UPDATE SET turn = excluded.turn, work = excluded.work`, f.Key, f.Work)
}

// NextFollowUp locks the follow-up whose turn it is, of those that no other node is working on.
func (tx *Tx) NextFollowUp() (f FollowUp, found bool, err error) {
	found, err = tx.conn.Row(`SELECT key, work FROM belay_follow_up ORDER BY turn, key LIMIT 1`+tx.store.db.ForUpdate(true), nil, &f.Key, &f.Work)
	return f, found, err
}

// HasFollowUps reports whether any follow-up is stored, whichever node is working on it.
func (r Reader) HasFollowUps() (bool, error) {
	var one int
	return r.conn.Row(`SELECT 1 FROM belay_follow_up LIMIT 1`, nil, &one)
}

// DeleteFollowUp deletes a follow-up that is done.
func (tx *Tx) DeleteFollowUp(key state.Key) error {
	return tx.conn.Exec(`DELETE FROM belay_follow_up WHERE key = ?`, key)
}

// ListSubscribers makes the subscriptions that are open to a topic now the items of a follow-up.
func (tx *Tx) ListSubscribers(followUp state.Key, topic Topic) error {
	if err := tx.saveSubscriptions(topic); err != nil {
		return err
	}
	return tx.conn.Exec(`INSERT INTO belay_follow_up_item (follow_up, key) SELECT ?, key FROM belay_subscription WHERE topic = ?`, followUp, topic)
}

// TakeItems removes and returns up to limit of a follow-up's items, lowest key first.
func (tx *Tx) TakeItems(followUp state.Key, limit int) ([]state.Key, error) {
	keys, err := sqldb.Column[state.Key](tx.conn, `SELECT key FROM belay_follow_up_item WHERE follow_up = ? ORDER BY key LIMIT ?`, followUp, limit)
	if err != nil || len(keys) == 0 {
		return nil, err
	}
	return keys, tx.conn.Exec(`DELETE FROM belay_follow_up_item WHERE follow_up = ? AND key <= ?`, followUp, keys[len(keys)-1])
}
