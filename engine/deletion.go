package engine

import (
	"context"
	"database/sql"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/persistence"
	"github.com/belay-bpmn/belay/persistence/search"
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
	return e.submit(ctx, &request{run: func(b *batch) error {
		found, err := b.tx.DeleteRoot(key)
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
//
// Starts take no lock on their definition, so one that another node commits at
// the same moment may still succeed. That instance runs to its end as usual.
func (e *Engine) DeleteResource(ctx context.Context, key Key) error {
	return e.submit(ctx, &request{run: func(b *batch) error {
		if err := b.changeCatalog(); err != nil {
			return err
		}
		row, err := b.tx.Definition(key)
		switch {
		case err != nil:
			return err
		case row == nil || row.Deleted:
			return refuse(NotFound, "no resource has the key %d", key)
		case row.Kind == DecisionKind:
			return refuse(NotFound, "%d is the key of a decision; give that of its decision requirements, which deletes all decisions of the file", key)
		case row.Kind == ProcessKind:
			return b.deleteProcess(row)
		}
		return b.tx.DeleteDefinition(row)
	}})
}

func (b *batch) deleteProcess(row *Definition) error {
	if err := b.tx.CatchUp(); err != nil {
		return err
	}
	running, err := search.ProcessInstances.Count(b.tx.Search(), Filter{Equal("processDefinitionKey", row.Key), Equal("state", "ACTIVE")})
	if err != nil {
		return err
	}
	if running > 0 {
		return refuse(InvalidState, "version %d of the process %q has %d running instances; cancel or migrate them first", row.Version, row.ID, running)
	}
	if err := b.tx.DeleteDefinition(row); err != nil {
		return err
	}
	latest, err := b.tx.Choose(persistence.Choice{Kind: ProcessKind, ID: row.ID})
	switch {
	case err != nil || latest != nil && latest.Version > row.Version:
		return err
	case latest == nil:
		return b.setStartEvents(row.ID, 0, nil)
	}
	return b.restoreStartEvents(latest)
}

func (b *batch) restoreStartEvents(row *Definition) error {
	definition, err := b.catalog.Definition(row.Key)
	if err != nil {
		return err
	}
	events, findings := planStartEvents(definition.Process, b.now, b.config.Limits)
	for _, finding := range findings {
		b.log.Error("a start event of the version that takes over cannot start it", "process", row.ID, "element", finding.ElementID, "error", finding.Message)
	}
	for i, event := range events {
		// A date that has passed had its chance while this version was the latest.
		if definition.Process.Nodes[event.Element].Event.TimerType == bpmn.TimerDate && event.Due.Int64 <= b.now {
			events[i].Due = sql.NullInt64{}
		}
	}
	return b.setStartEvents(row.ID, row.Key, events)
}
