package catalog

import (
	"log/slog"
	"strconv"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/search"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// Delete deletes one version of something. env is for the start events that take over.
func (c *Catalog) Delete(key api.Key, env expressions.Env, log *slog.Logger) error {
	// Starts, calls and migrations take no lock on their definition.
	if err := c.tx.LockAll(); err != nil {
		return err
	}
	if err := c.change(); err != nil {
		return err
	}
	row, err := c.tx.Definition(key)
	switch {
	case err != nil:
		return err
	case row == nil || row.Deleted:
		return refuse.NotFound("no resource has the key %d", key)
	case row.Kind == api.DecisionKind:
		return refuse.NotFound("%d is the key of a decision; give that of its decision requirements, which deletes all decisions of the file", key)
	case row.Kind == api.ProcessKind:
		return c.deleteProcess(row, env, log)
	}
	return c.tx.DeleteDefinition(row)
}

// Successor is the process whose start events take over if the one with this key is deleted, or nil.
func (c *Catalog) Successor(key api.Key) (*interpreter.Definition, error) {
	row, err := c.undeleted(key)
	if row == nil || row.Kind != api.ProcessKind {
		return nil, err
	}
	other, isLatest, err := c.latestBeside(row)
	if other == nil || !isLatest {
		return nil, err
	}
	return c.Definition(other.Key)
}

// latestBeside gives the latest other version of a process, or nil, and reports whether this one is later still.
func (c *Catalog) latestBeside(row *persistence.Definition) (other *persistence.Definition, isLatest bool, err error) {
	other, err = c.tx.Choose(persistence.Choice{Kind: api.ProcessKind, ID: row.ID, Except: row.Key})
	return other, other == nil || other.Version < row.Version, err
}

func (c *Catalog) deleteProcess(row *persistence.Definition, env expressions.Env, log *slog.Logger) error {
	if err := c.tx.CatchUp(); err != nil {
		return err
	}
	const mostCounted = 10_000
	running, err := search.ProcessInstances.CountUpTo(c.tx.Search(), api.Filter{api.Equal("processDefinitionKey", row.Key), api.Equal("state", "ACTIVE")}, mostCounted)
	if err != nil {
		return err
	}
	if count := strconv.Itoa(running); running > 0 {
		if running == mostCounted {
			count = "at least " + count
		}
		return refuse.With(api.InvalidState, "version %d of the process %q has %s running instances; cancel or migrate them first", row.Version, row.ID, count)
	}
	if err := c.tx.DeleteDefinition(row); err != nil {
		return err
	}
	other, wasLatest, err := c.latestBeside(row)
	switch {
	case err != nil || !wasLatest:
		return err
	case other == nil:
		return c.tx.SetStartEvents(map[string][]persistence.StartEvent{row.ID: nil})
	}
	return c.restoreStartEvents(other, env, log)
}
