package engine

import (
	"fmt"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// maxCachedNodes bounds the compiled processes in memory, by their elements.
const maxCachedNodes = 50_000

// definitionCache holds what has been compiled from deployed files.
type definitionCache struct {
	processes cache[*interpreter.Definition]
	// models holds decision models, by the key of their file.
	models cache[*decisionModel]
}

func (c *definitionCache) clear() {
	c.processes.clear()
	c.models.clear()
}

func (c *definitionCache) add(d *interpreter.Definition) {
	c.processes.add(d.Key, d, len(d.Process.Nodes), maxCachedNodes)
}

func (c *definitionCache) cached(key Key) *interpreter.Definition { return c.processes.get(key) }

// get finds a process definition, deleted or not; nil if there is none.
func (c *definitionCache) get(r persistence.Reader, key Key) (*interpreter.Definition, error) {
	d := c.cached(key)
	if d != nil {
		return d, nil
	}
	row, err := r.Definition(key)
	if row == nil || row.Kind != persistence.ProcessKind {
		return nil, err
	}
	content, err := r.File(row.File)
	if err != nil {
		return nil, err
	}
	// The file was accepted once. A check added since must not strand its instances.
	if file, _ := bpmn.Read(row.FileName, content); file != nil {
		for _, process := range file.Processes {
			if process.ID == row.ID {
				d = compiled(row, process)
				c.add(d)
				return d, nil
			}
		}
	}
	return nil, fmt.Errorf("%w: the stored file %s no longer holds the process %q", interpreter.ErrMismatch, row.FileName, row.ID)
}

func compiled(row *persistence.Definition, process *bpmn.Process) *interpreter.Definition {
	return &interpreter.Definition{Key: row.Key, Deployment: row.Deployment, Version: row.Version, Process: process}
}

// maxCachedChoices bounds what the catalog remembers, since callers choose the names.
const maxCachedChoices = 10_000

// catalog answers the loop's questions about what is deployed, and remembers
// the answers until any node deploys or deletes something.
type catalog struct {
	loop    *loop
	version int64
	choices map[persistence.Choice]Key
	current map[Key]*Definition
	starts  map[startName][]persistence.StartEvent
}

type startName struct {
	event bpmn.EventType
	name  string
}

func (c *catalog) forget() {
	c.choices, c.current, c.starts = map[persistence.Choice]Key{}, map[Key]*Definition{}, map[startName][]persistence.StartEvent{}
}

func (c *catalog) sync(version int64) {
	if version != c.version || len(c.choices)+len(c.current)+len(c.starts) > maxCachedChoices {
		c.version = version
		c.forget()
	}
}

func (c *catalog) reader() persistence.Reader { return c.loop.current.tx.Reader }

// choose gives the key of a definition, or 0.
func (c *catalog) choose(choice persistence.Choice) (Key, error) {
	if key, known := c.choices[choice]; known {
		return key, nil
	}
	row, err := c.reader().Choose(choice)
	if err != nil {
		return 0, err
	}
	c.choices[choice] = 0
	if row != nil {
		c.choices[choice] = row.Key
	}
	return c.choices[choice], nil
}

func (c *catalog) bind(kind persistence.DefinitionKind, id string, binding bpmn.Binding, from *interpreter.Definition) (Key, error) {
	choice := persistence.Choice{Kind: kind, ID: id}
	switch binding.Type {
	case bpmn.BindDeployment:
		choice.Deployment = from.Deployment
	case bpmn.BindVersionTag:
		choice.VersionTag = binding.VersionTag
	}
	return c.choose(choice)
}

func (c *catalog) process(key Key, err error) (*interpreter.Definition, error) {
	if key == 0 {
		return nil, err
	}
	return c.Definition(key)
}

func (c *catalog) startEvents(event bpmn.EventType, name string) ([]persistence.StartEvent, error) {
	events, known := c.starts[startName{event, name}]
	if known {
		return events, nil
	}
	events, err := c.reader().StartEvents(event, name)
	if err == nil {
		c.starts[startName{event, name}] = events
	}
	return events, err
}

func (c *catalog) Definition(key Key) (*interpreter.Definition, error) {
	return c.loop.definitions.get(c.reader(), key)
}

// undeleted is the definition with this key; nil if there is none, or it has been deleted.
func (c *catalog) undeleted(key Key) (*Definition, error) {
	if c.current[key] == nil {
		row, err := c.reader().Definition(key)
		if row == nil || row.Deleted {
			return nil, err
		}
		c.current[key] = row
	}
	return c.current[key], nil
}

func (c *catalog) FindProcessByKey(key Key) (*interpreter.Definition, error) {
	if row, err := c.undeleted(key); row == nil {
		return nil, err
	}
	return c.Definition(key)
}

func (c *catalog) FindProcess(id string, binding bpmn.Binding, from *interpreter.Definition) (*interpreter.Definition, error) {
	return c.process(c.bind(persistence.ProcessKind, id, binding, from))
}

func (c *catalog) FindForm(id string, binding bpmn.Binding, from *interpreter.Definition) (Key, error) {
	return c.bind(persistence.FormKind, id, binding, from)
}

func (c *catalog) FindResource(id string, binding bpmn.Binding, from *interpreter.Definition) (Key, error) {
	return c.bind(persistence.ResourceKind, id, binding, from)
}
