package persistence

import (
	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// SignDeployment notes who has deployed the definitions that a deployment added.
func (tx *Tx) SignDeployment(deployment state.Key, actor string) error {
	return tx.conn.Exec(`UPDATE belay_definition SET deployed_by = ? WHERE deployment = ?`, sqldb.Indexable(actor), deployment)
}
