package explore

import (
	"slices"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/expressions/dmn"
	"github.com/belay-bpmn/belay/internal/project"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/interpreter"
)

// catalog is one deployment of some files, in memory. A definition's key is its position, from 1.
type catalog struct {
	files       []*project.File
	definitions []*interpreter.Definition
	decisions   map[string]*decision
}

type decision struct {
	*dmn.Decision
	file *project.File
}

// anyKey is the key of every form, resource and decision, since nothing here tells them apart by it.
const anyKey = 1

func newCatalog(files []*project.File) *catalog {
	c := &catalog{files: files, decisions: map[string]*decision{}}
	var models []dmn.File
	for _, file := range files {
		models = append(models, dmn.File{Name: file.Name, Data: file.Content})
		for _, process := range file.Processes {
			c.definitions = append(c.definitions, &interpreter.Definition{Key: state.Key(len(c.definitions) + 1), Version: 1, Process: process})
		}
	}
	for _, file := range files {
		if ids := file.Decisions(); len(ids) > 0 {
			model, _ := dmn.Read(file.Name, file.Content, models...) // the files have been checked
			for _, id := range ids {
				c.decisions[id] = &decision{model.Decision(id), file}
			}
		}
	}
	return c
}

func (c *catalog) definitionOf(id string) *interpreter.Definition {
	for _, definition := range c.definitions {
		if definition.Process.ID == id {
			return definition
		}
	}
	return nil
}

func (c *catalog) fileOf(process *bpmn.Process) *project.File {
	return c.files[slices.IndexFunc(c.files, func(file *project.File) bool { return slices.Contains(file.Processes, process) })]
}

func (c *catalog) Definition(key state.Key) (*interpreter.Definition, error) {
	return c.definitions[key-1], nil
}

func (c *catalog) FindProcessByKey(key state.Key) (*interpreter.Definition, error) {
	return c.Definition(key)
}

func fits(binding bpmn.Binding, versionTag string) bool {
	return binding.Type != bpmn.BindVersionTag || binding.VersionTag == versionTag
}

func (c *catalog) FindProcess(id string, binding bpmn.Binding, _ *interpreter.Definition) (*interpreter.Definition, error) {
	if found := c.definitionOf(id); found != nil && fits(binding, found.Process.VersionTag) {
		return found, nil
	}
	return nil, nil
}

func (c *catalog) FindDecision(id string, binding bpmn.Binding, _ *interpreter.Definition) (interpreter.Decision, error) {
	if found := c.decisions[id]; found != nil && fits(binding, found.VersionTag) {
		return found, nil
	}
	return nil, nil
}

func (c *catalog) FindForm(id string, _ bpmn.Binding, _ *interpreter.Definition) (state.Key, error) {
	return c.find(bpmn.RefForm, id), nil
}

func (c *catalog) FindResource(id string, _ bpmn.Binding, _ *interpreter.Definition) (state.Key, error) {
	return c.find(bpmn.RefResource, id), nil
}

func (c *catalog) find(kind, id string) state.Key {
	if slices.ContainsFunc(c.files, func(file *project.File) bool { return file.Defines(kind, id) }) {
		return anyKey
	}
	return 0
}

func (d *decision) Key() state.Key { return anyKey }

func (d *decision) Evaluate(env expressions.Env) (expressions.Value, []byte, error) {
	result, err := d.Decision.Evaluate(env)
	return result.Output, nil, err
}
