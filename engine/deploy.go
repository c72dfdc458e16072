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
	deployment, err := ask(ctx, e, request{startsWork: true, bytes: size}, func(t *transaction) (Deployment, error) { return t.deploy(files) })
	deployment.Warnings = problems
	return deployment, err
}

func (t *transaction) deploy(files []parsedFile) (d Deployment, err error) {
	starts := map[string][]persistence.StartEvent{}
	for _, file := range files {
		for _, p := range file.parts {
			if p.process != nil {
				events, findings := planStartEvents(p.process, t.now, t.config.Limits)
				if len(findings) > 0 {
					return d, &DeployError{file.locate(findings)}
				}
				starts[p.ID] = events
			}
		}
	}
	if err := t.changeCatalog(); err != nil {
		return d, err
	}
	if d.Key, err = t.tx.NextKey(); err != nil {
		return d, err
	}
	if d.Definitions, err = t.unchanged(files); d.Definitions != nil || err != nil {
		return d, err
	}
	fileKeys := make([]Key, len(files))
	for i, file := range files {
		fileKey, err := t.tx.AddFile(file.Content)
		if err != nil {
			return d, err
		}
		for _, p := range file.parts {
			p.File, p.FileName, p.Checksum, p.Deployment, p.DeployedAt = fileKey, file.Name, file.checksum, d.Key, t.now
			if err := t.addDefinition(&p, starts[p.ID]); err != nil {
				return d, err
			}
			d.Definitions = append(d.Definitions, p.Definition)
		}
		fileKeys[i] = fileKey
	}
	for i, file := range files {
		if model := file.model(); model != nil {
			t.definitions.addModel(model, fileKeys[i], len(file.Content), d.Definitions)
		}
	}
	return d, nil
}

// changeCatalog comes before any change to the definitions.
func (t *transaction) changeCatalog() error {
	t.deployed = true
	err := t.tx.ChangeCatalog()
	t.catalog.sync(t.tx.CatalogVersion)
	return err
}

// unchanged gives the latest definitions if they all come from these very files, and otherwise nil.
func (t *transaction) unchanged(files []parsedFile) ([]Definition, error) {
	var definitions []Definition
	for _, file := range files {
		for _, p := range file.parts {
			latest, err := t.tx.Choose(persistence.Choice{Kind: p.Kind, ID: p.ID})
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

func (t *transaction) addDefinition(p *part, starts []persistence.StartEvent) error {
	if err := t.tx.AddDefinition(&p.Definition); err != nil || p.process == nil {
		return err
	}
	t.definitions.add(compiled(&p.Definition, p.process))
	if err := t.tx.Search().AddProcess(p.Key, p.process); err != nil {
		return err
	}
	return t.setStartEvents(p.ID, p.Key, starts)
}
