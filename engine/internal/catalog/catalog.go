// Package catalog knows what is deployed. It reads and checks files, deploys and
// deletes them, and keeps them compiled.
package catalog

import (
	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// maxCachedChoices bounds what the catalog remembers, since callers choose the names.
const maxCachedChoices = 10_000

// Catalog answers the loop's questions about what is deployed, and remembers
// the answers until any node deploys or deletes something. It is the
// interpreter.Catalog, and only the loop may use it.
type Catalog struct {
	*knowledge
	// hurried shares the knowledge; see Hurried.
	hurried *Catalog
}

type knowledge struct {
	compiled *Compiled
	// tx is the present transaction, which has compiled so many bytes, given so many *Cold errors, and deployed the processes and files in added.
	tx            *persistence.Tx
	compiledBytes int
	colds         int
	added         []api.Key

	version int64
	choices map[persistence.Choice]api.Key
	current map[api.Key]*persistence.Definition
	starts  map[startName][]persistence.StartEvent
}

type startName struct {
	event bpmn.EventType
	name  string
}

// New is a catalog that adds to compiled what it reads.
func New(compiled *Compiled) *Catalog {
	hurried := &Catalog{knowledge: &knowledge{compiled: compiled}}
	hurried.hurried = hurried
	c := &Catalog{hurried.knowledge, hurried}
	c.clear()
	return c
}

// Begin has the catalog answer from a new transaction.
func (c *Catalog) Begin(tx *persistence.Tx) {
	c.tx, c.compiledBytes, c.colds, c.added = tx, 0, 0, nil
	c.sync(tx.CatalogVersion)
}

// Forget follows a rollback.
func (c *Catalog) Forget() {
	for _, key := range c.added {
		c.compiled.processes.remove(key)
		c.compiled.models.remove(key)
	}
	c.clear()
}

func (c *Catalog) clear() {
	c.compiled.webhooks.Clear()
	c.choices, c.current, c.starts = map[persistence.Choice]api.Key{}, map[api.Key]*persistence.Definition{}, map[startName][]persistence.StartEvent{}
}

func (c *Catalog) sync(version int64) {
	if version != c.version || len(c.choices)+len(c.current)+len(c.starts) > maxCachedChoices {
		c.version = version
		c.clear()
	}
}

// choose gives the key of a definition, or 0.
func (c *Catalog) choose(choice persistence.Choice) (api.Key, error) {
	if key, known := c.choices[choice]; known {
		return key, nil
	}
	row, err := c.tx.Choose(choice)
	if err != nil {
		return 0, err
	}
	c.choices[choice] = 0
	if row != nil {
		c.choices[choice] = row.Key
	}
	return c.choices[choice], nil
}

func (c *Catalog) bind(kind api.DefinitionKind, id string, binding bpmn.Binding, from *interpreter.Definition) (api.Key, error) {
	choice := persistence.Choice{Kind: kind, ID: id}
	switch binding.Type {
	case bpmn.BindDeployment:
		choice.Deployment = from.Deployment
	case bpmn.BindVersionTag:
		choice.VersionTag = binding.VersionTag
	}
	return c.choose(choice)
}

func (c *Catalog) process(key api.Key, err error) (*interpreter.Definition, error) {
	if key == 0 {
		return nil, err
	}
	return c.Definition(key)
}

// StartEvents lists the events of a type and name by which the latest versions start.
func (c *Catalog) StartEvents(event bpmn.EventType, name string) ([]persistence.StartEvent, error) {
	events, known := c.starts[startName{event, name}]
	if known {
		return events, nil
	}
	events, err := c.tx.StartEvents(event, name)
	if err == nil {
		c.starts[startName{event, name}] = events
	}
	return events, err
}

func (c *Catalog) Definition(key api.Key) (*interpreter.Definition, error) {
	if d := c.compiled.Cached(key); d != nil {
		return d, nil
	}
	if c == c.hurried && c.colds >= coldPerTransaction {
		return nil, &Cold{key, c.compiled}
	}
	row, err := c.tx.Definition(key)
	if row == nil || row.Kind != api.ProcessKind {
		return nil, err
	}
	if err := c.afford(row, row.File); err != nil {
		return nil, err
	}
	return c.compiled.compile(c.tx.Reader, row)
}

// Relink is Definition for a process that an instance still holds, although the cache may have dropped it.
func (c *Catalog) Relink(key api.Key, process *bpmn.Process) (*interpreter.Definition, error) {
	if d := c.compiled.Cached(key); d != nil {
		return d, nil
	}
	row, err := c.tx.Definition(key)
	if row == nil {
		return nil, err
	}
	d := compiled(row, process)
	c.compiled.add(d, 0)
	return d, nil
}

// undeleted is the definition with this key; nil if there is none, or it has been deleted.
func (c *Catalog) undeleted(key api.Key) (*persistence.Definition, error) {
	if c.current[key] == nil {
		row, err := c.tx.Definition(key)
		if row == nil || row.Deleted {
			return nil, err
		}
		c.current[key] = row
	}
	return c.current[key], nil
}

func (c *Catalog) FindProcessByKey(key api.Key) (*interpreter.Definition, error) {
	if row, err := c.undeleted(key); row == nil {
		return nil, err
	}
	return c.Definition(key)
}

func (c *Catalog) FindProcess(id string, binding bpmn.Binding, from *interpreter.Definition) (*interpreter.Definition, error) {
	return c.process(c.bind(api.ProcessKind, id, binding, from))
}

func (c *Catalog) FindForm(id string, binding bpmn.Binding, from *interpreter.Definition) (api.Key, error) {
	return c.bind(api.FormKind, id, binding, from)
}

func (c *Catalog) FindResource(id string, binding bpmn.Binding, from *interpreter.Definition) (api.Key, error) {
	return c.bind(api.ResourceKind, id, binding, from)
}
func (c *Catalog) FindDecision(id string, binding bpmn.Binding, from *interpreter.Definition) (interpreter.Decision, error) {
	key, err := c.bind(api.DecisionKind, id, binding, from)
	if key == 0 {
		return nil, err
	}
	row, err := c.undeleted(key)
	if row == nil {
		return nil, err
	}
	model, err := c.compiled.model(c.tx.Reader, row, func(file api.Key) error { return c.afford(row, file) })
	if err != nil {
		return nil, err
	}
	return deployedDecision{row, model}, nil
}

// Process is the process with a key or, if that is 0, with an id and a version, of which 0 is the latest. It refuses one that is not deployed.
func (c *Catalog) Process(key api.Key, id string, version int) (definition *interpreter.Definition, err error) {
	switch {
	case (key == 0) == (id == ""):
		return nil, refuse.Invalid("give either a process id or a process definition key")
	case key != 0:
		if definition, err = c.FindProcessByKey(key); definition == nil && err == nil {
			err = refuse.NotFound("no process definition has the key %d", key)
		}
		return definition, err
	}
	definition, err = c.process(c.choose(persistence.Choice{Kind: api.ProcessKind, ID: id, Version: max(version, 0)}))
	switch {
	case definition != nil || err != nil:
		return definition, err
	case version > 0:
		return nil, refuse.NotFound("version %d of the process %q is not deployed", version, id)
	}
	return nil, refuse.NotFound("no process with the id %q is deployed", id)
}
