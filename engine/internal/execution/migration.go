package execution

import (
	"cmp"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// migrateWithSlot migrates an instance that a message has started. In another
// process it holds that one's start slot, and the old slot is passed on.
func (t *Tx) migrateWithSlot(in *persistence.Instance, c api.Migrate) (interpreter.Result, error) {
	target, err := t.node.catalog.FindProcessByKey(c.Definition)
	if err != nil {
		return interpreter.Result{}, err
	}
	held := *in.Root().Process
	if target == nil || target.Process.ID == held.StartedAs {
		return t.execute(in, c)
	}
	slot := persistence.StartSlot{Process: interpreter.StartedAsAfter(&held, target), CorrelationKey: held.StartKey}
	if slot.Process != "" {
		if taken, err := t.Store.TakeSlot(slot); err != nil || !taken {
			return interpreter.Result{}, cmp.Or(err, refuse.With(api.InvalidState,
				"a message with the correlation key %q has started this instance, and %q already has a running instance for that key",
				slot.CorrelationKey, slot.Process))
		}
	}
	result, err := t.execute(in, c)
	switch {
	case err == nil:
		t.later(&followUp{Kind: freeStartSlot, Process: held.StartedAs, CorrelationKey: held.StartKey})
	case refuse.Is(err) && slot.Process != "":
		err = cmp.Or(t.Store.FreeSlot(slot), err)
	}
	return result, err
}
