package execution

import (
	"errors"
	"fmt"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine/internal/catalog"
	"github.com/belay-bpmn/belay/internal/panics"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// Errand is work on one instance or definition that is done beside the loop. Between Run and
// Tx.Return it belongs to one goroutine, which reaches the loop only as a caller.
type Errand struct {
	config *Config
	// An instance is absent, or a cold definition is to be compiled, or a command of the inbox to be given.
	absence *persistence.Absence
	cold    *catalog.Cold
	courier *courier
	// command is run at the time now. Without one the instance is to be loaded, unless it wantsSnapshot.
	command       interpreter.Command
	now           int64
	wantsSnapshot bool

	result interpreter.Result
	// apart has the snapshot, or the result's records if they are large.
	apart persistence.Apart
	// blocks lists the further keys that the command has taken.
	blocks []api.Key
	// entered lists the definitions that must not have been deleted since catalogVersion.
	entered        []api.Key
	catalogVersion int64
	// fault is what the command ran into, which the loop makes an incident.
	fault error

	// These are for a bulky or sweeping command, which somebody has given and may be refused.
	isBulky  bool
	actor    string
	conclude conclusion
	underway *Underway
	refusal  error
	// held is the root as it was, if the command moves its start slot.
	held *state.Process
}

// Name tells an errand from the others that may be under way.
func (e *Errand) Name() string {
	switch {
	case e.courier != nil:
		return "courier"
	case e.isBulky:
		return fmt.Sprint("bulky ", e.absence.Root)
	case e.command == nil && !e.wantsSnapshot:
		return "load"
	}
	return "step"
}

// Caller is how an errand reaches the loop and the store.
type Caller struct {
	Do      func(func(*Tx) error) error
	Read    func(func(persistence.Reader) error) error
	CatchUp func() error
}

// Run does the errand. It may be slow, but ends by itself, within the limits of
// expressions. After an error the errand has come to nothing, and must still be returned.
func (e *Errand) Run(caller Caller) error {
	switch {
	case e.cold != nil:
		return panics.Catch(func() error { return caller.Read(e.cold.Warm) })
	case e.courier != nil:
		return refuse.Unless(panics.Catch(func() error { return e.courier.run(caller, e.config.Limits) }))
	case e.refusal != nil:
		return nil
	}
	err := panics.Catch(func() error {
		switch distant := (&distantCatalog{caller: caller, compiled: e.config.Compiled}); {
		case e.wantsSnapshot:
			return e.storeApart(caller, e.absence.Instance.Snapshot())
		case e.command == nil:
			return e.load(caller, distant)
		default:
			return e.step(caller, distant)
		}
	})
	if err != nil && (e.conclude != nil || e.isBulky) && e.keepRefusal(err) {
		e.absence.Spoil()
		return nil
	}
	if _, isFault := errors.AsType[*interpreter.Fault](err); isFault || errors.Is(err, interpreter.ErrMismatch) {
		e.fault = err
		return nil
	}
	if err != nil {
		e.absence.Spoil() // the loop or the store was away, which says nothing about the instance
		return fmt.Errorf("process instance %d: %w", e.absence.Root, err)
	}
	return nil
}

func (e *Errand) isStart() bool {
	_, is := e.command.(interpreter.Start)
	return is
}

// manyChanges are sorted in about a millisecond.
const manyChanges = 10_000

func (e *Errand) step(caller Caller, distant interpreter.Catalog) (err error) {
	in, config := e.absence.Instance, e.config
	stepper := interpreter.New(interpreter.Env{
		Catalog: distant, Gates: distantGates{caller}, Limits: config.Limits, DefaultHandler: config.DefaultHandler,
		NextBlock: func(root, after api.Key) (api.Key, error) { return e.nextBlock(caller, root, after) },
	})
	// Decoding large variables must be worth while, since they may have to be decoded for each errand.
	stepper.Budget.Command = errandWork + int64(in.VariableBytes())
	if e.isBulky {
		// Heavy steps are for the lane, which bounds their memory and counts crashes.
		stepper.Budget = interpreter.Budget{Command: roundWork, Phase: roundWork}
	}
	stepper.SetActor(e.actor)
	if e.result, err = stepper.Execute(in.State, e.command, e.now); err != nil {
		return err
	}
	if e.entered = enteredBy(e.result.Records); in.Changes() > manyChanges {
		in.SortChanges()
	}
	if len(e.result.Stored) > config.Store.ApartBytes() {
		return e.storeApart(caller, e.result.Stored)
	}
	return nil
}

// nextBlock only reserves the keys of a start, which may never be committed.
func (e *Errand) nextBlock(caller Caller, root, after api.Key) (api.Key, error) {
	var block api.Key
	err := caller.Do(func(t *Tx) (err error) {
		if e.isStart() {
			block, err = t.Store.ReserveBlock(after)
		} else {
			block, err = t.Store.NextBlock(root, after)
		}
		return err
	})
	if err != nil {
		return 0, err
	}
	e.blocks = append(e.blocks, block)
	return block, nil
}

func (e *Errand) load(caller Caller, distant interpreter.Catalog) error {
	err := caller.Read(func(r persistence.Reader) error { return r.Load(e.absence) })
	if in := e.absence.Instance; err == nil && in != nil {
		in.Linked = panics.Catch(func() error { return interpreter.Link(in.State, distant) }) == nil // if not, the loop finds out why
	}
	return err
}

// distantCatalog is the loop's catalog as an errand sees it. Each question takes a round, so it remembers the answers.
type distantCatalog struct {
	caller   Caller
	compiled *catalog.Compiled
	answers  map[question]any
}

// DistantCatalog is for one goroutine beside the loop, which it reaches through do.
func DistantCatalog(compiled *catalog.Compiled, do func(func(*Tx) error) error) interpreter.Catalog {
	return &distantCatalog{caller: Caller{Do: do}, compiled: compiled}
}

type question struct {
	kind, id string
	binding  bpmn.Binding
	key      api.Key
}

// questionFrom asks what an id is bound to in a definition, which a binding to the latest version does not need.
func questionFrom(kind, id string, binding bpmn.Binding, from *interpreter.Definition) question {
	q := question{kind: kind, id: id, binding: binding}
	if from != nil {
		q.key = from.Key
	}
	return q
}

func askOnce[T any](c *distantCatalog, q question, ask func(*catalog.Catalog) (T, error)) (answer T, err error) {
	if known, ok := c.answers[q]; ok {
		answer, _ = known.(T)
		return answer, nil
	}
	var found T
	var mismatch error
	err = c.caller.Do(func(t *Tx) (err error) {
		if found, err = ask(t.Catalog().Hurried()); errors.Is(err, interpreter.ErrMismatch) {
			mismatch, err = err, nil
		}
		return err
	})
	if err != nil {
		return answer, err
	} else if mismatch != nil {
		return answer, mismatch
	}
	if c.answers == nil {
		c.answers = map[question]any{}
	}
	c.answers[q] = found
	return found, nil
}

func (c *distantCatalog) Definition(key api.Key) (*interpreter.Definition, error) {
	if definition := c.compiled.Cached(key); definition != nil {
		return definition, nil
	}
	return askOnce(c, question{kind: "definition", key: key}, func(c *catalog.Catalog) (*interpreter.Definition, error) { return c.Definition(key) })
}

func (c *distantCatalog) FindProcessByKey(key api.Key) (*interpreter.Definition, error) {
	return askOnce(c, question{kind: "key", key: key}, func(c *catalog.Catalog) (*interpreter.Definition, error) { return c.FindProcessByKey(key) })
}

func (c *distantCatalog) FindProcess(id string, binding bpmn.Binding, from *interpreter.Definition) (*interpreter.Definition, error) {
	return askOnce(c, questionFrom("process", id, binding, from), func(c *catalog.Catalog) (*interpreter.Definition, error) { return c.FindProcess(id, binding, from) })
}

func (c *distantCatalog) FindDecision(id string, binding bpmn.Binding, from *interpreter.Definition) (interpreter.Decision, error) {
	return askOnce(c, questionFrom("decision", id, binding, from), func(c *catalog.Catalog) (interpreter.Decision, error) { return c.FindDecision(id, binding, from) })
}

func (c *distantCatalog) FindForm(id string, binding bpmn.Binding, from *interpreter.Definition) (api.Key, error) {
	return askOnce(c, questionFrom("form", id, binding, from), func(c *catalog.Catalog) (api.Key, error) { return c.FindForm(id, binding, from) })
}

func (c *distantCatalog) FindResource(id string, binding bpmn.Binding, from *interpreter.Definition) (api.Key, error) {
	return askOnce(c, questionFrom("resource", id, binding, from), func(c *catalog.Catalog) (api.Key, error) { return c.FindResource(id, binding, from) })
}
