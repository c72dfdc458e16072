package interpreter

import (
	"cmp"
	"slices"
	"strings"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/state"
)

// SetActor names who gives the commands from now on, and returns the name before.
func (i *Interpreter) SetActor(name string) (before string) {
	before, i.x.writer.Actor = i.Actor(), clipped(name)
	return before
}

// Actor is empty while nobody is named.
func (i *Interpreter) Actor() string { return i.x.writer.Actor }

// actor names the person behind an action, also when callers are anonymous.
func (x *run) actor(name string) string { return cmp.Or(name, x.writer.Actor, "operator") }

// do names the actor on what the command itself does. What the process then does is nobody's deed.
func (x *run) do(command Command) *Rejection {
	if x.writer.Actor == "" || !x.isDeed(command) {
		return x.apply(command)
	}
	defer x.writer.Sign(x.writer.Sign(x.writer.Actor))
	rejection := x.apply(command)
	if c, isAdHoc := command.(api.ActivateAdHoc); isAdHoc && rejection == nil {
		x.noteActivation(c)
	}
	return rejection
}

// isDeed is false for the engine's own commands, which may run on a caller's behalf, and for a worker's
// answers. A start is named once, on its instance.
func (x *run) isDeed(command Command) bool {
	switch c := command.(type) {
	case Start, Tick, RaiseFault, ActivateJob, ReleaseJob, api.FailJob, api.ThrowError:
		return false
	case api.CompleteJob:
		job := state.Find[*state.Job](x.state, c.Job)
		return job != nil && job.Type == bpmn.UserTaskJobType
	}
	return true
}

// noteActivation is needed because the elements start only in later steps.
func (x *run) noteActivation(c api.ActivateAdHoc) {
	var ids []string
	for _, activation := range c.Activate {
		ids = append(ids, activation.ElementID)
	}
	if e := x.state.Element(c.Element); e != nil {
		x.note(e, &state.Note{Action: api.ActionActivate, Actor: x.writer.Actor, Reason: clipped(strings.Join(ids, ", "))})
	}
}

// sendersOf is the PayloadBy of variables that have come with the present command.
func (x *run) sendersOf(payload state.Variables) []string {
	if x.writer.Signer() == "" || len(payload) == 0 {
		return nil
	}
	return slices.Repeat([]string{x.writer.Signer()}, len(payload))
}

// signPayload credits some variables of a payload to whoever has just corrected them.
func (x *run) signPayload(e *state.Element, places []int) {
	if len(e.PayloadBy) > 0 || x.writer.Signer() != "" {
		senders := make([]string, len(e.Payload))
		copy(senders, e.PayloadBy)
		for _, at := range places {
			senders[at] = x.writer.Signer()
		}
		e.PayloadBy = senders
	}
}

// finishWorkBy is finishWork with a result that actors have sent.
func (x *run) finishWorkBy(senders []string, e *state.Element, payload state.Variables) {
	x.finishWork(e, payload)
	e.PayloadBy = senders
}

// writePayload names whoever sent each variable, however many commands ago that was.
func (x *run) writePayload(e *state.Element, local bool) *state.Failure {
	if len(e.PayloadBy) != len(e.Payload) {
		return x.write(e, e.Payload, local)
	}
	if failure := x.affordRoom(e, e.Payload, local); failure != nil {
		return failure
	}
	defer x.writer.Sign(x.writer.Signer())
	for i, sender := range e.PayloadBy {
		if x.writer.Sign(sender); local {
			x.setLocals(e, e.Payload[i:i+1])
		} else {
			x.propagate(e, e.Payload[i:i+1])
		}
	}
	return nil
}
