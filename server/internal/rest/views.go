package rest

import (
	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/wire"
)

// This file has the shapes in which searches show what happens in instances.
// Fields that Camunda lacks are in /belay/v1, since its clients may refuse them.
// Those that its 8.10 clients require are here, empty if Belay lacks the feature.

func locationOf(l api.Location) wire.Location {
	return wire.Location{
		Root: key(l.RootKey), Instance: key(l.InstanceKey), Element: key(l.ElementKey), Definition: key(l.DefinitionKey), ProcessID: l.ProcessID, ElementID: l.ElementID,
	}
}

func processInstanceOf(i api.ProcessInstance) wire.ProcessInstance {
	return wire.ProcessInstance{
		Key: key(i.Key), Definition: key(i.DefinitionKey), ProcessID: i.ProcessID, ProcessName: optional(i.ProcessName),
		Version: i.Version, VersionTag: optional(i.VersionTag), State: i.State, HasIncident: i.HasIncident,
		Outcome: i.Outcome, OutcomeName: i.OutcomeName,
		Started: dateOf(i.StartedAt), Ended: dateOf(i.EndedAt), Suspended: dateOf(i.SuspendedAt),
		Root: key(i.RootKey), ParentInstance: key(i.ParentInstanceKey), ParentElement: key(i.ParentElementKey),
		Tags: i.Tags, BusinessID: optional(i.BusinessID),
	}
}

type elementInstance struct {
	wire.Location
	Name        string `json:"elementName"`
	Type        string `json:"type"`
	State       string `json:"state"`
	HasIncident bool   `json:"hasIncident"`
	Incident    key    `json:"incidentKey"`
	Started     date   `json:"startDate"`
	Ended       date   `json:"endDate"`
}

func elementInstanceOf(e api.ElementInstance) elementInstance {
	return elementInstance{
		Location: locationOf(e.Location), Name: e.ElementName, Type: e.Type, State: e.State,
		HasIncident: e.HasIncident, Incident: key(e.IncidentKey), Started: dateOf(e.StartedAt), Ended: dateOf(e.EndedAt),
	}
}

func incidentOf(i api.Incident) wire.Incident {
	return wire.Incident{
		Key: key(i.Key), Location: locationOf(i.Location), State: i.State,
		Type: i.ErrorType, Message: i.Message, Job: key(i.JobKey), Created: dateOf(i.CreatedAt),
	}
}

type job struct {
	Key key `json:"jobKey"`
	wire.Location
	Type                     string            `json:"type"`
	State                    string            `json:"state"`
	Kind                     string            `json:"kind"`
	Event                    string            `json:"listenerEventType"`
	Worker                   string            `json:"worker"`
	Retries                  int               `json:"retries"`
	HasFailedWithRetriesLeft bool              `json:"hasFailedWithRetriesLeft"`
	Headers                  map[string]string `json:"customHeaders"`
	ErrorCode                optional          `json:"errorCode"`
	ErrorMessage             optional          `json:"errorMessage"`
	IsDenied                 bool              `json:"isDenied"`
	DeniedReason             optional          `json:"deniedReason"`
	Deadline                 date              `json:"deadline"`
	Created                  date              `json:"creationTime"`
	Updated                  date              `json:"lastUpdateTime"`
	Ended                    date              `json:"endTime"`
	Priority                 int               `json:"priority"`
	BusinessID               optional          `json:"businessId"`
}

func jobOf(j api.Job) job {
	return job{
		Key: key(j.Key), Location: locationOf(j.Location), Type: j.Type, State: j.State, Kind: j.Kind, Event: j.ListenerEvent,
		Worker: j.Worker, Retries: j.Retries, HasFailedWithRetriesLeft: j.HasFailedWithRetriesLeft, Headers: j.Headers,
		ErrorCode: optional(j.ErrorCode), ErrorMessage: optional(j.ErrorMessage), IsDenied: j.IsDenied, DeniedReason: optional(j.DeniedReason),
		Deadline: dateOf(j.Deadline), Created: dateOf(j.CreatedAt), Updated: dateOf(j.UpdatedAt), Ended: dateOf(j.EndedAt), BusinessID: optional(j.BusinessID),
	}
}

func userTaskOf(t api.UserTask) wire.UserTask {
	return wire.UserTask{
		Key: key(t.Key), Location: locationOf(t.Location), Name: optional(t.ElementName), ProcessName: optional(t.ProcessName),
		Version: t.Version, State: t.State, Assignee: optional(t.Assignee), CandidateUsers: t.CandidateUsers, CandidateGroups: t.CandidateGroups,
		Priority: t.Priority, DueDate: dateOf(t.DueDate), FollowUpDate: dateOf(t.FollowUpDate),
		Form: key(t.FormKey), ExternalForm: optional(t.ExternalForm), Headers: t.Headers, Tags: t.Tags,
		Created: dateOf(t.CreatedAt), Ended: dateOf(t.EndedAt), BusinessID: optional(t.BusinessID),
	}
}

type messageSubscription struct {
	Key key `json:"messageSubscriptionKey"`
	wire.Location
	MessageName    string   `json:"messageName"`
	CorrelationKey string   `json:"correlationKey"`
	State          string   `json:"messageSubscriptionState"`
	Updated        date     `json:"lastUpdatedDate"`
	Type           string   `json:"messageSubscriptionType"`
	ProcessName    optional `json:"processDefinitionName"`
	Version        int      `json:"processDefinitionVersion"`
	BusinessID     optional `json:"businessId"`
	ConnectorType  optional `json:"inboundConnectorType"`
	ToolName       optional `json:"toolName"`
	ToolProperties struct{} `json:"toolProperties"`
}

func messageSubscriptionOf(s api.MessageSubscription) messageSubscription {
	return messageSubscription{
		Key: key(s.Key), Location: locationOf(s.Location), MessageName: s.MessageName, CorrelationKey: s.CorrelationKey, State: s.State,
		Updated: dateOf(s.UpdatedAt), Type: s.Type, ProcessName: optional(s.ProcessName), Version: s.Version, BusinessID: optional(s.BusinessID),
	}
}

type correlatedMessage struct {
	Subscription key `json:"subscriptionKey"`
	Message      key `json:"messageKey"`
	wire.Location
	MessageName    string   `json:"messageName"`
	CorrelationKey string   `json:"correlationKey"`
	Correlated     date     `json:"correlationTime"`
	Partition      int      `json:"partitionId"`
	BusinessID     optional `json:"businessId"`
}

func correlatedMessageOf(m api.CorrelatedMessage) correlatedMessage {
	return correlatedMessage{
		Subscription: key(m.SubscriptionKey), Message: key(m.MessageKey), Location: locationOf(m.Location),
		MessageName: m.MessageName, CorrelationKey: m.CorrelationKey, Correlated: dateOf(m.CorrelatedAt), Partition: onlyPartition,
		BusinessID: optional(m.BusinessID),
	}
}
