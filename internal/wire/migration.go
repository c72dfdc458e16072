package wire

import "github.com/belay-bpmn/belay/api"

// Migration asks for the running instances of a process to be moved to one of its versions, or for a preview of that.
type Migration struct {
	Filter    BatchFilter       `json:"filter"`
	ToVersion int               `json:"targetVersion,omitzero"`
	Mapping   map[string]string `json:"mapping,omitzero"`
	RenewJobs bool              `json:"renewJobs,omitzero"`
	// Counted is that of a preview.
	Counted string `json:"counted,omitzero"`
}

// MigrationPreview says what a migration would do.
type MigrationPreview struct {
	Definition Key        `json:"targetProcessDefinitionKey"`
	Version    int        `json:"targetVersion"`
	Running    int        `json:"running"`
	CanMove    int        `json:"canMove"`
	Obstacles  []Findings `json:"obstacles"`
	Caveats    []Findings `json:"caveats"`
	Counted    string     `json:"counted"`
}

// Findings is the instances of which a preview says the same.
type Findings struct {
	Kind      api.FindingKind `json:"kind"`
	ElementID string          `json:"elementId,omitzero"`
	Text      string          `json:"text"`
	Instances int             `json:"instances"`
	Example   Key             `json:"exampleProcessInstanceKey"`
}
