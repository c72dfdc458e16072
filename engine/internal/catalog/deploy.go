package catalog

import (
	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/persistence"
)

// Deployment is the outcome of Deploy. If it has Problems, nothing was deployed.
type Deployment struct {
	Key         api.Key
	Definitions []persistence.Definition
	Problems    bpmn.Problems
}

// Deploy stores files that Parse has accepted, unless all are as they were last deployed. env is for their start events.
func (c *Catalog) Deploy(files []File, env expressions.Env) (d Deployment, err error) {
	starts := map[string][]persistence.StartEvent{}
	for _, file := range files {
		for _, p := range file.parts {
			if p.process != nil {
				events, findings := planStartEvents(p.process, env)
				if len(findings) > 0 {
					return Deployment{Problems: file.locate(findings)}, nil
				}
				starts[p.ID] = events
			}
		}
	}
	if err := c.change(); err != nil {
		return d, err
	}
	if d.Key, err = c.tx.NextKey(); err != nil {
		return d, err
	}
	if d.Definitions, err = c.unchanged(files); d.Definitions != nil || err != nil {
		return d, err
	}
	fileKeys := make([]api.Key, len(files))
	for i, file := range files {
		fileKey, err := c.tx.AddFile(file.Content)
		if err != nil {
			return d, err
		}
		for _, p := range file.parts {
			p.File, p.FileName, p.Checksum, p.Deployment, p.DeployedAt = fileKey, file.Name, file.checksum, d.Key, env.Now.UnixMilli()
			if err := c.addDefinition(&p, len(file.Content)/len(file.parts), starts[p.ID]); err != nil {
				return d, err
			}
			d.Definitions = append(d.Definitions, p.Definition)
		}
		fileKeys[i] = fileKey
	}
	for i, file := range files {
		if model := file.model(); model != nil {
			c.added = append(c.added, fileKeys[i])
			c.compiled.addModel(model, fileKeys[i], len(file.Content), d.Definitions)
		}
	}
	return d, nil
}

// change comes before any change to the definitions.
func (c *Catalog) change() error {
	err := c.tx.ChangeCatalog()
	c.sync(c.tx.CatalogVersion)
	return err
}

// unchanged gives the latest definitions if they all come from these very files, and otherwise nil.
func (c *Catalog) unchanged(files []File) ([]persistence.Definition, error) {
	var definitions []persistence.Definition
	for _, file := range files {
		for _, p := range file.parts {
			latest, err := c.tx.Choose(persistence.Choice{Kind: p.Kind, ID: p.ID})
			if latest == nil || latest.FileName != file.Name || latest.Checksum != file.checksum {
				return nil, err
			}
			definitions = append(definitions, *latest)
		}
	}
	if importsMoved(files, definitions) {
		return nil, nil
	}
	return definitions, nil
}

func (c *Catalog) addDefinition(p *part, bytes int, starts []persistence.StartEvent) error {
	if err := c.tx.AddDefinition(&p.Definition); err != nil || p.process == nil {
		return err
	}
	c.added = append(c.added, p.Key)
	c.compiled.add(compiled(&p.Definition, p.process), bytes)
	if err := c.tx.Search().AddProcess(p.Key, p.process); err != nil {
		return err
	}
	if err := c.tx.AddWebhooks(p.Key, p.process); err != nil {
		return err
	}
	if p.process.Root.Start == nil {
		if err := c.tx.MarkNeedsEvent(p.Key); err != nil {
			return err
		}
	}
	return c.setStartEvents(p.ID, p.Key, starts)
}

// Describe is what callers see of a stored definition.
func Describe(d persistence.Definition) api.Definition {
	return api.Definition{
		Key: d.Key, Kind: api.DefinitionKind(d.Kind), ID: d.ID, Version: d.Version, VersionTag: d.VersionTag, Name: d.Name,
		File: d.File, FileName: d.FileName, Deployment: d.Deployment, DeployedAt: state.TimeOf(d.DeployedAt), Deleted: d.Deleted,
	}
}
