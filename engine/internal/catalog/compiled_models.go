package catalog

import (
	"fmt"
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/expressions/dmn"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// decisionModel is a deployed DMN file.
type decisionModel struct {
	*dmn.Model
	requirements persistence.Definition
	// decisions holds at least those of this file and of the files that it imports, by id. Models may share it.
	decisions map[string]persistence.Definition
}

func decisionsByID(deployed []persistence.Definition) map[string]persistence.Definition {
	byID := map[string]persistence.Definition{}
	for _, d := range deployed {
		if d.Kind == api.DecisionKind {
			byID[d.ID] = d
		}
	}
	return byID
}

// addModel caches a model that was read from so many bytes.
func (c *Compiled) addModel(m *decisionModel, size int) {
	c.models.add(m.requirements.File, m, bytesPerByte*size, c.MemoryBytes/16)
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
	size := len(own.Data)
	model := once(c, fmt.Sprint(decision.File, " alone"), func() *dmn.Model { return readModel(own) })
	if model != nil {
		rows, err = r.FromFileOf(decision)
	} else if rows, err = r.Deployed(decision.Deployment); err == nil {
		model, size, err = c.readWithImports(r, decision.File, own, rows, afford)
	}
	if err != nil {
		return nil, err
	}
	if model == nil || model.Decision(decision.ID) == nil {
		return nil, fmt.Errorf("%w: the stored file %s no longer holds the decision %q", interpreter.ErrMismatch, decision.FileName, decision.ID)
	}
	m, used := &decisionModel{Model: model}, []persistence.Definition{}
	for _, row := range rows {
		if row.File == decision.File && row.Kind == api.RequirementsKind {
			m.requirements = *row
		} else if _, isImported := slices.BinarySearch(model.Imports, row.FileName); isImported || row.File == decision.File {
			used = append(used, *row)
		}
	}
	m.decisions = decisionsByID(used)
	c.addModel(m, size)
	return m, nil
}

// readWithImports has to look for them in all decision files of the deployment. size includes those that it finds.
func (c *Compiled) readWithImports(r persistence.Reader, key api.Key, own dmn.File, deployed []*persistence.Definition, afford func(api.Key) error) (_ *dmn.Model, size int, _ error) {
	var files []dmn.File
	for _, row := range deployed {
		if row.Kind == api.RequirementsKind {
			file, err := readModelFile(r, row, afford)
			if err != nil {
				return nil, 0, err
			}
			files = append(files, file)
		}
	}
	model := once(c, fmt.Sprint(key), func() *dmn.Model { return readModel(own, files...) })
	for _, file := range files {
		if file.Name == own.Name || model != nil && slices.Contains(model.Imports, file.Name) {
			size += len(file.Data)
		}
	}
	return model, size, nil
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
