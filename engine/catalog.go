package engine

import (
	"fmt"
	"sync"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// maxCachedNodes bounds the compiled processes in memory, by their elements.
const maxCachedNodes = 50_000

// definitionCache holds compiled processes. A key's process never changes, so any goroutine may use it.
type definitionCache struct {
	mutex sync.RWMutex
	byKey map[Key]*interpreter.Definition
	nodes int
}

func (c *definitionCache) clear() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.byKey, c.nodes = nil, 0
}

func (c *definitionCache) add(d *interpreter.Definition) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	// Random ones go. Those in use come back, at the price of reading one file.
	for key, old := range c.byKey {
		if c.nodes <= maxCachedNodes {
			break
		}
		c.nodes -= len(old.Process.Nodes)
		delete(c.byKey, key)
	}
	if c.byKey == nil {
		c.byKey = map[Key]*interpreter.Definition{}
	}
	if c.byKey[d.Key] == nil {
		c.byKey[d.Key] = d
		c.nodes += len(d.Process.Nodes)
	}
}

func (c *definitionCache) cached(key Key) *interpreter.Definition {
	c.mutex.RLock()
	defer c.mutex.RUnlock()
	return c.byKey[key]
}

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
	current map[Key]bool
	starts  map[startName][]persistence.StartEvent
}

type startName struct {
	event bpmn.EventType
	name  string
}

func (c *catalog) forget() {
	c.choices, c.current, c.starts = map[persistence.Choice]Key{}, map[Key]bool{}, map[startName][]persistence.StartEvent{}
}

func (c *catalog) sync(version int64) {
	if version != c.version || len(c.choices)+len(c.current)+len(c.starts) > maxCachedChoices {
		c.version = version
		c.forget()
	}
}

func (c *catalog) reader() persistence.Reader { return c.loop.b.tx.Reader }

// choose gives the key of a definition, or 0.
func (c *catalog) choose(choice persistence.Choice) (Key, error) {
	if key, known := c.choices[choice]; known {
		return key, nil
	}
	row, err := c.reader().Choose(choice)
	if err != nil {
		return 0, err
	}
	if c.choices[choice] = 0; row != nil {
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

func (c *catalog) FindProcessByKey(key Key) (*interpreter.Definition, error) {
	if !c.current[key] {
		row, err := c.reader().Definition(key)
		if row == nil || row.Deleted {
			return nil, err
		}
		c.current[key] = true
	}
	return c.Definition(key)
}

func (c *catalog) FindProcess(id string, binding bpmn.Binding, from *interpreter.Definition) (*interpreter.Definition, error) {
	return c.process(c.bind(persistence.ProcessKind, id, binding, from))
}

// FindDecision finds none, since no file that Belay deploys holds a decision.
func (c *catalog) FindDecision(string, bpmn.Binding, *interpreter.Definition) (interpreter.Decision, error) {
	return nil, nil
}

func (c *catalog) FindForm(id string, binding bpmn.Binding, from *interpreter.Definition) (Key, error) {
	return c.bind(persistence.FormKind, id, binding, from)
}

func (c *catalog) FindResource(id string, binding bpmn.Binding, from *interpreter.Definition) (Key, error) {
	return c.bind(persistence.ResourceKind, id, binding, from)
}
