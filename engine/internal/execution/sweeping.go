package execution

import (
	"cmp"
	"errors"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// A migration or a modification may sweep over all of an instance, and cannot leave
// a part for later. For a large instance it is an errand.

// manyEntities are migrated in about 10 ms.
const manyEntities = 10_000

func (t *Tx) isSweeping(in *persistence.Instance, command api.Command) bool {
	switch command.(type) {
	case api.Migrate, api.Modify:
		return in.Size() > cmp.Or(t.node.Sizes.AwayEntities, manyEntities)
	}
	return false
}

// conclusion runs in the transaction that takes a sweeping command's instance back. The command counts
// only if it calls apply, which gives the command's refusal, or persistence.ErrAway if it must be given again.
type conclusion func(t *Tx, apply func() error) error

// sendSweeping sends a command on its errand, or gives persistence.ErrAway while another step is under way.
func (t *Tx) sendSweeping(in *persistence.Instance, command api.Command, conclude conclusion) (*Errand, error) {
	e := &t.node.errands
	if e.stepping != nil || t.sendsStep {
		return nil, persistence.ErrAway
	}
	absence, crashes, err := t.Store.TakeAway(in)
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
	t.sendsStep = true
	t.send(&e.stepping, errand)
	return errand, nil
}

// keepRefusal notes an error that is the answer to a start or a sweeping command, and reports whether it is one. Any other may pass.
func (e *Errand) keepRefusal(err error) bool {
	_, isFault := errors.AsType[*interpreter.Fault](err)
	switch code := api.CodeOf(err); {
	case isFault || errors.Is(err, interpreter.ErrMismatch):
		e.config.Log.Error("engine fault; the command was discarded", "instance", e.absence.Root, "error", err)
		e.refusal = refuse.With(api.Internal, "the command was not applied: %v", err)
	case code == api.InvalidArgument || code == api.InvalidState || code == api.NotFound:
		e.refusal = err
	}
	return e.refusal != nil
}

func (t *Tx) returnSweeping(errand *Errand) error {
	apply := func() error {
		in, err := t.Store.Return(errand.absence, true)
		if err != nil || in == nil || errand.refusal != nil {
			return cmp.Or(err, errand.refusal, persistence.ErrAway)
		}
		return t.absorbErrand(in, errand)
	}
	err := errand.conclude(t, func() error {
		if errand.held != nil && errand.refusal == nil && errand.absence.Instance != nil {
			return t.moveSlot(*errand.held, errand.command.(api.Migrate), apply)
		}
		return apply()
	})
	// The absence must end also if nothing was applied. If it has ended, this does nothing.
	if errand.absence.Spoil(); err == nil {
		_, err = t.Store.Return(errand.absence, true)
	}
	if err != nil {
		return err
	}
	return t.Store.ClearTries(errand.absence.Root)
}

// Underway is the answer to a caller whose command has become an errand. To the loop it is a refusal.
type Underway struct{ outcome chan error }

func (*Underway) Error() string { return "the command is under way" }

func (u *Underway) Unwrap() error { return &api.Error{Code: api.Unavailable, Message: u.Error()} }

// Outcome gives the command's error once it is committed or refused. persistence.ErrAway asks for it to be given again.
func (u *Underway) Outcome() <-chan error { return u.outcome }

// tell keeps the first outcome.
func (u *Underway) tell(outcome error) {
	select {
	case u.outcome <- outcome:
	default:
	}
}

// ExecuteOrSend is Execute for a caller who can wait for an *Underway.
func (t *Tx) ExecuteOrSend(in *persistence.Instance, command api.Command) (interpreter.Result, error) {
	if !t.isSweeping(in, command) {
		return t.Execute(in, command)
	}
	underway := &Underway{make(chan error, 1)}
	errand, err := t.sendSweeping(in, command, func(t *Tx, apply func() error) error {
		outcome := apply()
		if Spoils(outcome) {
			return outcome
		}
		t.AfterCommit(func() { underway.tell(outcome) })
		return nil
	})
	if err != nil {
		return interpreter.Result{}, err
	}
	errand.underway = underway
	return interpreter.Result{}, underway
}

// ReturnFailed takes the error of a transaction with Tx.Return. If that may have been
// committed, the caller is told so, since the command must not be given again.
func (e *Errand) ReturnFailed(err error) {
	if e.underway != nil && api.CodeOf(err) != api.Unavailable {
		e.underway.tell(err)
	}
}

// sendBatchItem is sendSweeping for the item whose turn it is. It gives persistence.ErrAway, so that the batch waits.
func (t *Tx) sendBatchItem(batch, target api.Key, in *persistence.Instance, command api.Command) error {
	_, err := t.sendSweeping(in, command, func(t *Tx, apply func() error) error {
		row, isNext, err := t.batchAt(batch, target)
		if !isNext {
			return err // it has been stopped, or another node was quicker
		}
		outcome, err := outcomeOf(true, apply())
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
