package persistence

import (
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// Deployed is what one deployment adds. All has its keys.
type Deployed struct {
	Files       []File
	Definitions []Definition
	// Processes holds those of the definitions that are processes, by their keys.
	Processes map[state.Key]*bpmn.Process
}

// AddDeployed stores a deployment but for its nodes and files, in few statements however many
// definitions it has, and sets the version and the time of each definition. No version is used twice.
func (tx *Tx) AddDeployed(added Deployed, now int64) error {
	if err := tx.setVersions(added.Definitions); err != nil {
		return err
	}
	definitions := sqldb.Insert("belay_definition", integer("key"), text("kind"), text("id"), integer("version"), text("version_tag"), text("name"),
		integer("file"), text("file_name"), text("checksum"), integer("deployment"), integer("deployed"), integer("deleted"), integer("needs_event"))
	for i := range added.Definitions {
		d := &added.Definitions[i]
		d.DeployedAt = now
		process := added.Processes[d.Key]
		// belay_start refuses a process that has no none start event.
		needsEvent := process != nil && process.Root.Start == nil
		definitions.Add(int64(d.Key), string(d.Kind), d.ID, int64(d.Version), d.VersionTag, d.Name,
			int64(d.File), d.FileName, d.Checksum, int64(d.Deployment), d.DeployedAt, int64(0), sqldb.Flag(needsEvent))
	}
	if err := tx.addWebhooks(added); err != nil {
		return err
	}
	return definitions.Flush(tx.conn)
}

func (tx *Tx) setVersions(definitions []Definition) error {
	args := make([]any, 0, 3*len(definitions))
	for i, d := range definitions {
		definitions[i].Version, args = 1, append(args, int64(i), string(d.Kind), d.ID)
	}
	// For max(version), PostgreSQL would expect few versions and read them all.
	return tx.conn.QueryEach(`SELECT CAST(? AS BIGINT), version FROM belay_definition WHERE kind = ? AND id = ? ORDER BY version DESC LIMIT 1`,
		args, func(scan sqldb.Scan) error {
			var i, latest int
			err := scan(&i, &latest)
			definitions[i].Version = latest + 1
			return err
		})
}
