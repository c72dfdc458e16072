package rest

import (
	"context"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/wire"
	"github.com/belay-bpmn/belay/server/internal/access"
)

// camundaBatchTypes are the only ones that /v2 shows, since its clients refuse any other.
var camundaBatchTypes = []string{
	"CANCEL_PROCESS_INSTANCE", "DELETE_PROCESS_INSTANCE", "MIGRATE_PROCESS_INSTANCE", "MODIFY_PROCESS_INSTANCE", "RESOLVE_INCIDENT",
}

type startedBatch struct {
	Key  key    `json:"batchOperationKey"`
	Type string `json:"batchOperationType"`
}

func startedBatchOf(b api.Batch) startedBatch { return startedBatch{key(b.Key), b.Type} }

// batchOperationRequest is a body that describes a batch.
type batchOperationRequest interface {
	newBatch(actor string) (engine.NewBatch, error)
}

// startBatch is the handler for a batchOperationRequest.
func startBatch[R batchOperationRequest](a *service, c echo.Context) error {
	var request R
	if err := a.read(c, &request); err != nil {
		return err
	}
	ctx := c.Request().Context()
	n, err := request.newBatch(access.Actor(ctx))
	if err != nil {
		return err
	}
	started, err := a.engine.StartBatch(ctx, n)
	if err != nil {
		return err
	}
	return reply(c, startedBatchOf(started))
}

type chosenInstances struct {
	referenced
	Filter engine.Filter `json:"filter"`
}

func (r chosenInstances) with(command engine.Command) engine.NewBatch {
	return engine.NewBatch{Filter: engine.BatchFilter{Where: r.Filter}, Command: command, Delete: command == nil}
}

type batchCancellation struct{ chosenInstances }

func (r batchCancellation) newBatch(actor string) (engine.NewBatch, error) {
	return r.with(engine.Cancel{Actor: actor}), nil
}

type batchDeletion struct{ chosenInstances }

func (r batchDeletion) newBatch(string) (engine.NewBatch, error) { return r.with(nil), nil }

type batchResolution struct{ chosenInstances }

func (r batchResolution) newBatch(actor string) (engine.NewBatch, error) {
	return r.with(engine.RetryIncident{Actor: actor}), nil
}

type batchMigration struct {
	chosenInstances
	Plan migrationPlan `json:"migrationPlan"`
}

func (r batchMigration) newBatch(actor string) (engine.NewBatch, error) {
	command, err := migration{migrationPlan: r.Plan}.command(0, actor)
	return r.with(command), err
}

type batchModification struct {
	chosenInstances
	Moves []elementMapping `json:"moveInstructions"`
}

func (r batchModification) newBatch(actor string) (engine.NewBatch, error) {
	if len(r.Moves) == 0 {
		return engine.NewBatch{}, missing("moveInstructions")
	}
	return r.with(engine.Modify{Actor: actor, Move: convert(r.Moves, func(m elementMapping) api.Move {
		return api.Move{From: api.Selection{ElementID: m.SourceID}, To: api.Activation{ElementID: m.TargetID}}
	})}), nil
}

func (a *service) resolveIncidentsOfInstance(c echo.Context) error {
	if err := a.read(c, &referenced{}); err != nil {
		return err
	}
	instance, err := findByPath(a, c, (*engine.Engine).ProcessInstance)
	if err != nil {
		return err
	}
	ctx := c.Request().Context()
	started, err := a.engine.StartBatch(ctx, engine.NewBatch{
		Filter: engine.BatchFilter{Instances: []engine.Key{instance.Key}}, Command: engine.RetryIncident{Actor: access.Actor(ctx)},
	})
	if err != nil {
		return err
	}
	return reply(c, startedBatchOf(started))
}

type batchOperation struct {
	startedBatch
	State     string   `json:"state"`
	Started   date     `json:"startDate"`
	Ended     date     `json:"endDate"`
	ActorType optional `json:"actorType"`
	Actor     optional `json:"actorId"`
	Total     int      `json:"operationsTotalCount"`
	Completed int      `json:"operationsCompletedCount"`
	Failed    int      `json:"operationsFailedCount"`
	// Errors is for failures of a whole batch, which here are refusals of the request that starts it.
	Errors []struct{} `json:"errors"`
}

// batchOperationOf counts skipped items as completed, so that the counts add up to the total.
func batchOperationOf(b api.Batch) batchOperation {
	return batchOperation{
		startedBatch: startedBatchOf(b), State: b.State, Started: dateOf(b.StartedAt), Ended: dateOf(b.EndedAt),
		Actor: optional(b.Actor), Total: b.Total, Completed: b.Completed + b.Skipped, Failed: b.Failed,
	}
}

func findBatchOperation(e *engine.Engine, ctx context.Context, wanted engine.Key) (api.Batch, error) {
	found, err := e.Batch(ctx, wanted)
	if err == nil && !slices.Contains(camundaBatchTypes, found.Type) {
		err = refuse.NotFound("Camunda has no name for what batch %[1]d does; see /belay/v1/batches/%[1]d", wanted)
	}
	return found, err
}

func ofCamundaBatches[T any](run searcher[T]) searcher[T] {
	return func(e *engine.Engine, ctx context.Context, q engine.Query) (api.Page[T], error) {
		return run(e, ctx, q.With(api.In("operationType", camundaBatchTypes...)))
	}
}

type batchOperationItem struct {
	Batch key    `json:"batchOperationKey"`
	Type  string `json:"operationType"`
	wire.BatchItem
}

func batchOperationItemOf(i api.BatchItem) batchOperationItem {
	return batchOperationItem{key(i.BatchKey), i.Type, batchItemOf(i)}
}
