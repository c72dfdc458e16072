package execution

import (
	"cmp"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

func (t *Tx) migrate(in *persistence.Instance, c api.Migrate) (result interpreter.Result, err error) {
	if err := t.awaitDefinition(c.Definition); err != nil {
		return result, err
	}
	if !migratesSlot(in, c) {
		return t.execute(in, c)
	}
	err = t.moveSlot(*in.Root().Process, c, func() (err error) { result, err = t.execute(in, c); return err })
	return result, err
}

// migratesSlot reports whether a command migrates an instance that a message has started.
func migratesSlot(in *persistence.Instance, command api.Command) bool {
	c, migrates := command.(api.Migrate)
	return migrates && !in.Ended() && c.Instance == in.Key() && in.Root().Process.StartKey != ""
}

// moveSlot calls migrate for an instance that has held a start slot. In another
// process it holds that one's slot, and the old slot is passed on.
func (t *Tx) moveSlot(held state.Process, c api.Migrate, migrate func() error) error {
	target, err := t.node.catalog.FindProcessByKey(c.Definition)
	if err != nil {
		return err
	}
	if target == nil || target.Process.ID == held.StartedAs {
		return migrate()
	}
	slot := persistence.StartSlot{Process: interpreter.StartedAsAfter(&held, target), CorrelationKey: held.StartKey}
	if slot.Process != "" {
		if isTaken, err := t.Store.LockSlots(slot.CorrelationKey, slot.Process); err != nil || isTaken[slot.Process] {
			return cmp.Or(err, refuse.With(api.InvalidState,
				"a message with the correlation key %q has started this instance, and %q already has a running instance for that key",
				slot.CorrelationKey, slot.Process))
		}
	}
	if err := migrate(); err != nil {
		return err
	}
	t.later(&followUp{Kind: freeStartSlot, Process: held.StartedAs, CorrelationKey: held.StartKey})
	if slot.Process == "" {
		return nil
	}
	return t.Store.TakeSlot(slot)
}
