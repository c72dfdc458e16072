package engine

import (
	"cmp"
	"context"
	"maps"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine/internal/copies"
	"github.com/belay-bpmn/belay/engine/internal/execution"
	"github.com/belay-bpmn/belay/engine/internal/history"
	"github.com/belay-bpmn/belay/engine/internal/inspect"
	"github.com/belay-bpmn/belay/engine/internal/loop"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/room"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// Do applies a command, and returns once the instance has reached its next wait
// states. A change to a user task, or to its variables, also waits for the
// task's listeners; if one denies it, the error is InvalidState.
func (e *Engine) Do(ctx context.Context, command Command) error {
	_, err := e.DoIf(ctx, api.Premise{}, command)
	return err
}

// DoIf is Do for a person's decision. It applies the command only if what they saw still
// holds, and otherwise the error is InvalidState. It also says whether a retry has failed again.
func (e *Engine) DoIf(ctx context.Context, premise api.Premise, command Command) (api.Outcome, error) {
	done, err := e.submit(ctx, premise, command)
	if err != nil || done.change == 0 {
		return done.Outcome, err
	}
	return done.Outcome, e.awaitTaskChange(ctx, done.task, done.change)
}

// Begin is Do that does not wait for task listeners, for a caller who is also their worker.
func (e *Engine) Begin(ctx context.Context, command Command) error {
	_, err := e.submit(ctx, api.Premise{}, command)
	return err
}

// submitted is what came of a command, and the change to a user task that it has
// left to listeners. Without such a change, its number is 0.
type submitted struct {
	api.Outcome
	task   Key
	change int
}

func (e *Engine) submit(ctx context.Context, premise api.Premise, command Command) (submitted, error) {
	command, load, err := copies.In(command)
	if err != nil || command == nil {
		return submitted{}, cmp.Or(err, refuse.Invalid("the command is nil"))
	}
	leave, err := e.makeRoom(ctx, load)
	defer leave()
	if err != nil {
		return submitted{}, err
	}
	key := command.Target()
	premise.Variables = maps.Clone(premise.Variables)
	var done submitted
	given := &execution.Given{Command: command, Load: load}
	err = e.loop.Do(ctx, loop.Request{Key: key, KeepsShare: true, Bytes: execution.Weight(load)}, func(t *execution.Tx) error {
		in, err := t.Instance(key)
		if err == nil {
			err = inspect.CheckPremise(in.State, premise)
		}
		if err != nil {
			return err
		}
		task := key
		if _, sets := command.(SetVariables); sets {
			task = inspect.TaskThatAsks(in.State, key)
		}
		unsettledChange := inspect.WatchTask(in.State, task)
		return t.ExecuteOrSend(in, given, func(_ *execution.Tx, result interpreter.Result) error {
			done = submitted{api.Outcome{FailedAgain: inspect.IncidentOf(result.FailedAgain)}, task, unsettledChange()}
			return nil
		})
	})
	if err != nil {
		return submitted{}, err
	}
	return done, nil
}

// listenerPollDelay is short next to a listener's work. Asking works the same
// whichever node the listener answers to.
const listenerPollDelay = 20 * time.Millisecond

// awaitTaskChange waits for the listeners of a user task's change with this number.
func (e *Engine) awaitTaskChange(ctx context.Context, key Key, change int) error {
	room.Leave(ctx)
	for {
		select {
		case <-time.After(listenerPollDelay):
		case <-ctx.Done():
			return refuse.Late(ctx, "user task %d still waits for a listener; the change is made when that answers", key)
		case <-e.draining.Done():
			return refuse.With(Internal, "the engine is shutting down; the change to user task %d is made when its listener answers", key)
		}
		// The change was accepted, so a failure to look is no answer: look again.
		pending, err := loop.Inspect(ctx, e.loop, key, func(s *state.State) (int, error) { return inspect.PendingChange(s, key), nil })
		if err != nil || pending == change {
			continue
		}
		var decided bool
		var outcome error
		err = e.loop.Query(ctx, func(r persistence.Reader) (err error) {
			decided, outcome, err = history.TaskOutcome(r, key, change)
			return err
		})
		if decided && err == nil {
			return outcome
		}
	}
}
