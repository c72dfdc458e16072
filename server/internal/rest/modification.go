package rest

import (
	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/refuse"
)

type modification struct {
	referenced
	Activate  []activateInstruction  `json:"activateInstructions"`
	Move      []moveInstruction      `json:"moveInstructions"`
	Terminate []terminateInstruction `json:"terminateInstructions"`
}

func (r modification) command(instance engine.Key, actor string) (engine.Command, error) {
	for _, move := range r.Move {
		if err := move.check(); err != nil {
			return nil, err
		}
	}
	return engine.Modify{
		Instance: instance, Actor: actor,
		Activate:  convert(r.Activate, activateInstruction.activation),
		Move:      convert(r.Move, moveInstruction.move),
		Terminate: convert(r.Terminate, terminateInstruction.selection),
	}, nil
}

type variableInstruction struct {
	ScopeID   string           `json:"scopeId"`
	Variables engine.Variables `json:"variables"`
}

func (v variableInstruction) scoped() api.ScopedVariables { return api.ScopedVariables(v) }

type activateInstruction struct {
	ElementID string                `json:"elementId"`
	Ancestor  key                   `json:"ancestorElementInstanceKey"`
	Variables []variableInstruction `json:"variableInstructions"`
}

func (i activateInstruction) activation() api.Activation {
	return api.Activation{ElementID: i.ElementID, Ancestor: i.Ancestor.Given(), Variables: convert(i.Variables, variableInstruction.scoped)}
}

type terminateInstruction struct {
	ElementID string `json:"elementId"`
	Element   key    `json:"elementInstanceKey"`
}

func (i terminateInstruction) selection() api.Selection {
	return api.Selection{Element: i.Element.Given(), ElementID: i.ElementID}
}

type moveInstruction struct {
	Source struct {
		Type      string `json:"sourceType"`
		ElementID string `json:"sourceElementId"`
		Element   key    `json:"sourceElementInstanceKey"`
	} `json:"sourceElementInstruction"`
	TargetID string `json:"targetElementId"`
	Ancestor struct {
		Type    string `json:"ancestorScopeType"`
		Element key    `json:"ancestorElementInstanceKey"`
	} `json:"ancestorScopeInstruction"`
	Variables []variableInstruction `json:"variableInstructions"`
}

// The engine takes the nearest scope that source and target share, which is
// what "inferred" asks for, and "sourceParent" wherever that can work.
func (i moveInstruction) check() error {
	if err := checkOneOf("sourceType", i.Source.Type, "byId", "byKey"); err != nil || i.Ancestor.Type == "" {
		return err
	}
	return checkOneOf("ancestorScopeType", i.Ancestor.Type, "direct", "inferred", "sourceParent")
}

func (i moveInstruction) move() api.Move {
	return api.Move{
		From: terminateInstruction{i.Source.ElementID, i.Source.Element}.selection(),
		To:   activateInstruction{i.TargetID, i.Ancestor.Element, i.Variables}.activation(),
	}
}

type elementMapping struct {
	SourceID string `json:"sourceElementId"`
	TargetID string `json:"targetElementId"`
}

type migrationPlan struct {
	Definition key              `json:"targetProcessDefinitionKey"`
	Mappings   []elementMapping `json:"mappingInstructions"`
}

func (p migrationPlan) migrate() (engine.Migrate, error) {
	m := engine.Migrate{Definition: p.Definition.Given(), Mapping: map[string]string{}}
	if m.Definition == 0 {
		return m, missing("targetProcessDefinitionKey")
	}
	for _, mapping := range p.Mappings {
		if _, twice := m.Mapping[mapping.SourceID]; twice {
			return m, refuse.Invalid("the mapping instructions name the source element %q twice", mapping.SourceID)
		}
		m.Mapping[mapping.SourceID] = mapping.TargetID
	}
	return m, nil
}

type migration struct {
	referenced
	migrationPlan
}

func (r migration) command(instance engine.Key, actor string) (engine.Command, error) {
	m, err := r.migrate()
	m.Instance, m.Actor = instance, actor
	return m, err
}
