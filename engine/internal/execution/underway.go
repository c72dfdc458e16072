package execution

import (
	"cmp"
	"errors"
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine/internal/copies"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// A command that is sweeping or bulky becomes an errand. Unlike a heavy step it has somebody
// who waits for it, and may be refused.

// conclusion runs in the transaction that takes such a command's instance back. The command counts
// only if it calls apply, which gives the command's refusal, or persistence.ErrAway if it must be given again.
type conclusion func(t *Tx, apply func() error) error

// keepRefusal notes an error that is the answer to a command that somebody has given, and reports whether it is one. Any other may pass.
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

func (t *Tx) returnCommand(errand *Errand) error {
	t.returned = append(t.returned, errand.absence.Root)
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
	if err != nil || errand.isBulky {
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

// Given is a caller's command, with what it carries. It lasts through all tries.
type Given struct {
	Command api.Command
	Load    copies.Load
	errands int
}

// ExecuteOrSend is Execute for a caller who can wait for an *Underway. Either way it calls
// applied in the transaction in which the command counts, which an error from that spoils.
func (t *Tx) ExecuteOrSend(in *persistence.Instance, given *Given, applied func(*Tx, interpreter.Result) error) error {
	command, send := given.Command, t.sendSweeping
	switch _, migrates := command.(api.Migrate); {
	case t.isSweeping(in, command):
	case t.isBulky(given.Load) && !migrates && !in.Ended() && given.errands < mostBulkyErrands:
		send = t.sendBulky
	default:
		if err := t.admitCommand(in); err != nil {
			return err
		}
		result, err := t.Execute(in, command)
		if err != nil {
			return err
		}
		return applied(t, result)
	}
	return t.sendForCaller(send, in, command, &given.errands, func(t *Tx, errand *Errand, apply func() error) error {
		if err := apply(); err != nil {
			return err
		}
		return applied(t, errand.result)
	})
}

// sender is sendSweeping or sendBulky.
type sender func(*persistence.Instance, api.Command, conclusion) (*Errand, error)

// sendForCaller gives an *Underway, whose outcome is what conclude gives. It counts the errand once that has begun.
func (t *Tx) sendForCaller(send sender, in *persistence.Instance, command api.Command, errands *int, conclude func(t *Tx, errand *Errand, apply func() error) error) (err error) {
	// Timers, workers and follow-ups get a turn at the instance between two such commands.
	if slices.Contains(t.returned, in.Key()) {
		return HeldOver{}
	}
	var errand *Errand
	errand, err = send(in, command, func(t *Tx, apply func() error) error {
		outcome := conclude(t, errand, apply)
		if Spoils(outcome) {
			return outcome
		}
		t.AfterCommit(func() { errand.underway.tell(outcome) })
		return nil
	})
	if err != nil {
		return err
	}
	t.AfterCommit(func() { *errands++ })
	errand.underway = &Underway{make(chan error, 1)}
	return errand.underway
}

// Failed takes the error of Run, or of a transaction with Tx.Return, and passes it on to whoever waits
// for the command. Where it says that nothing was applied, no later try at returning the errand applies anything.
func (e *Errand) Failed(err error) {
	if e.underway == nil {
		return
	}
	if api.CodeOf(err) == api.Unavailable {
		e.absence.Spoil()
	}
	e.underway.tell(err)
}
