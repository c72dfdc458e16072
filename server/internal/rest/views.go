package rest

import "github.com/belay-bpmn/belay/engine"

// This file has the shapes in which searches show what happens in instances.
// Fields that Camunda lacks are in /belay/v1, since its clients may refuse them.

// location is the part of a result that says where in which instance it is.
type location struct {
	Root       key    `json:"rootProcessInstanceKey"`
	Instance   key    `json:"processInstanceKey"`
	Element    key    `json:"elementInstanceKey"`
	Definition key    `json:"processDefinitionKey"`
	ProcessID  string `json:"processDefinitionId"`
	ElementID  string `json:"elementId"`
	Tenant     tenant `json:"tenantId"`
}

func locationOf(l engine.Location) location {
	return location{key(l.RootKey), key(l.InstanceKey), key(l.ElementKey), key(l.DefinitionKey), l.ProcessID, l.ElementID, tenant{}}
}

type processInstance struct {
	Key            key      `json:"processInstanceKey"`
	Definition     key      `json:"processDefinitionKey"`
	ProcessID      string   `json:"processDefinitionId"`
	ProcessName    optional `json:"processDefinitionName"`
	Version        int      `json:"processDefinitionVersion"`
	VersionTag     optional `json:"processDefinitionVersionTag"`
	State          string   `json:"state"`
	HasIncident    bool     `json:"hasIncident"`
	Started        date     `json:"startDate"`
	Ended          date     `json:"endDate"`
	Root           key      `json:"rootProcessInstanceKey"`
	ParentInstance key      `json:"parentProcessInstanceKey"`
	ParentElement  key      `json:"parentElementInstanceKey"`
	Tags           []string `json:"tags"`
	BusinessID     optional `json:"businessId"`
	Tenant         tenant   `json:"tenantId"`
}

func processInstanceOf(i engine.ProcessInstance) processInstance {
	return processInstance{
		Key: key(i.Key), Definition: key(i.DefinitionKey), ProcessID: i.ProcessID, ProcessName: optional(i.ProcessName),
		Version: i.Version, VersionTag: optional(i.VersionTag), State: i.State, HasIncident: i.HasIncident,
		Started: dateOf(i.StartedAt), Ended: dateOf(i.EndedAt),
		Root: key(i.RootKey), ParentInstance: key(i.ParentInstanceKey), ParentElement: key(i.ParentElementKey),
		Tags: i.Tags, BusinessID: optional(i.BusinessID),
	}
}

type elementInstance struct {
	location
	Name        string `json:"elementName"`
	Type        string `json:"type"`
	State       string `json:"state"`
	HasIncident bool   `json:"hasIncident"`
	Incident    key    `json:"incidentKey"`
	Started     date   `json:"startDate"`
	Ended       date   `json:"endDate"`
}

func elementInstanceOf(e engine.ElementInstance) elementInstance {
	return elementInstance{
		location: locationOf(e.Location), Name: e.ElementName, Type: e.Type, State: e.State,
		HasIncident: e.HasIncident, Incident: key(e.IncidentKey), Started: dateOf(e.StartedAt), Ended: dateOf(e.EndedAt),
	}
}

type incident struct {
	Key key `json:"incidentKey"`
	location
	State   string `json:"state"`
	Type    string `json:"errorType"`
	Message string `json:"errorMessage"`
	Job     key    `json:"jobKey"`
	Created date   `json:"creationTime"`
}

func incidentOf(i engine.Incident) incident {
	return incident{
		Key: key(i.Key), location: locationOf(i.Location), State: i.State,
		Type: i.ErrorType, Message: i.Message, Job: key(i.JobKey), Created: dateOf(i.CreatedAt),
	}
}

type job struct {
	Key key `json:"jobKey"`
	location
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
}

func jobOf(j engine.Job) job {
	return job{
		Key: key(j.Key), location: locationOf(j.Location), Type: j.Type, State: j.State, Kind: j.Kind, Event: j.ListenerEvent,
		Worker: j.Worker, Retries: j.Retries, HasFailedWithRetriesLeft: j.HasFailedWithRetriesLeft, Headers: j.Headers,
		ErrorCode: optional(j.ErrorCode), ErrorMessage: optional(j.ErrorMessage), IsDenied: j.IsDenied, DeniedReason: optional(j.DeniedReason),
		Deadline: dateOf(j.Deadline), Created: dateOf(j.CreatedAt), Updated: dateOf(j.UpdatedAt), Ended: dateOf(j.EndedAt),
	}
}

type userTask struct {
	Key key `json:"userTaskKey"`
	location
	Name            optional          `json:"name"`
	ProcessName     optional          `json:"processName"`
	Version         int               `json:"processDefinitionVersion"`
	State           string            `json:"state"`
	Assignee        optional          `json:"assignee"`
	CandidateUsers  []string          `json:"candidateUsers"`
	CandidateGroups []string          `json:"candidateGroups"`
	Priority        int               `json:"priority"`
	DueDate         date              `json:"dueDate"`
	FollowUpDate    date              `json:"followUpDate"`
	Form            key               `json:"formKey"`
	ExternalForm    optional          `json:"externalFormReference"`
	Headers         map[string]string `json:"customHeaders"`
	Tags            []string          `json:"tags"`
	Created         date              `json:"creationDate"`
	Ended           date              `json:"completionDate"`
}

func userTaskOf(t engine.UserTask) userTask {
	return userTask{
		Key: key(t.Key), location: locationOf(t.Location), Name: optional(t.ElementName), ProcessName: optional(t.ProcessName),
		Version: t.Version, State: t.State, Assignee: optional(t.Assignee), CandidateUsers: t.CandidateUsers, CandidateGroups: t.CandidateGroups,
		Priority: t.Priority, DueDate: dateOf(t.DueDate), FollowUpDate: dateOf(t.FollowUpDate),
		Form: key(t.FormKey), ExternalForm: optional(t.ExternalForm), Headers: t.Headers, Tags: t.Tags,
		Created: dateOf(t.CreatedAt), Ended: dateOf(t.EndedAt),
	}
}

type messageSubscription struct {
	Key key `json:"messageSubscriptionKey"`
	location
	MessageName    string `json:"messageName"`
	CorrelationKey string `json:"correlationKey"`
	State          string `json:"messageSubscriptionState"`
	Updated        date   `json:"lastUpdatedDate"`
}

func messageSubscriptionOf(s engine.MessageSubscription) messageSubscription {
	return messageSubscription{key(s.Key), locationOf(s.Location), s.MessageName, s.CorrelationKey, s.State, dateOf(s.UpdatedAt)}
}

type correlatedMessage struct {
	Subscription key `json:"subscriptionKey"`
	Message      key `json:"messageKey"`
	location
	MessageName    string `json:"messageName"`
	CorrelationKey string `json:"correlationKey"`
	Correlated     date   `json:"correlationTime"`
	Partition      int    `json:"partitionId"`
}

func correlatedMessageOf(m engine.CorrelatedMessage) correlatedMessage {
	return correlatedMessage{
		Subscription: key(m.SubscriptionKey), Message: key(m.MessageKey), location: locationOf(m.Location),
		MessageName: m.MessageName, CorrelationKey: m.CorrelationKey, Correlated: dateOf(m.CorrelatedAt), Partition: onlyPartition,
	}
}
