package api

import "time"

// ProcessDefinition is one deployed version of a process.
type ProcessDefinition struct {
	Key          Key
	ID, Name     string
	Version      int
	VersionTag   string
	ResourceName string
	// IsLatest is set on the highest version that has not been deleted.
	IsLatest bool
	// StartFormID names the form of the none start event.
	StartFormID string
	// State is ACTIVE or DELETED.
	State      string
	DeployedAt time.Time
	// DeployedBy is the actor of its deployment, if that had one.
	DeployedBy string
}

// DecisionRequirements is one deployed version of a DMN file.
type DecisionRequirements struct {
	Key          Key
	ID, Name     string
	Version      int
	ResourceName string
}

// DecisionDefinition is one deployed version of a decision.
type DecisionDefinition struct {
	Key          Key
	ID, Name     string
	Version      int
	Requirements DecisionRequirements
}

// DecisionInstance is one evaluation of a decision by a business rule task.
type DecisionInstance struct {
	Key Key
	Location
	DecisionKey              Key
	DecisionID, DecisionName string
	DecisionVersion          int
	// State is EVALUATED or FAILED.
	State string
	// Report is the JSON of the output, the evaluated decisions and their matched rules.
	Report      string
	Failure     string
	EvaluatedAt time.Time
}
