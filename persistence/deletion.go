package persistence

import (
	"github.com/belay-bpmn/belay/internal/state"
)

// DeleteRoot deletes all that is stored of a root instance that has ended, and
// reports whether there was one.
func (tx *Tx) DeleteRoot(root state.Key) (bool, error) {
	// Replaying a journal that held some of the instance would bring it back.
	// PostgreSQL has no journal, and indexes an instance as it ends.
	if s := tx.store; !s.Shared() && (s.HasBacklog() || s.journal.firstID < s.journal.nextID) {
		if err := tx.CatchUp(); err != nil {
			return false, err
		}
	}
	found, err := tx.Search().DeleteRoot(root)
	for _, table := range []string{"belay_history", "belay_key_block", "belay_created"} {
		if found && err == nil {
			err = tx.conn.Exec(`DELETE FROM `+table+` WHERE root = ?`, root)
		}
	}
	return found, err
}

// DeleteDefinition marks a definition as deleted and, for decision requirements,
// its decisions. They stay stored, for the history of the instances that used them.
func (tx *Tx) DeleteDefinition(d *Definition) error {
	if d.Kind == RequirementsKind {
		return tx.conn.Exec(`UPDATE belay_definition SET deleted = 1 WHERE deployment = ? AND file = ?`, d.Deployment, d.File)
	}
	return tx.conn.Exec(`UPDATE belay_definition SET deleted = 1 WHERE key = ?`, d.Key)
}
