package api

import (
	"time"

	"github.com/belay-bpmn/belay/bpmn"
)

// Definition is one deployed version of a process, a decision, a form or a resource.
type Definition struct {
	Key        Key
	Kind       DefinitionKind
	ID         string
	Version    int
	VersionTag string
	Name       string
	// File is the same for the definitions that come from one file.
	File       Key
	FileName   string
	Deployment Key
	DeployedAt time.Time
	// Deleted is set on a definition that is kept only for the history of its instances.
	Deleted bool
}

// DefinitionKind says what a Definition defines.
type DefinitionKind string

// The kinds of definition.
const (
	ProcessKind      DefinitionKind = bpmn.RefProcess
	DecisionKind     DefinitionKind = bpmn.RefDecision
	RequirementsKind DefinitionKind = "decision requirements"
	FormKind         DefinitionKind = bpmn.RefForm
	ResourceKind     DefinitionKind = bpmn.RefResource
)
