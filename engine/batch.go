package engine

import (
	"errors"
	"slices"

	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/interpreter/state"
	"github.com/belay-bpmn/belay/persistence"
)

// batch is one transaction of the loop.
type batch struct {
	*loop
	tx *persistence.Tx
	// now is the engine's time, in Unix milliseconds.
	now int64
	// followUps holds work that commands have caused and that is not done or stored yet.
	followUps []*followUp
	// afterCommit holds what may leave the engine only once the commit is durable.
	afterCommit []func()
	// counted and events hold what the batch reports once it is committed.
	counted Stats
	events  []Entry

	// request is the one that is running, and fault what an instance ran into.
	request  *request
	fault    *instanceFault
	raised   map[Key]bool
	deployed bool
	caughtUp bool
}

// undone forgets what only this batch had made true.
func (b *batch) undone(err error) error {
	if b.deployed {
		b.definitions.clear()
	}
	return err
}

// catchUp has the batch write all that the store has put off, for a search.
func (b *batch) catchUp() error {
	if b.caughtUp {
		return nil // a search need not see the commands that share its commit
	}
	b.caughtUp = true
	return b.tx.CatchUp()
}

// finish does what is left just before the commit.
func (b *batch) finish() error {
	if err := b.followUp(); err != nil {
		return err
	}
	return b.report()
}

// instance locks the root instance that a key belongs to. Its state has ended if there is none.
func (b *batch) instance(key Key) (*persistence.Instance, error) {
	in, err := b.tx.Instance(key)
	if err != nil || in.Linked {
		return in, err
	}
	if err := interpreter.Link(in.State, &b.catalog); err != nil {
		if errors.Is(err, interpreter.ErrMismatch) {
			err = b.store.SetAside(in.Key(), err)
		}
		return nil, err
	}
	in.Linked = true
	return in, nil
}

// loadedTogether shares the cost of the queries among instances, without reading many large ones at once.
const loadedTogether = 16

// visit calls do for each key, after loading its instance together with those of the next few.
func (b *batch) visit(keys []Key, do func(Key) error) error {
	for some := range slices.Chunk(keys, loadedTogether) {
		if _, err := b.tx.TryLock(some); err != nil {
			return err
		}
		for _, key := range some {
			if err := do(key); err != nil {
				return err
			}
		}
	}
	return nil
}

// do runs a command on the instance that it names.
func (b *batch) do(command interpreter.Addressed) (interpreter.Result, error) {
	in, err := b.instance(interpreter.Address(command))
	if err != nil {
		return interpreter.Result{}, err
	}
	return b.execute(in, command)
}

// execute runs a command, and acts on what it did. Every change of an instance passes here.
func (b *batch) execute(in *persistence.Instance, command interpreter.Command) (interpreter.Result, error) {
	if err := b.raiseFault(in); err != nil {
		return interpreter.Result{}, err
	}
	result, err := b.interpreter.Execute(in.State, command, b.now)
	if err != nil {
		if fault, ok := errors.AsType[*interpreter.Fault](err); ok {
			b.fault = &instanceFault{Fault: fault, root: in.Key(), command: command}
		}
		return result, err
	}
	if result.Stored == nil {
		return result, nil
	}
	b.tx.Append(in, result.Records, result.Stored)
	if at, ok := in.Due(); ok {
		b.due.lower(at)
	}
	for _, record := range result.Records {
		b.observe(record)
	}
	for _, signal := range result.Signals {
		b.later(&followUp{Kind: broadcastSignal, Name: signal.Name, Variables: signal.Variables})
	}
	for _, handler := range result.Handlers {
		b.later(&followUp{Kind: startHandler, Process: handler.ProcessID, Variables: handler.Variables})
	}
	if in.Ended() {
		b.rootEnded(in.Root())
	}
	return result, nil
}

// observe lets the rest of the engine see a record. Its entity is as the whole command left it.
func (b *batch) observe(record state.Record) {
	b.takeStock(record)
	switch entity := record.Entity.(type) {
	case *state.Job:
		b.jobChanged(record.Intent, entity)
	case *state.Subscription:
		if record.Intent == state.SubscriptionOpened && entity.Kind == state.ForMessage && !entity.Closed {
			b.later(&followUp{Kind: takeBufferedMessage, Subscription: entity.Key})
		}
	}
}

func (b *batch) rootEnded(root *state.Element) {
	if key := root.Process.StartKey; key != "" {
		b.later(&followUp{Kind: freeStartSlot, Process: root.Process.StartedAs, CorrelationKey: key})
	}
	b.announceEnd(root)
}
