package explore

import (
	"html/template"

	"github.com/belay-bpmn/belay/bpmn/diagram"
	"github.com/belay-bpmn/belay/internal/project"
	"github.com/belay-bpmn/belay/internal/scenario"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/interpreter"
)

// This file has what package rehearse, which also drives the interpreter without an engine, shares with this one.

// Catalog is one deployment of files that have been checked, in memory.
func Catalog(files []*project.File) interpreter.Catalog { return newCatalog(files) }

// OnWork begins a scenario's step on the job or user task of an element.
func OnWork(s *state.State, verb string, e *state.Element) scenario.Mapping {
	return onWork(&play{state: s}, verb, e)
}

// Nth is the option by which a step tells an element from its namesakes, if it needs one.
func Nth(s *state.State, e *state.Element) scenario.Value {
	_, number := onElement(&play{state: s}, "", e)
	return number
}

// OnIncident begins a scenario's step on the incident of an element.
func OnIncident(s *state.State, verb string, e *state.Element) scenario.Mapping {
	number := nth(&play{state: s}, e, func(o *state.Element) bool { return o.ID == e.ID && o.Incident != nil })
	return scenario.Step(verb, scenario.Text(e.ID)).With("nth", number)
}

// ActiveIn lists the elements that hold tokens, as a scenario expects them.
func ActiveIn(s *state.State) []string { return activeIn(s) }

// Pictures draws the plane of a file that shows an element, and those around it.
func Pictures(file *project.File, elementID string, marks map[string]diagram.Mark) []template.HTML {
	return drawings{}.pictures(&Process{catalog: &catalog{files: []*project.File{file}}}, Element{File: file.Name, ID: elementID}, marks)
}
