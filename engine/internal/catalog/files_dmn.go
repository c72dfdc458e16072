package catalog

import (
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/expressions/dmn"
	"github.com/belay-bpmn/belay/persistence"
)

// readDMN gives a file's decision requirements, and then its decisions.
func readDMN(resource File, all []File) ([]part, bpmn.Problems) {
	others := make([]dmn.File, len(all))
	for i, other := range all {
		others[i] = dmn.File{Name: other.Name, Data: other.Content}
	}
	others = slices.DeleteFunc(others, func(f dmn.File) bool { return extension(f.Name) != ".dmn" })
	model, found := dmn.Read(resource.Name, resource.Content, others...)
	problems := make(bpmn.Problems, len(found))
	for i, problem := range found {
		problems[i] = bpmn.Problem{
			File: problem.File, Line: problem.Line, ElementType: problem.ElementType, ElementID: problem.ElementID, ElementName: problem.ElementName,
			Warning: problem.Warning, Message: problem.Message,
		}
	}
	if model == nil {
		return nil, problems
	}
	parts := []part{{Definition: persistence.Definition{Kind: api.RequirementsKind, ID: model.ID, Name: model.Name}, model: model}}
	for _, d := range model.Decisions {
		parts = append(parts, part{Definition: persistence.Definition{Kind: api.DecisionKind, ID: d.ID, Name: d.Name, VersionTag: d.VersionTag}})
	}
	return parts, problems
}

// model is nil unless the file is a decision model.
func (f File) model() *dmn.Model {
	if len(f.parts) == 0 {
		return nil
	}
	return f.parts[0].model
}

// importsMoved reports whether a file that another imports has been deployed
// without it since. The importer then still uses the older one, so it needs a new version.
func importsMoved(files []File, latest []persistence.Definition) bool {
	deployment := map[string]api.Key{}
	for _, d := range latest {
		deployment[d.FileName] = d.Deployment
	}
	return slices.ContainsFunc(files, func(f File) bool {
		model := f.model()
		return model != nil && slices.ContainsFunc(model.Imports, func(name string) bool { return deployment[name] != deployment[f.Name] })
	})
}
