package execution

import (
	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// instanceFault is an engine fault that a command ran into.
type instanceFault struct {
	*interpreter.Fault
	root    api.Key
	command interpreter.Command
}

// faults holds the engine faults that no caller could be told of, until they are incidents.
type faults struct {
	unraised map[api.Key]interpreter.RaiseFault
	// starts holds the faults met while starting an instance, by definition.
	starts map[api.Key]*interpreter.Fault
}

// add notes a fault, and reports whether redoing the transaction can get past it.
func (f *faults) add(n *Node, fault instanceFault) bool {
	if f.unraised == nil {
		f.unraised, f.starts = map[api.Key]interpreter.RaiseFault{}, map[api.Key]*interpreter.Fault{}
	}
	if start, ok := fault.command.(interpreter.Start); ok {
		f.starts[start.Definition.Key] = fault.Fault
		return start.Fault == nil
	}
	earlier, again := f.unraised[fault.root]
	if earlier.IgnorePolicy {
		delete(f.unraised, fault.root)
		_ = n.Store.SetAside(fault.root, "process instance", fault.Fault)
		return true
	}
	f.unraised[fault.root] = interpreter.RaiseFault{Fault: fault.Fault, IgnorePolicy: again}
	return true
}

// raiseFault suspends an instance, with an incident, just before the work that faulted would be tried again.
func (t *Tx) raiseFault(in *persistence.Instance) error {
	raise, ok := t.node.faults.unraised[in.Key()]
	if !ok || t.forCaller || t.raised[in.Key()] {
		return nil
	}
	if t.raised == nil {
		t.raised = map[api.Key]bool{}
	}
	t.raised[in.Key()] = true
	t.AfterCommit(func() { delete(t.node.faults.unraised, in.Key()) })
	_, err := t.Execute(in, raise)
	return refuse.Unless(err)
}

// startFault is the fault that an earlier try to start this definition ran into, if no caller could be told.
func (t *Tx) startFault(definition api.Key) *interpreter.Fault {
	fault := t.node.faults.starts[definition]
	if fault == nil || t.forCaller {
		return nil
	}
	t.AfterCommit(func() { delete(t.node.faults.starts, definition) })
	return fault
}
