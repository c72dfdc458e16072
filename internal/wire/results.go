package wire

import "github.com/belay-bpmn/belay/engine"

// Page is a part of a search's results.
type Page[T any] struct {
	Items []T        `json:"items"`
	Page  PageBounds `json:"page"`
}

// PageBounds says where a Page lies.
type PageBounds struct {
	Total        int      `json:"totalItems"`
	HasMoreTotal bool     `json:"hasMoreTotalItems"`
	StartCursor  Optional `json:"startCursor"`
	EndCursor    Optional `json:"endCursor"`
}

// Items is a list that has no pages.
type Items[T any] struct {
	Items []T `json:"items"`
}

// Location is the part of a result that says where in which instance it is.
type Location struct {
	Root       Key    `json:"rootProcessInstanceKey"`
	Instance   Key    `json:"processInstanceKey"`
	Element    Key    `json:"elementInstanceKey"`
	Definition Key    `json:"processDefinitionKey"`
	ProcessID  string `json:"processDefinitionId"`
	ElementID  string `json:"elementId"`
	Tenant     Tenant `json:"tenantId"`
}

// ProcessInstance is a running or finished instance.
type ProcessInstance struct {
	Key            Key      `json:"processInstanceKey"`
	Definition     Key      `json:"processDefinitionKey"`
	ProcessID      string   `json:"processDefinitionId"`
	ProcessName    Optional `json:"processDefinitionName"`
	Version        int      `json:"processDefinitionVersion"`
	VersionTag     Optional `json:"processDefinitionVersionTag"`
	State          string   `json:"state"`
	Outcome        string   `json:"outcome,omitzero"`
	OutcomeName    string   `json:"outcomeName,omitzero"`
	HasIncident    bool     `json:"hasIncident"`
	Started        Date     `json:"startDate"`
	Ended          Date     `json:"endDate"`
	Suspended      Date     `json:"suspendedDate"`
	Root           Key      `json:"rootProcessInstanceKey"`
	ParentInstance Key      `json:"parentProcessInstanceKey"`
	ParentElement  Key      `json:"parentElementInstanceKey"`
	Tags           []string `json:"tags"`
	BusinessID     Optional `json:"businessId"`
	Tenant         Tenant   `json:"tenantId"`
}

// Incident is an open or resolved incident.
type Incident struct {
	Key Key `json:"incidentKey"`
	Location
	State   string `json:"state"`
	Type    string `json:"errorType"`
	Message string `json:"errorMessage"`
	Job     Key    `json:"jobKey"`
	Created Date   `json:"creationTime"`
}

// IncidentGroup counts the open incidents that have one cause.
type IncidentGroup struct {
	ProcessID   string `json:"processDefinitionId"`
	ElementID   string `json:"elementId"`
	ElementName string `json:"elementName,omitzero"`
	Kind        string `json:"failureKind"`
	Type        string `json:"errorType"`
	Message     string `json:"errorMessage"`
	Cause       string `json:"cause"`
	JobType     string `json:"jobType,omitzero"`
	Count       int    `json:"count"`
	FirstKey    Key    `json:"firstIncidentKey"`
	First       Date   `json:"firstTime"`
	Last        Date   `json:"lastTime"`
}

// Variable is a variable with its latest value.
type Variable struct {
	Key      Key    `json:"variableKey"`
	Scope    Key    `json:"scopeKey"`
	Instance Key    `json:"processInstanceKey"`
	Root     Key    `json:"rootProcessInstanceKey"`
	Name     string `json:"name"`
	// Value is JSON inside a string.
	Value  string `json:"value"`
	Tenant Tenant `json:"tenantId"`
}

// History is a part of what has happened in an instance. T is engine.Entry, or holds one.
type History[T any] struct {
	Entries []T  `json:"entries"`
	More    bool `json:"more"`
}

// Problem is an error as RFC 9457 describes it.
type Problem struct {
	Type     string `json:"type"`
	Title    string `json:"title"`
	Status   int    `json:"status"`
	Detail   string `json:"detail"`
	Instance string `json:"instance"`
	// Problems lists what is wrong with the files of a deployment.
	Problems engine.Problems `json:"problems,omitempty"`
	// Started is the instance that was created, although waiting for it failed.
	Started Key `json:"processInstanceKey,omitzero"`
}
