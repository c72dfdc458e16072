package engine

import (
	"context"
	"database/sql"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/search"
	"github.com/belay-bpmn/belay/persistence"
)

// DeleteInstance deletes a root instance that has ended, with the instances
// that it called, their history and its idempotency key.
func (e *Engine) DeleteInstance(ctx context.Context, key Key) error {
	instance, err := e.ProcessInstance(ctx, key)
	switch {
	case err != nil:
		return err
	case instance.RootKey != key:
		return refuse(InvalidState, "process instance %d was called by another; delete its root, %d", key, instance.RootKey)
	case instance.EndedAt.IsZero():
		return refuse(InvalidState, "process instance %d is still running; cancel it first", key)
	}
	return e.submit(ctx, &request{run: func(t *transaction) error {
		found, err := t.tx.DeleteRoot(key)
		if err == nil && !found {
			return refuse(NotFound, "no process instance has the key %d", key)
		}
		return err
	}})
}

// DeleteResource deletes one version of a process, a form, a resource, or
// decision requirements with their decisions. A process must have no running
// instance; if it was the latest, the start events of the one before take over.
// The history of finished instances stays readable.
// Other nodes that share the database pause while this is done.
func (e *Engine) DeleteResource(ctx context.Context, key Key) error {
	return e.submit(ctx, &request{run: func(t *transaction) error {
		// Starts, calls and migrations take no lock on their definition.
		if err := t.tx.LockAll(); err != nil {
			return err
		}
		if err := t.changeCatalog(); err != nil {
			return err
		}
		row, err := t.tx.Definition(key)
		switch {
		case err != nil:
			return err
		case row == nil || row.Deleted:
			return refuse(NotFound, "no resource has the key %d", key)
		case row.Kind == DecisionKind:
			return refuse(NotFound, "%d is the key of a decision; give that of its decision requirements, which deletes all decisions of the file", key)
		case row.Kind == ProcessKind:
			return t.deleteProcess(row)
		}
		return t.tx.DeleteDefinition(row)
	}})
}

func (t *transaction) deleteProcess(row *Definition) error {
	if err := t.tx.CatchUp(); err != nil {
		return err
	}
	running, err := search.ProcessInstances.Count(t.tx.Search(), Filter{Equal("processDefinitionKey", row.Key), Equal("state", "ACTIVE")})
	if err != nil {
		return err
	}
	if running > 0 {
		return refuse(InvalidState, "version %d of the process %q has %d running instances; cancel or migrate them first", row.Version, row.ID, running)
	}
	if err := t.tx.DeleteDefinition(row); err != nil {
		return err
	}
	latest, err := t.tx.Choose(persistence.Choice{Kind: ProcessKind, ID: row.ID})
	switch {
	case err != nil || latest != nil && latest.Version > row.Version:
		return err
	case latest == nil:
		return t.setStartEvents(row.ID, 0, nil)
	}
	return t.restoreStartEvents(latest)
}

func (t *transaction) restoreStartEvents(row *Definition) error {
	definition, err := t.catalog.Definition(row.Key)
	if err != nil {
		return err
	}
	events, findings := planStartEvents(definition.Process, t.now, t.config.Limits)
	for _, finding := range findings {
		t.log.Error("a start event of the version that takes over cannot start it", "process", row.ID, "element", finding.ElementID, "error", finding.Message)
	}
	for i, event := range events {
		// A date that has passed had its chance while this version was the latest.
		if definition.Process.Nodes[event.Element].Event.TimerType == bpmn.TimerDate && event.Due.Int64 <= t.now {
			events[i].Due = sql.NullInt64{}
		}
	}
	return t.setStartEvents(row.ID, row.Key, events)
}
