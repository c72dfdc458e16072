package rest

import (
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/wire"
	"github.com/belay-bpmn/belay/server/internal/access"
)

// This file has the batches of /belay/v1. Those of /v2 are in batchoperations.go.

type batchRequest struct {
	wire.BatchTargets
	Action engine.Action `json:"action"`
	// Arguments are the other fields, which are those of the action's request for one target.
	Arguments jsontext.Value `json:",embed"` //nolint:staticcheck // the option is newer than the linter
}

func batchFilterOf(f wire.BatchFilter) engine.BatchFilter {
	filter := engine.BatchFilter{
		ProcessID: f.ProcessID, Version: f.Version, StartedAfter: f.StartedAfter.Time(), StartedBefore: f.StartedBefore.Time(),
		ElementID: f.ElementID, JobType: f.JobType, Assignee: f.Assignee, Kind: f.Kind, Message: f.Message, Cause: f.Cause,
	}
	if f.Instances != nil {
		filter.Instances = convert(*f.Instances, key.Given)
	}
	return filter
}

func (r batchRequest) command(actor string) (engine.Command, error) {
	var single commandRequest
	switch {
	case r.Action == "":
		return nil, missing("action")
	case r.Action == api.ActionRetry:
		single = &retry{}
	case r.Action == "report":
		single = &failureReport{}
	case slices.Contains(api.InstanceActions, r.Action):
		single = &instanceIntervention{Action: r.Action}
	default:
		single = &intervention{Action: r.Action}
	}
	if len(r.Arguments) > 0 {
		if err := json.Unmarshal(r.Arguments, single, strictly); err != nil {
			return nil, explainJSON(err)
		}
	}
	return single.command(0, actor)
}

func batchOf(b api.Batch) wire.Batch {
	if b.Key == 0 {
		return wire.Batch{Action: b.Action, State: "DRY_RUN", Total: b.Total, Counted: b.Counted}
	}
	return wire.Batch{
		Key: key(b.Key), Action: b.Action, Actor: b.Actor, State: b.State,
		Total: b.Total, Completed: b.Completed, Skipped: b.Skipped, Failed: b.Failed, Started: dateOf(b.StartedAt), Ended: dateOf(b.EndedAt),
		Selection: b.Selection, Variables: b.Variables, Reason: b.Reason,
	}
}

func (a *service) createBatch(c echo.Context) error {
	var r batchRequest
	if err := a.read(c, &r); err != nil {
		return err
	}
	ctx := c.Request().Context()
	command, err := r.command(access.Actor(ctx))
	if err != nil {
		return err
	}
	started, err := a.engine.StartBatch(ctx, engine.NewBatch{Filter: batchFilterOf(r.Filter), Command: command, DryRun: r.DryRun, Counted: r.Counted})
	if err != nil {
		return err
	}
	return reply(c, batchOf(started))
}

var listParameters = []string{"state", "after", "limit"}

// listQuery is the search that the listParameters ask for.
func listQuery(c echo.Context) (q engine.Query, err error) {
	if states, ok := c.QueryParams()["state"]; ok {
		q.Filter = engine.Filter{api.In("state", states...)}
	}
	q.Page.After = c.QueryParam("after")
	q.Page.Limit, err = limitParameter(c)
	return q, err
}

func (a *service) listBatches(c echo.Context) error {
	q, err := listQuery(c)
	if err != nil {
		return err
	}
	q.Sort = []api.Order{{Field: "batchOperationKey", Descending: true}}
	found, err := a.engine.SearchBatches(c.Request().Context(), q)
	if err != nil {
		return err
	}
	return replyPage(c, found, batchOf)
}

func batchItemOf(i api.BatchItem) wire.BatchItem {
	return wire.BatchItem{
		Key: key(i.Key), Instance: key(i.InstanceKey), Root: key(i.RootKey), State: i.State, Processed: dateOf(i.ProcessedAt), Error: optional(i.Error),
	}
}

func (a *service) listBatchItems(c echo.Context) error {
	q, err := listQuery(c)
	if err != nil {
		return err
	}
	owner, err := findByPath(a, c, (*engine.Engine).Batch)
	if err != nil {
		return err
	}
	found, err := a.engine.SearchBatchItems(c.Request().Context(), q.With(api.Equal("batchOperationKey", owner.Key)))
	if err != nil {
		return err
	}
	return replyPage(c, found, batchItemOf)
}
