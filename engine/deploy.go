package engine

import (
	"context"

	"github.com/belay-bpmn/belay/persistence"
)

// Definition is one deployed version of a process, a decision, a form or a resource.
type Definition = persistence.Definition

// DefinitionKind says what a Definition defines.
type DefinitionKind = persistence.DefinitionKind

// The kinds of definition.
const (
	ProcessKind      = persistence.ProcessKind
	DecisionKind     = persistence.DecisionKind
	RequirementsKind = persistence.RequirementsKind
	FormKind         = persistence.FormKind
	ResourceKind     = persistence.ResourceKind
)

// Deployment is the result of Deploy.
type Deployment struct {
	Key Key
	// Definitions are the existing ones if no file had changed.
	Definitions []Definition
	Warnings    Problems
}

// DeployError is the error for files that cannot be deployed. Its code is InvalidArgument.
type DeployError struct{ Problems Problems }

func (e *DeployError) Error() string { return "nothing was deployed:\n" + e.Problems.Errors().String() }

// Unwrap gives the *Error.
func (e *DeployError) Unwrap() error { return refuse(InvalidArgument, "%s", e.Error()) }

// Deploy deploys files, all or none. If any differs from its latest version,
// each gets a new version; running instances keep the one they have.
func (e *Engine) Deploy(ctx context.Context, resources ...Resource) (Deployment, error) {
	size := 0
	for _, resource := range resources {
		size += len(resource.Content)
	}
	if len(resources) == 0 {
		return Deployment{}, refuse(InvalidArgument, "a deployment needs at least one file")
	}
	if limit := e.config.Limits.MaxRequestBytes; size > limit {
		return Deployment{}, refuse(InvalidArgument, "the deployment has %d bytes, but the limit is %d (MaxRequestBytes)", size, limit)
	}
	files, problems := parse(resources)
	if problems.HasErrors() {
		return Deployment{}, &DeployError{problems}
	}
	deployment, err := ask(ctx, e, request{startsWork: true, bytes: size}, func(b *batch) (Deployment, error) { return b.deploy(files) })
	deployment.Warnings = problems
	return deployment, err
}

func (b *batch) deploy(files []parsedFile) (d Deployment, err error) {
	starts := map[string][]persistence.StartEvent{}
	for _, file := range files {
		for _, p := range file.parts {
			if p.process != nil {
				events, findings := planStartEvents(p.process, b.now, b.config.Limits)
				if len(findings) > 0 {
					return d, &DeployError{file.locate(findings)}
				}
				starts[p.ID] = events
			}
		}
	}
	if err := b.changeCatalog(); err != nil {
		return d, err
	}
	if d.Key, err = b.tx.NextKey(); err != nil {
		return d, err
	}
	if d.Definitions, err = b.unchanged(files); d.Definitions != nil || err != nil {
		return d, err
	}
	fileKeys := make([]Key, len(files))
	for i, file := range files {
		fileKey, err := b.tx.AddFile(file.Content)
		if err != nil {
			return d, err
		}
		for _, p := range file.parts {
			p.File, p.FileName, p.Checksum, p.Deployment, p.DeployedAt = fileKey, file.Name, file.checksum, d.Key, b.now
			if err := b.addDefinition(&p, starts[p.ID]); err != nil {
				return d, err
			}
			d.Definitions = append(d.Definitions, p.Definition)
		}
		fileKeys[i] = fileKey
	}
	for i, file := range files {
		if model := file.model(); model != nil {
			b.definitions.addModel(model, fileKeys[i], len(file.Content), d.Definitions)
		}
	}
	return d, nil
}

// changeCatalog comes before any change to the definitions.
func (b *batch) changeCatalog() error {
	b.deployed = true
	err := b.tx.ChangeCatalog()
	b.catalog.sync(b.tx.CatalogVersion)
	return err
}

// unchanged gives the latest definitions if they all come from these very files, and otherwise nil.
func (b *batch) unchanged(files []parsedFile) ([]Definition, error) {
	var definitions []Definition
	for _, file := range files {
		for _, p := range file.parts {
			latest, err := b.tx.Choose(persistence.Choice{Kind: p.Kind, ID: p.ID})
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

func (b *batch) addDefinition(p *part, starts []persistence.StartEvent) error {
	if err := b.tx.AddDefinition(&p.Definition); err != nil || p.process == nil {
		return err
	}
	b.definitions.add(compiled(&p.Definition, p.process))
	if err := b.tx.Search().AddProcess(p.Key, p.process); err != nil {
		return err
	}
	return b.setStartEvents(p.ID, p.Key, starts)
}
