package catalog

import (
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/singleflight"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/expressions/dmn"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// The memory of what is compiled is estimated from its elements, and from the bytes of its XML.
const bytesPerNode, bytesPerByte = 500, 3

// Compiled holds what has been compiled from deployed files. Any goroutine may use it.
type Compiled struct {
	// MemoryBytes is the budget, of which processes may take a quarter, and decision models a sixteenth.
	MemoryBytes int
	// BytesPerTransaction replaces the constant of that name, unless it is 0.
	BytesPerTransaction int
	// unreadable holds the keys of stored files that could not be compiled.
	unreadable sync.Map
	compiling  singleflight.Group

	processes cache[*interpreter.Definition]
	// models holds decision models, by the key of their file.
	models cache[*decisionModel]
	// webhooks holds a []api.Webhook for each path. Only the Catalog changes it.
	webhooks sync.Map
}

// add is given the process's share of its file.
func (c *Compiled) add(d *interpreter.Definition, fileBytes int) {
	c.processes.add(d.Key, d, bytesPerNode*len(d.Process.Nodes)+bytesPerByte*fileBytes, c.MemoryBytes/4)
}

// forget drops what was read from the files of some definitions.
func (c *Compiled) forget(definitions []persistence.Definition) {
	for _, d := range definitions {
		c.processes.remove(d.Key)
		c.models.remove(d.File)
		c.unreadable.Delete(d.File)
	}
}

// Cached is Process without the store; nil if the process is not in memory.
func (c *Compiled) Cached(key api.Key) *interpreter.Definition { return c.processes.get(key) }

// Process finds a process definition, deleted or not; nil if there is none.
func (c *Compiled) Process(r persistence.Reader, key api.Key) (*interpreter.Definition, error) {
	if d := c.Cached(key); d != nil {
		return d, nil
	}
	row, err := r.Definition(key)
	if row == nil || row.Kind != api.ProcessKind {
		return nil, err
	}
	return c.compile(r, row)
}

// once shares the reading of a stored file among those who want it at the same time.
func once[T any](c *Compiled, file api.Key, read func() T) T {
	result, _, _ := c.compiling.Do(fmt.Sprint(file), func() (any, error) { return read(), nil })
	return result.(T)
}

func (c *Compiled) compile(r persistence.Reader, row *persistence.Definition) (*interpreter.Definition, error) {
	content, err := r.File(row.File)
	if err != nil {
		return nil, err
	}
	// The file was accepted once. A check added since must not strand its instances.
	file := once(c, row.File, func() *bpmn.File {
		file, _ := bpmn.Read(row.FileName, content)
		return file
	})
	if file != nil {
		for _, process := range file.Processes {
			if process.ID == row.ID {
				d := compiled(row, process)
				c.add(d, len(content)/len(file.Processes))
				return d, nil
			}
		}
	}
	return nil, fmt.Errorf("%w: the stored file %s no longer holds the process %q", interpreter.ErrMismatch, row.FileName, row.ID)
}

func compiled(row *persistence.Definition, process *bpmn.Process) *interpreter.Definition {
	return &interpreter.Definition{Key: row.Key, Deployment: row.Deployment, Version: row.Version, Process: process}
}

// decisionModel is a deployed DMN file.
type decisionModel struct {
	*dmn.Model
	requirements persistence.Definition
	// decisions holds those of this file and of the files that it imports, by id.
	decisions map[string]persistence.Definition
}

// addModel caches a model, given all the definitions of its deployment.
func (c *Compiled) addModel(model *dmn.Model, file api.Key, size int, deployed []persistence.Definition) *decisionModel {
	m := &decisionModel{Model: model, decisions: map[string]persistence.Definition{}}
	for _, d := range deployed {
		switch {
		case d.Kind == api.RequirementsKind && d.File == file:
			m.requirements = d
		case d.Kind == api.DecisionKind && (d.File == file || slices.Contains(model.Imports, d.FileName)):
			m.decisions[d.ID] = d
		}
	}
	c.models.add(file, m, bytesPerByte*size, c.MemoryBytes/16)
	return m
}

// model gives the model of a decision. Its imports are those that it was deployed with, deleted or not.
func (c *Compiled) model(r persistence.Reader, decision *persistence.Definition) (*decisionModel, error) {
	if m := c.models.get(decision.File); m != nil {
		return m, nil
	}
	rows, err := r.Deployed(decision.Deployment)
	if err != nil {
		return nil, err
	}
	var deployed []persistence.Definition
	var own dmn.File
	var files []dmn.File
	for _, row := range rows {
		deployed = append(deployed, *row)
		if row.Kind != api.RequirementsKind {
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
	model := once(c, decision.File, func() *dmn.Model {
		model, _ := dmn.Read(own.Name, own.Data, files...)
		return model
	})
	if model == nil || model.Decision(decision.ID) == nil {
		return nil, fmt.Errorf("%w: the stored file %s no longer holds the decision %q", interpreter.ErrMismatch, decision.FileName, decision.ID)
	}
	return c.addModel(model, decision.File, len(own.Data), deployed), nil
}
