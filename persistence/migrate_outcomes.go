package persistence

import (
	"slices"

	"github.com/belay-bpmn/belay/internal/search"
	"github.com/belay-bpmn/belay/internal/state"
)

// endedElements are those of one entry of the journal, oldest first.
//
// A server of format 1 that was killed leaves instances there that have ended. Their records
// have no outcome, and outcomes.sql, which gives the others theirs, has not seen them.
type endedElements []*state.Element

func (list *endedElements) note(record state.Record) {
	if e, ok := record.Entity.(*state.Element); ok && e.Entered && e.Ended() {
		*list = append(*list, e)
	}
}

// giveOutcomes finds none for an instance of a later format that has ended without one.
func (list endedElements) giveOutcomes(tables search.Tables) error {
	for _, e := range slices.Backward(list) {
		instance := e.Instance
		if e == instance || instance.Phase != state.Completed || e.Phase != state.Completed || instance.Process.Outcome != "" {
			continue
		}
		isOutcome, err := tables.HasType(e, "END_EVENT")
		if isOutcome && e.Scope != instance {
			isOutcome, err = tables.HasType(e.Scope, "EVENT_SUB_PROCESS")
			isOutcome = isOutcome && e.Scope.Scope == instance && instance.Interrupted
		}
		if err != nil {
			return err
		} else if isOutcome {
			instance.Process.Outcome = e.ID
		}
	}
	return nil
}
