package rest

import (
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/chunks"
	"github.com/belay-bpmn/belay/internal/room"
	"github.com/belay-bpmn/belay/internal/wire"
	"github.com/belay-bpmn/belay/server/internal/camunda"
)

func (a *service) activateJobs(c echo.Context) error {
	var r wire.JobActivation
	if err := a.read(c, &r); err != nil {
		return err
	}
	if r.TenantFilter != "" {
		if err := checkOneOf("tenantFilter", r.TenantFilter, "PROVIDED", "ASSIGNED"); err != nil {
			return err
		}
	}
	wanted := engine.JobRequest{Type: r.Type, Worker: r.Worker, Timeout: r.Timeout.Duration(), Max: r.Max, Fetch: r.Fetch}
	place := a.answers.Place()
	defer place.Leave()
	jobs, err := camunda.ActivateJobs(c.Request().Context(), a.engine, place, wanted, camunda.LongPoll(int64(r.RequestTimeout)))
	if err != nil {
		return err
	}
	if err = replyJobs(c, jobs); err == nil {
		err = flush(c)
	}
	if err != nil {
		a.engine.ReleaseJobs(jobs...)
	}
	return err
}

func replyJobs(c echo.Context, jobs []*engine.ActivatedJob) error {
	size := 0
	for _, job := range jobs {
		size += job.Size
	}
	var buffer chunks.Buffer
	defer buffer.Release()
	err := room.Copying(size, func() error {
		return json.MarshalWrite(&buffer, &wire.Jobs[wire.ActivatedJob]{Jobs: convert(jobs, activatedJobOf)}, leniently)
	})
	if err != nil {
		return err
	}
	return send(c, http.StatusOK, jsonType, &buffer)
}

// physicalTenant is Camunda's name for the only one.
const physicalTenant = "default"

func activatedJobOf(job *engine.ActivatedJob) wire.ActivatedJob {
	result := wire.ActivatedJob{
		JobKey: wire.JobKey{Key: key(job.Key)},
		Location: wire.Location{
			Root: key(job.Root), Instance: key(job.Instance), Element: key(job.Element),
			Definition: key(job.Definition), ProcessID: job.ProcessID, ElementID: job.ElementID,
		},
		Type: job.Type, Version: job.Version, Headers: job.Headers, Worker: job.Worker, Retries: job.Retries, Deadline: job.Deadline.UnixMilli(),
		Kind: job.Kind.String(), Event: job.Event.APIName(), Tags: job.Tags, BusinessID: optional(job.BusinessID),
		Variables: job.Variables.JSON(), PhysicalTenant: physicalTenant,
	}
	if task := job.Task; task != nil {
		result.Task = &wire.ListenedTask{
			Key: key(task.Key), Action: task.Action, Assignee: optional(task.Assignee),
			CandidateGroups: task.CandidateGroups, CandidateUsers: task.CandidateUsers, Changed: task.Changed,
			DueDate: dateOf(task.DueDate), FollowUpDate: dateOf(task.FollowUpDate), Form: key(task.FormKey), Priority: task.Priority,
		}
	}
	return result
}
