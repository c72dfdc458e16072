package engine

import (
	"github.com/belay-bpmn/belay/interpreter"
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

// add notes a fault, and reports whether redoing the batch can get past it.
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

// raiseFaults comes first in a batch, so that the instances are suspended
// before the work that faulted is tried again.
func (b *batch) raiseFaults() error {
	for root, raise := range b.faults.unraised {
		in, err := b.instance(root)
		if err == nil {
			_, err = b.execute(in, raise)
		}
		if unlessRefused(err) != nil {
			return err
		}
	}
	if len(b.faults.unraised)+len(b.faults.starts) > 0 {
		b.afterCommit = append(b.afterCommit, func() { b.faults = faults{} })
	}
	return nil
}
