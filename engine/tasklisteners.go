package engine

import (
	"context"
	"time"

	"github.com/belay-bpmn/belay/internal/state"
)

// listenerPollDelay is short next to a listener's work. Asking works the same
// whichever node the listener answers to.
const listenerPollDelay = 20 * time.Millisecond

// awaitTaskChange waits for the listeners of a user task's change with this number.
func (e *Engine) awaitTaskChange(ctx context.Context, key Key, change int) error {
	for {
		select {
		case <-time.After(listenerPollDelay):
		case <-ctx.Done():
			return refuse(DeadlineExceeded, "user task %d still waits for a listener; the change is made when that answers", key)
		case <-e.draining.Done():
			return refuse(Internal, "the engine is shutting down; the change to user task %d is made when its listener answers", key)
		}
		// The change was accepted, so a failure to look is no answer: look again.
		err := e.inspect(ctx, key, func(s *state.State) error {
			if pendingChange(s, key) == change {
				return errStillPending
			}
			return nil
		})
		if err != nil {
			continue
		}
		if decided, outcome := e.taskOutcome(ctx, key, change); decided {
			return outcome
		}
	}
}

var errStillPending = refuse(InvalidState, "the change still waits for a listener")

// pendingChange is the number of the change that a user task's listeners are asked about, or 0.
func pendingChange(s *state.State, key Key) int {
	if task := state.Find[*state.UserTask](s, key); task != nil && task.Proposed != nil {
		return task.Changes
	}
	return 0
}

// taskOutcome reads from the history how a change ended.
func (e *Engine) taskOutcome(ctx context.Context, key Key, change int) (decided bool, outcome error) {
	reason := ""
	err := e.replay(ctx, key, func(record state.Record) bool {
		switch entity := record.Entity.(type) {
		case *state.Job:
			if entity.Denied {
				reason = entity.DeniedReason
			}
		case *state.UserTask:
			if entity.Key != key || entity.Changes < change {
				break
			}
			if entity.Changes > change || record.Intent == state.TaskCanceled {
				outcome = refuse(NotFound, "user task %d was canceled while it waited for a listener", key)
			} else if record.Intent == state.TaskDenied {
				outcome = refuse(InvalidState, "a listener denied the change to user task %d: %s", key, reason)
			}
			decided = outcome != nil || record.Intent != state.TaskChanging
		}
		return !decided
	}, nil)
	return decided && err == nil, outcome
}
