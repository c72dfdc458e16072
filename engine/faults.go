package engine

import (
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// instanceFault is an engine fault that a command ran into.
type instanceFault struct {
	*interpreter.Fault
	root    Key
	command interpreter.Command
}

// faults holds the engine faults that no caller could be told of, until they are incidents.
type faults struct {
	unraised map[Key]interpreter.RaiseFault
	// starts holds the faults met while starting an instance, by definition.
	starts map[Key]*interpreter.Fault
}

// add notes a fault, and reports whether redoing the transaction can get past it.
func (f *faults) add(l *loop, fault instanceFault) bool {
	if f.unraised == nil {
		f.unraised, f.starts = map[Key]interpreter.RaiseFault{}, map[Key]*interpreter.Fault{}
	}
	if start, ok := fault.command.(interpreter.Start); ok {
		f.starts[start.Definition.Key] = fault.Fault
		return start.Fault == nil
	}
	earlier, again := f.unraised[fault.root]
	if earlier.IgnorePolicy {
		delete(f.unraised, fault.root)
		l.log.Error("an instance is set aside until the next start", "error", l.store.SetAside(fault.root, fault.Fault))
		return true
	}
	f.unraised[fault.root] = interpreter.RaiseFault{Fault: fault.Fault, IgnorePolicy: again}
	return true
}

// raiseFault suspends an instance, with an incident, just before the work that faulted would be tried again.
func (t *transaction) raiseFault(in *persistence.Instance) error {
	raise, ok := t.faults.unraised[in.Key()]
	if !ok || t.request != nil || t.raised[in.Key()] {
		return nil
	}
	if t.raised == nil {
		t.raised = map[Key]bool{}
	}
	t.raised[in.Key()] = true
	t.afterCommit = append(t.afterCommit, func() { delete(t.faults.unraised, in.Key()) })
	_, err := t.execute(in, raise)
	return unlessRefused(err)
}

// startFault is the fault that an earlier try to start this definition ran into, if no caller could be told.
func (t *transaction) startFault(definition Key) *interpreter.Fault {
	fault := t.faults.starts[definition]
	if fault == nil || t.request != nil {
		return nil
	}
	t.afterCommit = append(t.afterCommit, func() { delete(t.faults.starts, definition) })
	return fault
}
