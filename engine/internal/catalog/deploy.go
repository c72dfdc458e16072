package catalog

import (
	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/search"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/persistence"
)

// Deployment is the outcome of Deploy.
type Deployment struct {
	Key         api.Key
	Definitions []persistence.Definition
	// IsUnchanged says that the Definitions were there before.
	IsUnchanged bool
}

// Deploy stores files that Parse has accepted, unless all are as they were last
// deployed. staged may be nil, and env is for their start events. The error may be *Findings.
func (c *Catalog) Deploy(files []File, staged *Staged, env expressions.Env) (d Deployment, err error) {
	starts := map[string][]persistence.StartEvent{}
	env.Usage = new(expressions.Usage)
	err = findInProcesses(files, func(process *bpmn.Process) (findings []bpmn.Finding) {
		starts[process.ID], findings = planStartEvents(process, env)
		return findings
	})
	if err != nil {
		return d, err
	}
	if err := c.checkStaged(staged); err != nil {
		return d, err
	}
	if err := c.change(); err != nil {
		return d, err
	}
	if staged != nil {
		d.Key = staged.Key
	} else if d.Key, err = c.tx.NextKey(); err != nil {
		return d, err
	}
	d.Definitions, err = c.unchanged(files)
	if d.IsUnchanged = d.Definitions != nil; d.IsUnchanged || err != nil {
		return d, err
	}
	added, err := c.storeRows(files, d.Key, staged)
	if err == nil {
		err = c.tx.AddDeployed(added, env.Now.UnixMilli())
	}
	if err != nil {
		return d, err
	}
	d.Definitions = added.Definitions
	for _, definition := range d.Definitions {
		if added.Processes[definition.Key] == nil {
			continue
		}
		if bindStartEvents(starts[definition.ID], definition.Key); definition.Version == 1 && len(starts[definition.ID]) == 0 {
			delete(starts, definition.ID) // there is nothing to replace either
		}
	}
	c.keepCompiled(files, d.Definitions)
	return d, c.tx.SetStartEvents(starts)
}

// storeRows stores the nodes and files, and gives what is left to store.
func (c *Catalog) storeRows(files []File, deployment api.Key, staged *Staged) (persistence.Deployed, error) {
	if staged != nil {
		return staged.Deployed, c.tx.KeepStaged(deployment)
	}
	added, err := c.plan(files, deployment)
	if err != nil {
		return added, err
	}
	return added, c.tx.AddRows(persistence.Step{Nodes: search.NodesOf(added.Processes), Files: added.Files})
}

// plan gives keys to the files and their definitions, which it lists in order.
func (c *Catalog) plan(files []File, deployment api.Key) (persistence.Deployed, error) {
	added := persistence.Deployed{Processes: map[api.Key]*bpmn.Process{}}
	for _, file := range files {
		fileKey, err := c.tx.NextKey()
		if err != nil {
			return added, err
		}
		added.Files = append(added.Files, persistence.File{Key: fileKey, Content: file.Content})
		for _, p := range file.parts {
			if p.Key, err = c.tx.NextKey(); err != nil {
				return added, err
			}
			p.File, p.FileName, p.Checksum, p.Deployment = fileKey, file.Name, file.checksum, deployment
			if added.Definitions = append(added.Definitions, p.Definition); p.process != nil {
				added.Processes[p.Key] = p.process
			}
		}
	}
	return added, nil
}

// keepCompiled caches what Parse has compiled, given the stored definitions in the order of the files' parts.
func (c *Catalog) keepCompiled(files []File, stored []persistence.Definition) {
	next, decisions := 0, decisionsByID(stored)
	for _, file := range files {
		if file.model != nil {
			c.added = append(c.added, stored[next].File)
			c.compiled.addModel(&decisionModel{file.model, stored[next], decisions}, len(file.Content))
		}
		for _, p := range file.parts {
			if p.process != nil {
				c.added = append(c.added, stored[next].Key)
				c.compiled.add(compiled(&stored[next], p.process), len(file.Content)/len(file.parts))
			}
			next++
		}
	}
}

// change comes before any change to the definitions.
func (c *Catalog) change() error {
	err := c.tx.ChangeCatalog()
	c.sync(c.tx.CatalogVersion)
	return err
}

// Describe is what callers see of a stored definition.
func Describe(d persistence.Definition) api.Definition {
	return api.Definition{
		Key: d.Key, Kind: d.Kind, ID: d.ID, Version: d.Version, VersionTag: d.VersionTag, Name: d.Name,
		File: d.File, FileName: d.FileName, Deployment: d.Deployment, DeployedAt: state.TimeOf(d.DeployedAt), Deleted: d.Deleted,
	}
}
