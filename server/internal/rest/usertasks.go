package rest

import (
	"context"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/server/internal/camunda"
)

// withListeners bounds the wait for a change that task listeners have to allow.
func withListeners(handle handler) handler {
	return func(a *service, c echo.Context) error {
		request := c.Request()
		ctx, cancel := context.WithTimeout(request.Context(), camunda.RequestTimeout(0))
		defer cancel()
		c.SetRequest(request.WithContext(ctx))
		defer c.SetRequest(request)
		return handle(a, c)
	}
}

type taskChanges struct {
	CandidateUsers  *[]string `json:"candidateUsers"`
	CandidateGroups *[]string `json:"candidateGroups"`
	DueDate         *date     `json:"dueDate"`
	FollowUpDate    *date     `json:"followUpDate"`
	Priority        *int      `json:"priority"`
}

func (t taskChanges) changes() api.TaskChanges {
	return api.TaskChanges{
		CandidateUsers: t.CandidateUsers, CandidateGroups: t.CandidateGroups,
		DueDate: changedDate(t.DueDate), FollowUpDate: changedDate(t.FollowUpDate), Priority: t.Priority,
	}
}

// changedDate is nil for a date that a request has left out.
func changedDate(d *date) *time.Time {
	if d == nil {
		return nil
	}
	return new(d.Time())
}

type taskUpdate struct {
	Changeset taskChanges `json:"changeset"`
	Action    string      `json:"action"`
}

func (r taskUpdate) command(task engine.Key, _ string) (engine.Command, error) {
	return engine.UpdateTask{Task: task, Changes: r.Changeset.changes(), Action: r.Action}, nil
}

type taskAssignment struct {
	Assignee      string `json:"assignee"`
	AllowOverride *bool  `json:"allowOverride"`
	Action        string `json:"action"`
}

func (r taskAssignment) command(task engine.Key, _ string) (engine.Command, error) {
	if strings.TrimSpace(r.Assignee) == "" {
		return nil, missing("assignee")
	}
	return engine.AssignTask{Task: task, Assignee: r.Assignee, Claim: r.AllowOverride != nil && !*r.AllowOverride, Action: r.Action}, nil
}

type taskUnassignment struct{}

func (taskUnassignment) command(task engine.Key, _ string) (engine.Command, error) {
	return engine.AssignTask{Task: task}, nil
}

type taskStart struct{}

func (taskStart) command(task engine.Key, _ string) (engine.Command, error) {
	return engine.StartTask{Task: task}, nil
}

type taskCompletion struct {
	Variables engine.Variables `json:"variables"`
	Action    string           `json:"action"`
}

func (r taskCompletion) command(task engine.Key, _ string) (engine.Command, error) {
	return engine.CompleteTask{Task: task, Variables: r.Variables, Action: r.Action}, nil
}
