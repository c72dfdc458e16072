package wire

import "github.com/belay-bpmn/belay/api"

// Referenced is a part of many requests. The reference only labels Camunda's exported records.
type Referenced struct {
	OperationReference Key `json:"operationReference,omitzero"`
}

// Creation starts an instance.
type Creation struct {
	Referenced
	Definition        Key           `json:"processDefinitionKey,omitzero"`
	ProcessID         string        `json:"processDefinitionId,omitzero"`
	Version           int           `json:"processDefinitionVersion,omitzero"`
	Variables         api.Variables `json:"variables,omitzero"`
	Tenant            Tenant        `json:"tenantId"`
	StartInstructions []struct {
		ElementID string `json:"elementId,omitzero"`
	} `json:"startInstructions,omitzero"`
	RuntimeInstructions []struct {
		Type           string `json:"type,omitzero"`
		AfterElementID string `json:"afterElementId,omitzero"`
	} `json:"runtimeInstructions,omitzero"`
	AwaitCompletion bool     `json:"awaitCompletion,omitzero"`
	RequestTimeout  Millis   `json:"requestTimeout,omitzero"`
	FetchVariables  []string `json:"fetchVariables,omitzero"`
	Tags            []string `json:"tags,omitzero"`
	BusinessID      string   `json:"businessId,omitzero"`
}

// InstanceResult is an instance that was started, with its variables once it has completed.
type InstanceResult struct {
	Key        Key           `json:"processInstanceKey"`
	Definition Key           `json:"processDefinitionKey"`
	ProcessID  string        `json:"processDefinitionId"`
	Version    int           `json:"processDefinitionVersion"`
	Variables  api.Variables `json:"variables"`
}

// Message is a message to correlate.
type Message struct {
	Name           string        `json:"name"`
	BusinessID     Unused        `json:"businessId,omitzero"`
	CorrelationKey string        `json:"correlationKey"`
	Variables      api.Variables `json:"variables"`
	Tenant         Tenant        `json:"tenantId"`
}

// Publication is a message that is kept for a while.
type Publication struct {
	Message
	TimeToLive Millis `json:"timeToLive,omitzero"`
	ID         string `json:"messageId,omitzero"`
}

// SentMessage answers a Message or a Publication.
type SentMessage struct {
	Key      Key    `json:"messageKey"`
	Tenant   Tenant `json:"tenantId"`
	Instance Key    `json:"processInstanceKey,omitzero"`
}
