package execution

import (
	"errors"
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine/internal/counters"
	"github.com/belay-bpmn/belay/engine/internal/peers"
	"github.com/belay-bpmn/belay/engine/internal/waiters"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// Instance locks the root instance that a key belongs to. Its state has ended if there is none.
// persistence.ErrAway asks to be called again when the instance is back.
func (t *Tx) Instance(key api.Key) (*persistence.Instance, error) {
	in, err := t.Store.Instance(key)
	if err == nil {
		err = t.Store.Admit(in)
	}
	if err != nil {
		return nil, err
	} else if in.Linked {
		return in, nil
	}
	if err = interpreter.Link(in.State, t.node.catalog.Hurried()); errors.Is(err, interpreter.ErrNotYet) {
		if err := t.Store.SendAway(in); err != nil {
			return nil, err // its definition is compiled on the way
		}
		err = interpreter.Link(in.State, t.node.catalog)
	}
	if err != nil {
		if errors.Is(err, interpreter.ErrMismatch) {
			err = t.node.Store.SetAside(in.Key(), "process instance", err)
		}
		return nil, err
	}
	in.Linked = true
	return in, nil
}

// loadedTogether shares the cost of the queries among instances, without reading many large ones at once.
const loadedTogether = 16

// visit calls do for each key, after loading its instance together with those of the
// next few. It stops early if do says so.
func (t *Tx) visit(keys []api.Key, do func(api.Key) (goOn bool, err error)) error {
	for some := range slices.Chunk(keys, loadedTogether) {
		if err := t.Store.Prefetch(some); err != nil {
			return err
		}
		if _, err := t.Store.TryLock(some); err != nil {
			return err
		}
		for _, key := range some {
			if goOn, err := do(key); err != nil || !goOn {
				return err
			}
		}
	}
	return nil
}

// Do runs a command on the instance that it names.
func (t *Tx) Do(command api.Command) (interpreter.Result, error) {
	in, err := t.Instance(command.Target())
	if err != nil {
		return interpreter.Result{}, err
	}
	return t.Execute(in, command)
}

// Execute runs a command, and acts on what it did. Every change of an instance passes here.
func (t *Tx) Execute(in *persistence.Instance, command interpreter.Command) (interpreter.Result, error) {
	if c, migrates := command.(api.Migrate); migrates {
		return t.migrate(in, c)
	}
	return t.execute(in, command)
}

func (t *Tx) execute(in *persistence.Instance, command interpreter.Command) (interpreter.Result, error) {
	if err := t.raiseFault(in); err != nil {
		return interpreter.Result{}, err
	}
	t.node.interpreter.Budget = t.budgetFor(in, command)
	putOff := t.node.Store.RowsAtEnd(in)
	result, err := t.node.interpreter.Execute(in.State, command, t.Now)
	if t.work, t.records = t.work+result.Work, t.records+len(result.Records); in.Ended() {
		t.endRows += putOff
	}
	if result.IsHeavy {
		t.node.markHeavy(in.Key())
	}
	return t.absorb(in, command, result, err)
}

// absorb acts on what a command has done to an instance.
func (t *Tx) absorb(in *persistence.Instance, command interpreter.Command, result interpreter.Result, err error) (interpreter.Result, error) {
	if errors.Is(err, interpreter.ErrMismatch) {
		// A stored file that the step needs cannot be read any more.
		err = &interpreter.Fault{Message: err.Error()}
	}
	if err != nil {
		if fault, ok := errors.AsType[*interpreter.Fault](err); ok {
			t.fault = &instanceFault{Fault: fault, root: in.Key(), command: command}
		}
		return result, err
	}
	if result.Stored == nil {
		t.Store.Reweigh(in)
		return result, nil
	}
	t.Store.Append(in, result.Records, result.Stored)
	return result, t.actOn(in, command, result)
}

// actOn follows the appending of a command's records.
func (t *Tx) actOn(in *persistence.Instance, command interpreter.Command, result interpreter.Result) error {
	if at, ok := in.Due(); ok {
		t.node.due.lower(at)
	}
	for _, record := range result.Records {
		t.observe(record, result.Chain)
	}
	if err := t.node.gates.Observe(result.Records); err != nil {
		return err
	}
	if root := in.Root(); root.Process.Trace != "" {
		t.trace(root, command, result)
	}
	t.countChain(result)
	t.thrown += len(result.Signals)
	for _, signal := range result.Signals {
		t.later(&followUp{Kind: broadcastSignal, Name: signal.Name, Variables: signal.Variables, Chain: signal.Chain})
	}
	for _, handler := range result.Handlers {
		t.later(&followUp{Kind: startHandler, Process: handler.ProcessID, Variables: handler.Variables, Chain: result.Chain, Trace: t.traceBelow(in.Root())})
	}
	if in.Ended() {
		t.rootEnded(in.Root(), result.Chain)
	}
	return nil
}

// observe lets the rest of the engine see a record. Its entity is as the whole command left it.
func (t *Tx) observe(record state.Record, chain *state.Chain) {
	t.node.happenings.Note(record)
	if counters.Count(&t.counted, record) {
		t.addEvent(record)
	}
	switch entity := record.Entity.(type) {
	case *state.Job:
		if t.node.Dispatcher.JobChanged(record.Intent, entity) && t.node.Peers.Possible() {
			t.AfterCommit(func() {
				if entity.State == api.JobReady {
					t.node.Peers.Tell(peers.Hint{JobTypes: []string{entity.Type}})
				}
			})
		}
	case *state.Subscription:
		if record.Intent == state.SubscriptionOpened {
			t.lookInBuffer(entity, chain)
		}
	case *state.Incident:
		// A message that found no room is still there.
		if record.Intent == state.IncidentResolved && entity.Type == api.MessageSizeExceeded && entity.Running {
			for _, subscription := range entity.Element.Subscriptions {
				t.lookInBuffer(subscription, chain)
			}
		}
	}
}

func (t *Tx) lookInBuffer(s *state.Subscription, chain *state.Chain) {
	if s.Kind == api.ForMessage && !s.Closed {
		t.later(&followUp{key: s.Key, Kind: takeBufferedMessage, Chain: chain, Subscription: s.Key, topic: persistence.TopicOf(s)})
	}
}

func (t *Tx) rootEnded(root *state.Element, chain *state.Chain) {
	if key := root.Process.StartKey; key != "" {
		t.later(&followUp{Kind: freeStartSlot, Process: root.Process.StartedAs, CorrelationKey: key, Chain: chain})
	}
	t.AfterCommit(func() {
		if !t.node.Waiters.End(root.Key, root) {
			t.node.Peers.Tell(peers.Hint{Ended: true})
		}
	})
}

// AwaitEnd has a waiter told when a root instance ends, or that it has.
func (t *Tx) AwaitEnd(in *persistence.Instance, w *waiters.Waiter) {
	ended, root := in.Ended(), in.Root()
	t.AfterCommit(func() {
		if ended {
			w.Ended <- root
		} else {
			t.node.Waiters.Add(in.Key(), w)
		}
	})
}
