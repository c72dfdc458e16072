package catalog

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
)

// formComponent has the settings that the console's controls cannot follow.
type formComponent struct {
	ID         string          `json:"id"`
	Key        string          `json:"key"`
	Subtype    string          `json:"subtype"`
	Use24h     bool            `json:"use24h"`
	Searchable bool            `json:"searchable"`
	Components []formComponent `json:"components"`
}

func readForm(resource File) ([]part, bpmn.Problems) {
	parts, problems := jsonReader(api.FormKind)(resource)
	for _, message := range idleSettings(resource.Content) {
		problems = append(problems, bpmn.Problem{File: resource.Name, Warning: true, Message: message})
	}
	return parts, problems
}

func checkEmbeddedForms(process *bpmn.Process) (findings []bpmn.Finding) {
	for _, id := range slices.Sorted(maps.Keys(process.Forms)) {
		for _, message := range idleSettings([]byte(process.Forms[id])) {
			findings = append(findings, bpmn.Finding{ElementID: process.ID, Warning: true, Message: fmt.Sprintf("holds the form %q, in which %s", id, message)})
		}
	}
	return findings
}

// idleSettings names a form's settings that have no effect. What cannot be read has none: the console says why it draws no form.
func idleSettings(content []byte) []string {
	var root formComponent
	if text, err := ReadText(content); err != nil || json.Unmarshal(text, &root) != nil {
		return nil
	}
	return root.appendIdleSettings(nil)
}

func (c formComponent) appendIdleSettings(messages []string) []string {
	warn := func(setting, instead string) {
		messages = append(messages, fmt.Sprintf("the field %q sets %s, which has no effect in Belay's console: %s", cmp.Or(c.Key, c.ID), setting, instead))
	}
	if c.Use24h && c.Subtype != "date" {
		warn("use24h", "the browser's language decides between 12 and 24 hours")
	}
	if c.Searchable {
		warn("searchable", "the browser's own select finds an option only by its first letters")
	}
	for _, child := range c.Components {
		messages = child.appendIdleSettings(messages)
	}
	return messages
}
