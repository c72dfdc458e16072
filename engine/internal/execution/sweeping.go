package execution

import (
	"cmp"
	"errors"
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// A migration, a modification, the end of a suspension or of many tokens, or a variable that conditions read may sweep
// over all of an instance, and cannot leave a part for later. For a large instance it is an errand. So is a command
// that may have to decode large variables at once.

// manyEntities are migrated in about 10 ms.
const manyEntities = 10_000

func (t *Tx) isSweeping(in *persistence.Instance, command api.Command) bool {
	if !in.Ended() && interpreter.DecodingWork(in.State, command) > roundWork {
		return true
	}
	switch many := cmp.Or(t.node.Sizes.AwayEntities, manyEntities); c := command.(type) {
	case api.Migrate:
		return in.Size()*t.migrationWeight(in, c) > many
	case api.Modify:
		instructions := len(c.Activate) + len(c.Terminate) + len(c.Move)
		return !in.Ended() && (in.Size()+instructions)*max(instructions, 1) > many
	case api.InterveneInstance, api.Cancel, api.RetryIncident, api.ResolveIncident, api.Intervene:
		return in.Size() > many && (in.Suspended() || !in.Root().Going())
	case api.ActivateAdHoc:
		return in.Size() > many && c.CancelRemaining
	case api.CompleteJob:
		return in.Size() > many && c.CancelRemaining
	case api.SetVariables:
		return slices.ContainsFunc(c.Variables, func(v api.Pair) bool { return in.ReaderCount(v.Name) > t.mostWrites() })
	}
	return false
}

// migrationWeight goes by the definitions that are in memory. A migration waits for its target to be there, and is then weighed again.
func (t *Tx) migrationWeight(in *persistence.Instance, c api.Migrate) int {
	weight, keys := 1, []api.Key{c.Definition}
	if instance := in.Element(c.Instance); instance != nil {
		keys = append(keys, instance.Definition)
	}
	for _, key := range keys {
		if definition := t.node.Compiled.Cached(key); definition != nil {
			weight = max(weight, definition.MigrationWeight)
		}
	}
	return weight
}

// sendSweeping sends a command on its errand, or gives persistence.ErrAway while another step is under way.
func (t *Tx) sendSweeping(in *persistence.Instance, command api.Command, conclude conclusion) (*Errand, error) {
	e := &t.node.errands
	if e.stepping.isBusy(t) {
		return nil, persistence.ErrAway
	}
	absence, crashes, err := t.Store.TakeForTry(in)
	if err != nil {
		return nil, err
	}
	errand := &Errand{absence: absence, command: command, actor: t.Actor(), conclude: conclude}
	if migratesSlot(in, command) {
		held := *in.Root().Process
		errand.held = &held
	}
	if crashes >= mostCrashes {
		errand.refusal = refuse.With(api.Internal, "Belay ended %d times while it worked on process instance %d, perhaps for want of memory, so the command was not applied", crashes, in.Key())
	}
	t.send(&e.stepping, errand)
	return errand, nil
}

// sendBatchItem is sendSweeping for the item whose turn it is. It gives persistence.ErrAway, so that the batch waits.
func (t *Tx) sendBatchItem(batch, target api.Key, in *persistence.Instance, command api.Command) (err error) {
	var errand *Errand
	errand, err = t.sendSweeping(in, command, func(t *Tx, apply func() error) error {
		row, isNext, err := t.batchAt(batch, target)
		if !isNext {
			return err // it has been stopped, or another node was quicker
		}
		outcome, err := outcomeOf(true, cmp.Or(apply(), failureIn(errand.result)))
		if err == nil {
			return t.finishItems(row, []persistence.Outcome{outcome})
		}
		if errors.Is(err, persistence.ErrAway) {
			return nil
		}
		return err
	})
	return cmp.Or(err, persistence.ErrAway)
}
