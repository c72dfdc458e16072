package engine

import (
	"errors"
	"slices"

	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// transaction is one attempt of the loop at a round: all that is committed together.
type transaction struct {
	*loop
	tx *persistence.Tx
	// now is the engine's time, in Unix milliseconds.
	now int64
	// followUps holds work that commands have caused and that is not done or stored yet.
	followUps []*followUp
	// afterCommit holds what may leave the engine only once the commit is durable.
	afterCommit []func()
	// counted and events hold what the transaction reports once it is committed.
	counted Stats
	events  []Entry

	// request is the one that is running, and fault what an instance ran into.
	request  *request
	fault    *instanceFault
	raised   map[Key]bool
	deployed bool
	caughtUp bool
}

// undone forgets what only this transaction had made true.
func (t *transaction) undone(err error) error {
	if t.deployed {
		t.definitions.clear()
	}
	return err
}

// catchUp has the transaction write all that the store has put off, for a search.
func (t *transaction) catchUp() error {
	if t.caughtUp {
		return nil // a search need not see the commands that share its commit
	}
	t.caughtUp = true
	return t.tx.CatchUp()
}

// finish does what is left just before the commit.
func (t *transaction) finish() error {
	if err := t.followUp(); err != nil {
		return err
	}
	return t.report()
}

// instance locks the root instance that a key belongs to. Its state has ended if there is none.
func (t *transaction) instance(key Key) (*persistence.Instance, error) {
	in, err := t.tx.Instance(key)
	if err != nil || in.Linked {
		return in, err
	}
	if err := interpreter.Link(in.State, &t.catalog); err != nil {
		if errors.Is(err, interpreter.ErrMismatch) {
			err = t.store.SetAside(in.Key(), err)
		}
		return nil, err
	}
	in.Linked = true
	return in, nil
}

// loadedTogether shares the cost of the queries among instances, without reading many large ones at once.
const loadedTogether = 16

// visit calls do for each key, after loading its instance together with those of the next few.
func (t *transaction) visit(keys []Key, do func(Key) error) error {
	for some := range slices.Chunk(keys, loadedTogether) {
		if _, err := t.tx.TryLock(some); err != nil {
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
func (t *transaction) do(command interpreter.Addressed) (interpreter.Result, error) {
	in, err := t.instance(interpreter.Address(command))
	if err != nil {
		return interpreter.Result{}, err
	}
	return t.execute(in, command)
}

// execute runs a command, and acts on what it did. Every change of an instance passes here.
func (t *transaction) execute(in *persistence.Instance, command interpreter.Command) (interpreter.Result, error) {
	if err := t.raiseFault(in); err != nil {
		return interpreter.Result{}, err
	}
	result, err := t.interpreter.Execute(in.State, command, t.now)
	if err != nil {
		if fault, ok := errors.AsType[*interpreter.Fault](err); ok {
			t.fault = &instanceFault{Fault: fault, root: in.Key(), command: command}
		}
		return result, err
	}
	if result.Stored == nil {
		return result, nil
	}
	t.tx.Append(in, result.Records, result.Stored)
	if at, ok := in.Due(); ok {
		t.due.lower(at)
	}
	for _, record := range result.Records {
		t.observe(record)
	}
	for _, signal := range result.Signals {
		t.later(&followUp{Kind: broadcastSignal, Name: signal.Name, Variables: signal.Variables})
	}
	for _, handler := range result.Handlers {
		t.later(&followUp{Kind: startHandler, Process: handler.ProcessID, Variables: handler.Variables})
	}
	if in.Ended() {
		t.rootEnded(in.Root())
	}
	return result, nil
}

// observe lets the rest of the engine see a record. Its entity is as the whole command left it.
func (t *transaction) observe(record state.Record) {
	t.takeStock(record)
	switch entity := record.Entity.(type) {
	case *state.Job:
		t.jobChanged(record.Intent, entity)
	case *state.Subscription:
		if record.Intent == state.SubscriptionOpened && entity.Kind == state.ForMessage && !entity.Closed {
			t.later(&followUp{Kind: takeBufferedMessage, Subscription: entity.Key})
		}
	}
}

func (t *transaction) rootEnded(root *state.Element) {
	if key := root.Process.StartKey; key != "" {
		t.later(&followUp{Kind: freeStartSlot, Process: root.Process.StartedAs, CorrelationKey: key})
	}
	t.announceEnd(root)
}
