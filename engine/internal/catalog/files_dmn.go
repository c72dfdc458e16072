package catalog

import (
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/expressions/dmn"
	"github.com/belay-bpmn/belay/persistence"
)

// readModels reads the decision files together, since they may import each other.
func readModels(files []File) {
	var places []int
	var models []dmn.File
	for i, file := range files {
		if extension(file.Name) == ".dmn" {
			places, models = append(places, i), append(models, dmn.File{Name: file.Name, Data: file.Content})
		}
	}
	read, problems := dmn.ReadAll(models...)
	for i, place := range places {
		files[place].model, files[place].modelProblems = read[i], problems[i]
	}
}

// readDMN gives a file's decision requirements, and then its decisions.
func readDMN(resource File) ([]part, bpmn.Problems) {
	model, found := resource.model, resource.modelProblems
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
	parts := []part{{Definition: persistence.Definition{Kind: api.RequirementsKind, ID: model.ID, Name: model.Name}}}
	for _, d := range model.Decisions {
		parts = append(parts, part{Definition: persistence.Definition{Kind: api.DecisionKind, ID: d.ID, Name: d.Name, VersionTag: d.VersionTag}})
	}
	return parts, problems
}

// importsMoved reports whether a file that another imports has been deployed
// without it since. The importer then still uses the older one, so it needs a new version.
func importsMoved(files []File, latest []persistence.Definition) bool {
	deployment := map[string]api.Key{}
	for _, d := range latest {
		deployment[d.FileName] = d.Deployment
	}
	return slices.ContainsFunc(files, func(f File) bool {
		return f.model != nil && slices.ContainsFunc(f.model.Imports, func(name string) bool { return deployment[name] != deployment[f.Name] })
	})
}
