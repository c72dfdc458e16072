package execution

import (
	"cmp"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// startByMessage starts an instance for each event, and returns the first. Where one that a message with
// the same correlation key has started is still running, it starts none; a buffered message then waits in line.
func (t *Tx) startByMessage(events []persistence.StartEvent, m *persistence.Message, correlationKey string, variables api.Variables) (first api.Key, err error) {
	var isTaken map[string]bool
	if correlationKey != "" && len(events) > 0 {
		processes := make([]string, len(events))
		for i, event := range events {
			processes[i] = event.Process
		}
		isTaken, err = t.Store.LockSlots(correlationKey, processes...)
	}
	for i := 0; i < len(events) && err == nil; i++ {
		slot := persistence.StartSlot{Process: events[i].Process, CorrelationKey: correlationKey}
		if !isTaken[slot.Process] {
			var instance api.Key
			instance, err = t.startInSlot(slot, events[i], m, variables, nil)
			if first = cmp.Or(first, instance); correlationKey != "" {
				isTaken[slot.Process] = true // a process may have two start events for one name
			}
		} else if m.Position != 0 {
			err = t.Store.JoinLine(slot, m.Position)
		}
	}
	return first, err
}

// startInSlot is for a slot that is free. Without a correlation key it stays so. p is as for StartOnce.
func (t *Tx) startInSlot(slot persistence.StartSlot, event persistence.StartEvent, m *persistence.Message, variables api.Variables, p *Prepare) (api.Key, error) {
	definition, err := t.node.catalog.Definition(event.Definition)
	if err != nil {
		return 0, err
	}
	in, err := t.start(interpreter.Start{Definition: definition, Event: event.Element, Variables: variables, StartKey: slot.CorrelationKey, Trace: m.Trace, Chain: t.checked(m.Chain)}, p)
	if err == nil && slot.CorrelationKey != "" {
		err = t.Store.TakeSlot(slot)
	}
	if err != nil {
		return 0, err
	}
	return in.Key(), t.use(m, event.Process)
}

// passOnStartSlot gives the slot of an instance that has ended to the next
// message in line, or frees it. It reports false if that message was of no use any more.
func (t *Tx) passOnStartSlot(f *followUp) (done bool, err error) {
	slot := persistence.StartSlot{Process: f.Process, CorrelationKey: f.CorrelationKey}
	if err := t.awaitLatest(f.Process); err != nil {
		return false, err
	}
	m, err := t.Store.LeaveLine(slot)
	if err != nil {
		return false, err
	}
	if m == nil {
		return true, t.Store.FreeSlot(slot)
	}
	event, err := t.Store.StartEventFor(m, f.Process, t.Now)
	if event == nil {
		return false, err
	}
	variables, err := api.ParseVariables(m.Variables)
	// The limit may have been lowered since the message was accepted, and nobody is there to be refused.
	if err = cmp.Or(err, CheckSize(variables, t.node.Limits.MaxVariableBytes, t.node.Limits.MaxVariables)); err != nil {
		_ = t.node.Store.SetAside(m.Key, "buffered message", err)
		return false, nil
	}
	if err := t.Store.FreeSlot(slot); err != nil {
		return false, err
	}
	defer t.ActAs(t.ActAs(m.Actor))
	m.Chain = t.chainOfBuffered(m, f.Chain)
	_, err = t.startByMessage([]persistence.StartEvent{*event}, m, f.CorrelationKey, variables)
	return true, err
}
