package rest

import (
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/server/internal/access"
)

// This file has the batches of /belay/v1. Those of /v2 are in batchoperations.go.

type batchRequest struct {
	Filter batchFilter   `json:"filter"`
	Action engine.Action `json:"action"`
	DryRun bool          `json:"dryRun"`
	// Arguments are the other fields, which are those of the action's request for one target.
	Arguments jsontext.Value `json:",embed"`
}

type batchFilter struct {
	ProcessID     string             `json:"processDefinitionId"`
	Version       int                `json:"processDefinitionVersion"`
	Instances     *[]key             `json:"processInstanceKeys"`
	StartedAfter  date               `json:"startedAfter"`
	StartedBefore date               `json:"startedBefore"`
	ElementID     string             `json:"elementId"`
	JobType       string             `json:"jobType"`
	Assignee      string             `json:"assignee"`
	Kind          engine.FailureKind `json:"failureKind"`
	Message       string             `json:"errorMessage"`
}

func (f batchFilter) filter() engine.BatchFilter {
	filter := engine.BatchFilter{
		ProcessID: f.ProcessID, Version: f.Version, StartedAfter: f.StartedAfter.time(), StartedBefore: f.StartedBefore.time(),
		ElementID: f.ElementID, JobType: f.JobType, Assignee: f.Assignee, Kind: f.Kind, Message: f.Message,
	}
	if f.Instances != nil {
		filter.Instances = convert(*f.Instances, key.given)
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

type batch struct {
	Key       key    `json:"batchKey,omitzero"`
	Action    string `json:"action"`
	Actor     string `json:"actor,omitzero"`
	State     string `json:"state"`
	Total     int    `json:"total"`
	Completed int    `json:"completed"`
	Skipped   int    `json:"skipped"`
	Failed    int    `json:"failed"`
	Started   date   `json:"startDate,omitzero"`
	Ended     date   `json:"endDate,omitzero"`
}

func batchOf(b engine.Batch) batch {
	if b.Key == 0 {
		return batch{Action: b.Action, State: "DRY_RUN", Total: b.Total}
	}
	return batch{
		Key: key(b.Key), Action: b.Action, Actor: b.Actor, State: b.State,
		Total: b.Total, Completed: b.Completed, Skipped: b.Skipped, Failed: b.Failed, Started: dateOf(b.StartedAt), Ended: dateOf(b.EndedAt),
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
	started, err := a.engine.StartBatch(ctx, engine.NewBatch{Filter: r.Filter.filter(), Command: command, DryRun: r.DryRun})
	if err != nil {
		return err
	}
	return reply(c, batchOf(started))
}

var listParameters = []string{"state", "after", "limit"}

// listQuery is the search that the listParameters ask for.
func listQuery(c echo.Context) (q engine.Query, err error) {
	if states, ok := c.QueryParams()["state"]; ok {
		q.Filter = engine.Filter{engine.In("state", states...)}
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
	q.Sort = []engine.Order{{Field: "batchOperationKey", Descending: true}}
	found, err := a.engine.SearchBatches(c.Request().Context(), q)
	if err != nil {
		return err
	}
	return replyPage(c, found, batchOf)
}

type batchItem struct {
	Key       key      `json:"itemKey"`
	Instance  key      `json:"processInstanceKey"`
	Root      key      `json:"rootProcessInstanceKey"`
	State     string   `json:"state"`
	Processed date     `json:"processedDate"`
	Error     optional `json:"errorMessage"`
}

func batchItemOf(i engine.BatchItem) batchItem {
	return batchItem{key(i.Key), key(i.InstanceKey), key(i.RootKey), i.State, dateOf(i.ProcessedAt), optional(i.Error)}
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
	found, err := a.engine.SearchBatchItems(c.Request().Context(), q.With(engine.Equal("batchOperationKey", owner.Key)))
	if err != nil {
		return err
	}
	return replyPage(c, found, batchItemOf)
}
