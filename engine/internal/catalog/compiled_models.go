package catalog

import (
	"fmt"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/expressions/dmn"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// decisionModel is a deployed DMN file.
type decisionModel struct {
	*dmn.Model
	requirements persistence.Definition
	// decisions holds those of this file and of the files that it imports, by id.
	decisions map[string]persistence.Definition
}

func byFileName(definitions []persistence.Definition) map[string][]persistence.Definition {
	byName := map[string][]persistence.Definition{}
	for _, d := range definitions {
		byName[d.FileName] = append(byName[d.FileName], d)
	}
	return byName
}

// addModel caches a model, given one of its definitions, and all of its deployment by the names of their files.
func (c *Compiled) addModel(model *dmn.Model, own *persistence.Definition, size int, deployed map[string][]persistence.Definition) *decisionModel {
	m := &decisionModel{Model: model, decisions: map[string]persistence.Definition{}}
	for i, name := range append([]string{own.FileName}, model.Imports...) {
		for _, d := range deployed[name] {
			switch {
			case d.Kind == api.RequirementsKind && d.File == own.File:
				m.requirements = d
			case d.Kind == api.DecisionKind && (d.File == own.File || i > 0):
				m.decisions[d.ID] = d
			}
		}
	}
	c.models.add(own.File, m, bytesPerByte*size, c.MemoryBytes/16)
	return m
}

// model gives the model of a decision. Its imports are those that it was deployed with, deleted or not.
// Each file that it reads must pass afford, unless that is nil.
func (c *Compiled) model(r persistence.Reader, decision *persistence.Definition, afford func(file api.Key) error) (*decisionModel, error) {
	if m := c.models.get(decision.File); m != nil {
		return m, nil
	}
	own, err := readModelFile(r, decision, afford)
	if err != nil {
		return nil, err
	}
	var rows []*persistence.Definition
	model := once(c, fmt.Sprint(decision.File, " alone"), func() *dmn.Model { return readModel(own) })
	if model != nil {
		rows, err = r.FromFileOf(decision)
	} else if rows, err = r.Deployed(decision.Deployment); err == nil {
		model, err = c.readWithImports(r, decision.File, own, rows, afford)
	}
	if err != nil {
		return nil, err
	}
	if model == nil || model.Decision(decision.ID) == nil {
		return nil, fmt.Errorf("%w: the stored file %s no longer holds the decision %q", interpreter.ErrMismatch, decision.FileName, decision.ID)
	}
	deployed := make([]persistence.Definition, len(rows))
	for i, row := range rows {
		deployed[i] = *row
	}
	return c.addModel(model, decision, len(own.Data), byFileName(deployed)), nil
}

// readWithImports has to look for them in all decision files of the deployment.
func (c *Compiled) readWithImports(r persistence.Reader, key api.Key, own dmn.File, deployed []*persistence.Definition, afford func(api.Key) error) (*dmn.Model, error) {
	var files []dmn.File
	for _, row := range deployed {
		if row.Kind == api.RequirementsKind {
			file, err := readModelFile(r, row, afford)
			if err != nil {
				return nil, err
			}
			files = append(files, file)
		}
	}
	return once(c, fmt.Sprint(key), func() *dmn.Model { return readModel(own, files...) }), nil
}

func readModelFile(r persistence.Reader, d *persistence.Definition, afford func(api.Key) error) (file dmn.File, err error) {
	if afford != nil {
		err = afford(d.File)
	}
	if file.Name = d.FileName; err == nil {
		file.Data, err = r.File(d.File)
	}
	return file, err
}

// readModel gives nil if the file imports one that it is not given.
func readModel(own dmn.File, others ...dmn.File) *dmn.Model {
	model, _ := dmn.Read(own.Name, own.Data, others...)
	return model
}
