package interpreter

import (
	"errors"
	"fmt"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/state"
)

// mostCommands is far more than any of the diagrams needs to end.
const mostCommands = 3000

// calm makes room, ends the diagrams' loops and mends their expressions.
var calm = variables(`{"big":0,"bigger":0,"ok":true,"again":false,"key":"k"}`)

// finish plays workers, people and the clock until the instance has ended. It
// never cancels the instance, and fails an element only if retrying does not help.
func (d *driver) finish() {
	retried := map[state.Key]bool{}
	for n := 0; !d.live.Ended(); n++ {
		if n == mostCommands {
			d.require(errors.New("the instance does not end"))
		}
		command := d.calmDown()
		if command == nil {
			command = d.answerIncident(retried)
		}
		if command == nil {
			command = d.progress()
		}
		if command == nil {
			d.require(fmt.Errorf("the instance is stuck without an incident:\n%s", describeTree(d.live)))
		}
		if !d.do(command) {
			d.require(fmt.Errorf("%T, the only way on, was rejected", command))
		}
	}
}

// stopping reports whether the element, or a scope around it, has been told to end.
func stopping(e *state.Element) bool {
	for scope := e.Scope; scope != nil; scope = scope.Scope {
		if scope.Phase > state.Waiting {
			return true
		}
	}
	return !e.Going()
}

func (d *driver) calmDown() Command {
	elements := d.elements()
	for _, pair := range calm {
		for _, e := range elements {
			if v := e.Local(pair.Name); v != nil && !v.Equals(pair.JSON) && e.Entered {
				return api.SetVariables{Element: e.Key, Variables: state.Variables{pair}, Local: true}
			}
		}
	}
	return nil
}

func (d *driver) answerIncident(retried map[state.Key]bool) Command {
	if d.live.NextTurn() != nil && !d.live.Suspended() {
		return Tick{}
	}
	for _, e := range d.elements() {
		switch {
		case e.Incident == nil:
		case stopping(e) || !retried[e.Key] && !e.Stuck:
			retried[e.Key] = true
			return api.RetryIncident{Incident: e.Incident.Key}
		default:
			return api.Intervene{Element: e.Key, Action: bpmn.ActionFail}
		}
	}
	if d.live.Suspended() {
		return api.InterveneInstance{Instance: d.live.Key(), Action: api.ActionResume}
	}
	return nil
}

// progress gives some element what it waits for. Boundary events and event
// subprocesses do not count, since nothing may depend on them to end.
func (d *driver) progress() Command {
	var commands []Command
	var due int64
	for _, e := range d.elements() {
		switch job := e.Job; {
		case job != nil && job.State == api.JobBackingOff:
			due = job.Due
		case job != nil && job.State != api.JobBlocked:
			commands = append(commands, api.CompleteJob{Job: job.Key})
		case e.Task != nil && e.Task.State == api.TaskIsCreated:
			commands = append(commands, api.CompleteTask{Task: e.Task.Key})
		case awaitsActivation(e):
			commands = append(commands, api.ActivateAdHoc{Element: e.Key, Activate: []api.AdHocActivation{{ElementID: e.Node.Children[0].ID}}})
		}
		switch b := ownSubscription(e); {
		case b == nil:
		case b.Kind == api.ForTimer:
			due = b.Due
		case b.Kind == api.ForCondition:
			commands = append(commands, api.SetVariables{Element: e.Key, Variables: variables(`{"c":true}`), Local: true})
		default:
			commands = append(commands, Trigger{Subscription: b.Key})
		}
	}
	if len(commands) > 0 {
		return pick(d, commands...)
	}
	if due == 0 {
		return nil
	}
	d.now = max(d.now, due)
	return Tick{}
}

func awaitsActivation(e *state.Element) bool {
	return e.Node.AdHoc != nil && e.Node.Job == nil && ownsSettings(e) && e.Phase == state.Waiting && e.ChildCount() == 0
}

// ownSubscription is one that ends the element's wait, or nil.
func ownSubscription(e *state.Element) *state.Subscription {
	for _, b := range e.Subscriptions {
		if !b.Kind.IsLimit() && e.Phase == state.Waiting && eventOf(b).Kind != bpmn.BoundaryEvent && eventOf(b).Kind != bpmn.StartEvent {
			return b
		}
	}
	return nil
}
