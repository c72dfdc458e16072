package execution

import (
	"cmp"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine/internal/copies"
	"github.com/belay-bpmn/belay/internal/jsonparts"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/room"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// courier is the errand for a bulky command of the inbox. It reads the variables, and gives the
// command to the loop as a caller would. If that comes to nothing, for whatever reason, the
// loop applies the command itself, and so only the loop ever reports a refusal.
type courier struct {
	number  int64
	command InboxCommand
}

func (t *Tx) sendCourier(number int64, c InboxCommand) error {
	// The whole inbox waits for a courier, so that must not wait for an instance.
	if c.Kind == "complete" {
		if _, err := t.Instance(c.Job); refuse.Unless(err) != nil {
			return err
		}
	}
	t.send(&t.node.errands.carrying, &Errand{courier: &courier{number, c}})
	return persistence.ErrAway
}

func (t *Tx) hasCourier() bool { return t.node.errands.carrying.isBusy(t) }

// awaitsCompletion reports whether a completion for an instance waits for a courier. It may have come in time, so timers wait too.
func (t *Tx) awaitsCompletion(in *persistence.Instance) (bool, error) {
	if !t.hasCourier() {
		return false, nil
	}
	if t.completedJobs == nil {
		commands, err := t.Store.ShortInboxCommands()
		if err != nil {
			return false, err
		}
		t.completedJobs = make([]api.Key, len(commands))
		for i, text := range commands {
			var c InboxCommand
			_ = json.Unmarshal(text, &c, jsonparts.Lenient) // damage is reported when the command has its turn
			t.completedJobs[i] = c.Job
		}
	}
	return slices.ContainsFunc(t.completedJobs, func(job api.Key) bool { return state.Find[*state.Job](in.State, job) != nil }), nil
}

func (c *courier) run(caller Caller, limits interpreter.Limits) error {
	variables, err := c.read(caller, limits)
	if err != nil {
		return err
	}
	publication := c.command.publication(variables)
	prepare := &publication.Prepare // which serves a start as well
	completion := &Given{Command: c.command.completion(variables), Load: copies.LoadOf(variables)}
	err = caller.Do(func(t *Tx) error {
		if isThere, err := t.Store.HoldInInbox(c.number); !isThere {
			return err // another node was quicker
		}
		switch c.command.Kind {
		case "complete":
			return c.complete(t, completion)
		case "publish":
			return t.PublishOrSend(publication, func(t *Tx, _ Receipt) error { return t.Store.TakeFromInbox(c.number) })
		}
		if err := t.applyCommand(c.command, variables, prepare); err != nil {
			return err
		}
		return t.Store.DeleteFromInbox([]int64{c.number})
	})
	if clean := prepare.Cleaning(); clean != nil {
		err = cmp.Or(err, caller.Do(clean))
	}
	return err
}

// read first waits for the variables of earlier commands to be indexed, since they take memory until then.
func (c *courier) read(caller Caller, limits interpreter.Limits) (variables api.Variables, err error) {
	var text []byte
	if err := caller.CatchUp(); err != nil {
		return nil, err
	}
	if err := caller.Read(func(r persistence.Reader) (err error) { text, err = r.InboxVariables(c.number); return err }); err != nil {
		return nil, err
	}
	err = room.Decoding(len(text), func() (err error) { variables, err = c.command.checkedVariables(text, limits); return err })
	return variables, err
}

func (c *courier) complete(t *Tx, completion *Given) error {
	in, err := t.Instance(c.command.Job)
	if err != nil {
		return err
	}
	return t.ExecuteOrSend(in, completion, func(t *Tx, _ interpreter.Result) error { return t.Store.TakeFromInbox(c.number) })
}
