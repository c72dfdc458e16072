package persistence

import (
	"slices"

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
	keys, err := tx.followUps(tx.store.db.ForUpdate(true))
	if len(keys) == 0 {
		return f, false, err
	}
	found, err = tx.conn.Row(`SELECT key, work FROM belay_follow_up WHERE key = ?`, sqldb.Args(keys[0]), &f.Key, &f.Work)
	return f, found, err
}

// HasFollowUps reports whether any follow-up can be done, whichever node is working on it.
func (tx *Tx) HasFollowUps() (bool, error) {
	keys, err := tx.followUps("")
	return len(keys) > 0, err
}

func (tx *Tx) followUps(locking string) ([]state.Key, error) {
	keys, err := sqldb.Column[state.Key](tx.conn, `SELECT key FROM belay_follow_up ORDER BY turn, key LIMIT ?`+locking, 1+tx.store.passedOver())
	return slices.DeleteFunc(keys, tx.store.passesOver), err
}

// DeleteFollowUp deletes a follow-up that is done.
func (tx *Tx) DeleteFollowUp(key state.Key) error {
	return tx.conn.Exec(`DELETE FROM belay_follow_up WHERE key = ?`, key)
}

// Items lists up to limit of a follow-up's items, lowest key first.
func (tx *Tx) Items(followUp state.Key, limit int) ([]state.Key, error) {
	return sqldb.Column[state.Key](tx.conn, `SELECT key FROM belay_follow_up_item WHERE follow_up = ? ORDER BY key LIMIT ?`, followUp, limit)
}

// DeleteItems deletes a follow-up's items from one key to another, both included.
func (tx *Tx) DeleteItems(followUp, from, to state.Key) error {
	return tx.conn.Exec(`DELETE FROM belay_follow_up_item WHERE follow_up = ? AND key BETWEEN ? AND ?`, followUp, from, to)
}

// PutPayload stores the large variables of a follow-up.
func (tx *Tx) PutPayload(followUp state.Key, variables []byte) error {
	return tx.conn.Exec(`INSERT INTO belay_follow_up_payload (follow_up, variables) VALUES (?, ?)`, followUp, variables)
}

// Payload is nil if the follow-up has none.
func (tx *Tx) Payload(followUp state.Key) (variables []byte, _ error) {
	_, err := tx.conn.Row(`SELECT variables FROM belay_follow_up_payload WHERE follow_up = ?`, sqldb.Args(followUp), &variables)
	return variables, err
}

// DeletePayload goes with DeleteFollowUp.
func (tx *Tx) DeletePayload(followUp state.Key) error {
	return tx.conn.Exec(`DELETE FROM belay_follow_up_payload WHERE follow_up = ?`, followUp)
}
