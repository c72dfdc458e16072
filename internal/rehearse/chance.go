package rehearse

import (
	"bytes"
	"fmt"
	"reflect"
	"regexp"

	"github.com/belay-bpmn/belay/api"
)

// chance stands in for uuid() and random number() in a replay.
type chance struct {
	past *past
	// uuids lists those that the recorded instance made, once one has been asked for.
	uuids []string
	asked int
	// guessed says that the replay needed a random number, of which the history has none.
	guessed bool
}

func (c *chance) Number() float64 {
	c.guessed = true
	return 0
}

func (c *chance) UUID() string {
	if c.asked++; c.asked == 1 {
		c.uuids = c.past.madeUUIDs()
	}
	if c.asked <= len(c.uuids) {
		return c.uuids[c.asked-1]
	}
	return fmt.Sprintf("00000000-0000-7000-8000-%012x", c.asked)
}

var uuidVersion7 = regexp.MustCompile(`[\da-f]{8}-[\da-f]{4}-7[\da-f]{3}-[\da-f]{4}-[\da-f]{12}`)

// madeUUIDs lists those that first occur in the records of a command that did not bring them.
func (p *past) madeUUIDs() (made []string) {
	seen := map[string]bool{}
	for _, in := range p.inputs {
		brought := variablesOf(in.command).JSON()
		for _, uuid := range uuidVersion7.FindAll(in.stored, -1) {
			if !seen[string(uuid)] && !bytes.Contains(brought, uuid) {
				made = append(made, string(uuid))
			}
			seen[string(uuid)] = true
		}
	}
	return made
}

// variablesOf gives what a command brings. Every command that brings any calls the field so.
func variablesOf(command api.Command) api.Variables {
	if field := reflect.ValueOf(command).FieldByName("Variables"); field.IsValid() {
		return field.Interface().(api.Variables)
	}
	return nil
}
