package rest

import (
	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine"
)

type position struct {
	Tokens    []token `json:"tokens"`
	More      bool    `json:"more"`
	Suspended bool    `json:"suspended"`
}

type token struct {
	Key        key            `json:"elementInstanceKey"`
	Scope      key            `json:"scopeKey,omitzero"`
	Instance   key            `json:"processInstanceKey"`
	Definition key            `json:"processDefinitionKey"`
	ElementID  string         `json:"elementId"`
	Name       string         `json:"elementName,omitzero"`
	Kind       bpmn.Kind      `json:"elementType"`
	IsWrapper  bool           `json:"isWrapper,omitzero"`
	Children   int            `json:"children,omitzero"`
	Joining    []string       `json:"joining,omitempty"`
	Job        *tokenJob      `json:"job,omitzero"`
	Task       *tokenTask     `json:"userTask,omitzero"`
	Incident   *tokenIncident `json:"incident,omitzero"`
	Waits      []wait         `json:"waits,omitempty"`
}

type tokenJob struct {
	Key         key    `json:"jobKey"`
	Type        string `json:"type"`
	Kind        string `json:"kind"`
	State       string `json:"state"`
	Retries     int    `json:"retries"`
	Worker      string `json:"worker,omitzero"`
	ReservedFor string `json:"reservedFor,omitzero"`
	Until       date   `json:"until,omitzero"`
}

var jobStates = map[api.JobState]string{
	api.JobReady: "ready", api.JobLocked: "locked", api.JobBackingOff: "backing off",
	api.JobBlocked: "blocked", api.JobPaused: "paused", api.JobEnded: "ended",
}

type tokenTask struct {
	Key      key           `json:"userTaskKey"`
	State    api.TaskState `json:"state"`
	Assignee string        `json:"assignee,omitzero"`
	Started  bool          `json:"started"`
}

type tokenIncident struct {
	Key     key                `json:"incidentKey"`
	Kind    engine.FailureKind `json:"failureKind"`
	Type    api.ErrorType      `json:"errorType"`
	Message string             `json:"errorMessage"`
}

type wait struct {
	Kind           string `json:"kind"`
	EventID        string `json:"eventId,omitzero"`
	Name           string `json:"name,omitzero"`
	CorrelationKey string `json:"correlationKey,omitzero"`
	Due            date   `json:"due,omitzero"`
}

func (a *service) position(c echo.Context) error {
	instance, err := pathKey(c)
	if err != nil {
		return err
	}
	limit, err := limitParameter(c)
	if err != nil {
		return err
	}
	found, err := a.engine.Position(c.Request().Context(), instance, limit)
	if err == nil && len(found.Tokens) == 0 {
		// It has ended, or never was.
		_, err = a.engine.ProcessInstance(c.Request().Context(), instance)
	}
	if err != nil {
		return err
	}
	return reply(c, position{convert(found.Tokens, tokenOf), found.More, found.Suspended})
}

func tokenOf(t api.Token) token {
	view := token{
		Key: key(t.Key), Scope: key(t.Scope), Instance: key(t.Instance), Definition: key(t.Definition),
		ElementID: t.Node.ID, Name: t.Node.Name, Kind: t.Node.Kind, IsWrapper: t.IsWrapper, Children: t.Children, Joining: t.Joining,
		Waits: convert(t.Waits, func(w api.Wait) wait {
			return wait{w.Kind.String(), w.EventID, w.Name, w.CorrelationKey, dateOf(w.Due)}
		}),
	}
	if j := t.Job; j != nil {
		view.Job = &tokenJob{key(j.Key), j.Type, j.Kind.String(), jobStates[j.State], j.Retries, j.Worker, j.ReservedFor, dateOf(j.Until)}
	}
	if task := t.Task; task != nil {
		view.Task = &tokenTask{key(task.Key), task.State, task.Assignee, task.Started}
	}
	if i := t.Incident; i != nil {
		view.Incident = &tokenIncident{key(i.Key), i.Kind, i.Type, i.Message}
	}
	return view
}
