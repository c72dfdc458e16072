// Package enginetest builds small diagrams and runs engines for the engine's own tests.
package enginetest

import (
	"fmt"
	"strings"

	"github.com/belay-bpmn/belay/engine"
)

// Step is an element of a diagram. Beside holds XML that goes next to it, and
// Root XML that goes next to the process.
type Step struct{ ID, XML, Beside, Root string }

// Process is a diagram whose steps follow each other, between a start and an
// end event. The first step is the start event itself if its id is "start".
func Process(id string, steps ...Step) engine.Resource {
	if len(steps) == 0 || steps[0].ID != "start" {
		steps = append([]Step{{ID: "start", XML: `<startEvent id="start"/>`}}, steps...)
	}
	steps = append(steps, Step{ID: "end", XML: `<endEvent id="end"/>`})
	var body, root strings.Builder
	for i, step := range steps {
		body.WriteString(step.XML + step.Beside)
		root.WriteString(step.Root)
		if i > 0 {
			body.WriteString(Flow(steps[i-1].ID, step.ID))
		}
	}
	return engine.Resource{Name: id + ".bpmn", Content: fmt.Appendf(nil,
		`<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:zeebe="http://camunda.org/schema/zeebe/1.0" id="definitions" targetNamespace="urn:test">`+
			`%s<process id=%q isExecutable="true">%s</process></definitions>`, &root, id, &body)}
}

// Flow is a sequence flow.
func Flow(from, to string) string {
	return fmt.Sprintf(`<sequenceFlow id="%s-%s" sourceRef=%q targetRef=%q/>`, from, to, from, to)
}

// Task is a service task whose job type is its id. more is XML for its extension elements.
func Task(id string, more ...string) Step {
	return Step{ID: id, XML: fmt.Sprintf(`<serviceTask id=%q><extensionElements><zeebe:taskDefinition type=%q/>%s</extensionElements></serviceTask>`,
		id, id, strings.Join(more, ""))}
}

// EachTask is a parallel multi-instance Task over the variable items. It gives
// each iteration an item, and collects their result in results.
func EachTask(id string) Step {
	step := Task(id)
	step.XML = strings.Replace(step.XML, "</serviceTask>", `<multiInstanceLoopCharacteristics><extensionElements>`+
		`<zeebe:loopCharacteristics inputCollection="=items" inputElement="item" outputCollection="results" outputElement="=result"/>`+
		`</extensionElements></multiInstanceLoopCharacteristics></serviceTask>`, 1)
	return step
}

func event(tag, id, definition, root string) Step {
	return Step{ID: id, XML: fmt.Sprintf(`<%s id=%q>%s</%s>`, tag, id, definition, tag), Root: root}
}

// Message waits for a message, by the correlation key in the variable key. With the id "start" it is a start event.
func Message(id, name string) Step {
	return event(catchTag(id), id, fmt.Sprintf(`<messageEventDefinition messageRef="%s-message"/>`, id),
		fmt.Sprintf(`<message id="%s-message" name=%q><extensionElements><zeebe:subscription correlationKey="=key"/></extensionElements></message>`, id, name))
}

// Signal waits for a signal. With the id "start" it is a start event.
func Signal(id, name string) Step {
	return event(catchTag(id), id, fmt.Sprintf(`<signalEventDefinition signalRef="%s-signal"/>`, id), fmt.Sprintf(`<signal id="%s-signal" name=%q/>`, id, name))
}

// Timer waits for a duration or, with the id "start", starts the process by a cycle.
func Timer(id, value string) Step {
	kind := "timeDuration"
	if id == "start" {
		kind = "timeCycle"
	}
	return event(catchTag(id), id, fmt.Sprintf(`<timerEventDefinition><%s>%s</%s></timerEventDefinition>`, kind, value, kind), "")
}

func catchTag(id string) string {
	if id == "start" {
		return "startEvent"
	}
	return "intermediateCatchEvent"
}
