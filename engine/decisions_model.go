package engine

import (
	"fmt"
	"slices"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/expressions/dmn"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// This file reads DMN files, at deployment and again from the store.

// maxCachedModelBytes bounds the compiled decision models in memory, by the size of their files.
const maxCachedModelBytes = 16 << 20

// readDMN gives a file's decision requirements, and then its decisions.
func readDMN(resource Resource, all []Resource) ([]part, Problems) {
	others := make([]dmn.File, len(all))
	for i, other := range all {
		others[i] = dmn.File{Name: other.Name, Data: other.Content}
	}
	others = slices.DeleteFunc(others, func(f dmn.File) bool { return extension(f.Name) != ".dmn" })
	model, found := dmn.Read(resource.Name, resource.Content, others...)
	problems := make(Problems, len(found))
	for i, problem := range found {
		problems[i] = Problem(problem)
	}
	if model == nil {
		return nil, problems
	}
	parts := []part{{Definition: Definition{Kind: RequirementsKind, ID: model.ID, Name: model.Name}, model: model}}
	for _, d := range model.Decisions {
		parts = append(parts, part{Definition: Definition{Kind: DecisionKind, ID: d.ID, Name: d.Name, VersionTag: d.VersionTag}})
	}
	return parts, problems
}

// model is nil unless the file is a decision model.
func (f parsedFile) model() *dmn.Model {
	if len(f.parts) == 0 {
		return nil
	}
	return f.parts[0].model
}

// importsMoved reports whether a file that another imports has been deployed
// without it since. The importer then still uses the older one, so it needs a new version.
func importsMoved(files []parsedFile, latest []Definition) bool {
	deployment := map[string]Key{}
	for _, d := range latest {
		deployment[d.FileName] = d.Deployment
	}
	return slices.ContainsFunc(files, func(f parsedFile) bool {
		model := f.model()
		return model != nil && slices.ContainsFunc(model.Imports, func(name string) bool { return deployment[name] != deployment[f.Name] })
	})
}

// decisionModel is a deployed DMN file.
type decisionModel struct {
	*dmn.Model
	requirements Definition
	// decisions holds those of this file and of the files that it imports, by id.
	decisions map[string]Definition
}

// addModel caches a model, given all the definitions of its deployment.
func (c *definitionCache) addModel(model *dmn.Model, file Key, size int, deployed []Definition) *decisionModel {
	m := &decisionModel{Model: model, decisions: map[string]Definition{}}
	for _, d := range deployed {
		switch {
		case d.Kind == RequirementsKind && d.File == file:
			m.requirements = d
		case d.Kind == DecisionKind && (d.File == file || slices.Contains(model.Imports, d.FileName)):
			m.decisions[d.ID] = d
		}
	}
	c.models.add(file, m, size, maxCachedModelBytes)
	return m
}

// model gives the model of a decision. Its imports are those that it was deployed with, deleted or not.
func (c *definitionCache) model(r persistence.Reader, decision *Definition) (*decisionModel, error) {
	if m := c.models.get(decision.File); m != nil {
		return m, nil
	}
	rows, err := r.Deployed(decision.Deployment)
	if err != nil {
		return nil, err
	}
	var deployed []Definition
	var own dmn.File
	var files []dmn.File
	for _, row := range rows {
		deployed = append(deployed, *row)
		if row.Kind != RequirementsKind {
			continue
		}
		content, err := r.File(row.File)
		if err != nil {
			return nil, err
		}
		files = append(files, dmn.File{Name: row.FileName, Data: content})
		if row.File == decision.File {
			own = files[len(files)-1]
		}
	}
	model, _ := dmn.Read(own.Name, own.Data, files...)
	if model == nil || model.Decision(decision.ID) == nil {
		return nil, fmt.Errorf("%w: the stored file %s no longer holds the decision %q", interpreter.ErrMismatch, decision.FileName, decision.ID)
	}
	return c.addModel(model, decision.File, len(own.Data), deployed), nil
}

// FindDecision serves business rule tasks.
func (c *catalog) FindDecision(id string, binding bpmn.Binding, from *interpreter.Definition) (interpreter.Decision, error) {
	key, err := c.bind(DecisionKind, id, binding, from)
	if key == 0 {
		return nil, err
	}
	row, err := c.undeleted(key)
	if row == nil {
		return nil, err
	}
	model, err := c.loop.definitions.model(c.reader(), row)
	if err != nil {
		return nil, err
	}
	return deployedDecision{row, model}, nil
}
