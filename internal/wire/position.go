package wire

import (
	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
)

// Position is where an instance stands.
type Position struct {
	Tokens    []Token `json:"tokens"`
	More      bool    `json:"more"`
	Suspended bool    `json:"suspended"`
}

// Token is an active element.
type Token struct {
	Key        Key            `json:"elementInstanceKey"`
	Scope      Key            `json:"scopeKey,omitzero"`
	Instance   Key            `json:"processInstanceKey"`
	Definition Key            `json:"processDefinitionKey"`
	ElementID  string         `json:"elementId"`
	Name       string         `json:"elementName,omitzero"`
	Kind       bpmn.Kind      `json:"elementType"`
	IsWrapper  bool           `json:"isWrapper,omitzero"`
	Children   int            `json:"children,omitzero"`
	Joining    []string       `json:"joining,omitempty"`
	Job        *TokenJob      `json:"job,omitzero"`
	Task       *TokenTask     `json:"userTask,omitzero"`
	Incident   *TokenIncident `json:"incident,omitzero"`
	Waits      []Wait         `json:"waits,omitempty"`
}

// TokenJob is the job of a Token.
type TokenJob struct {
	Key         Key    `json:"jobKey"`
	Type        string `json:"type"`
	Kind        string `json:"kind"`
	State       string `json:"state"`
	Retries     int    `json:"retries"`
	Worker      string `json:"worker,omitzero"`
	ReservedFor string `json:"reservedFor,omitzero"`
	Until       Date   `json:"until,omitzero"`
	Held        string `json:"held,omitzero"`
}

// TokenTask is the user task of a Token.
type TokenTask struct {
	Key      Key           `json:"userTaskKey"`
	State    api.TaskState `json:"state"`
	Assignee string        `json:"assignee,omitzero"`
	Started  bool          `json:"started"`
}

// TokenIncident is the incident of a Token.
type TokenIncident struct {
	Key     Key              `json:"incidentKey"`
	Kind    bpmn.FailureKind `json:"failureKind"`
	Type    api.ErrorType    `json:"errorType"`
	Message string           `json:"errorMessage"`
}

// Wait is an event or a limit that a Token waits for.
type Wait struct {
	Kind           string `json:"kind"`
	EventID        string `json:"eventId,omitzero"`
	Name           string `json:"name,omitzero"`
	CorrelationKey string `json:"correlationKey,omitzero"`
	Due            Date   `json:"due,omitzero"`
}
