package loop

import (
	"cmp"
	"errors"
	"runtime"
	"slices"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine/internal/execution"
	"github.com/belay-bpmn/belay/internal/panics"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/seam"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

const (
	// failurePause is the time between tries of a store that fails.
	failurePause = 500 * time.Millisecond
	// conflictPatience outlasts the locks of a frozen node.
	conflictPatience = 15 * time.Second
)

// round commits the waiting requests, and answers each of them whatever happens.
func (l *Loop) round(withOwnWork bool) {
	l.pause(l.running, seam.BeforeRound)
	for start := l.clock(); ; {
		err := l.attempt(func(t *execution.Tx) error { return l.fill(t, withOwnWork) })
		switch culprit := l.serving; {
		case err == nil:
			l.replyAll(nil)
			return
		case persistence.IsConflict(err) && l.clock.Since(start) < conflictPatience:
			time.Sleep(l.random(5 * time.Millisecond))
		case errors.Is(err, persistence.ErrUnknownOutcome):
			l.node.MayHaveCommitted()
			l.storeFailed(err)
			l.replyAll(refuse.With(api.Internal, "the store failed while committing, so the command may or may not have been applied: %v", err))
			return
		case l.node.GetsPast(err):
			l.logFailure(err)
		case culprit != nil && !persistence.IsConflict(err):
			l.waiting = slices.DeleteFunc(l.waiting, func(r *request) bool { return r == culprit })
			culprit.reply(l.explain(err))
		case withOwnWork && len(l.waiting) > 0:
			l.storeFailed(err)
			withOwnWork = false // the requests may well succeed without it
		default:
			l.storeFailed(err)
			l.collect()
			l.replyAll(refuse.With(api.Unavailable, "the store is not available, and the command was not applied: %v", err))
			return
		}
	}
}

// attempt fills and commits one transaction. After an error, all that was in memory is forgotten.
func (l *Loop) attempt(fill func(*execution.Tx) error) error {
	l.serving = nil
	l.loneKey = l.findLoneKey()
	t, err := l.node.Begin(l.loneKey)
	if err == nil {
		if err = panics.Catch(func() error { return fill(t) }); err != nil {
			t.Store.Rollback()
		} else {
			err = t.Commit(len(l.waiting))
		}
	}
	if err != nil {
		l.node.Forget()
		l.releaseHeld() // their instances may no longer be away
		return err
	}
	// The commit stands, whatever goes wrong now.
	if err := panics.Catch(func() error { l.release(t.Announce()); return nil }); err != nil {
		l.logFailure(err)
		l.node.Dispatcher.Forget()
	}
	return nil
}

// findLoneKey is the key of a request that has no company, if the store is one that
// locks. Such a round takes no more requests, whose locks would be out of order.
func (l *Loop) findLoneKey() api.Key {
	if !l.store.Shared() || l.wasShared || len(l.waiting)+l.queue.len() != 1 {
		return 0
	}
	if l.collect(); len(l.waiting) != 1 {
		return 0
	}
	return max(l.waiting[0].Key, 0)
}

// fill does all the work of a transaction.
func (l *Loop) fill(t *execution.Tx, withOwnWork bool) error {
	idle := len(l.waiting) == 0 && l.queue.len() == 0 && l.clock.Since(l.lastRequest) >= idleDelay
	began := l.clock()
	l.store.SetCompany(began.Sub(l.lastRequest) < idleDelay)
	if l.hasTidied = withOwnWork && !l.isBrief && (l.store.NeedsTidying() || idle && l.store.HasBacklog()); l.hasTidied {
		if err := t.Tidy(idle); err != nil {
			return err
		}
		l.releaseIfResumed(t)
	}
	// First let the goroutines run that are about to send a request. A lone
	// caller has no company to wait for, and would only pay for the switch.
	// With PostgreSQL they have run during the round trip that began the transaction.
	if l.wasShared && !l.isBrief && !l.store.Shared() {
		runtime.Gosched()
	}
	if l.loneKey == 0 {
		l.collect()
	}
	if err := l.serve(t); err != nil {
		return err
	}
	// A round that is half over leaves due work to the next, which then does it however late it is.
	if !l.isBrief {
		l.skippedDueWork = !l.skippedDueWork && l.clock.Since(began) >= longRound/2
	}
	ownWork := t.DoDueWork
	if l.owesDueWork = l.isBrief || l.skippedDueWork; l.owesDueWork {
		ownWork = t.DoPunctualWork
	}
	if withOwnWork {
		if err := ownWork(); err != nil {
			return err
		}
	}
	return t.Finish()
}

func (l *Loop) prefetch(t *execution.Tx) error {
	if !l.store.Shared() {
		return nil
	}
	var keys []api.Key
	var topics []persistence.Topic
	for _, r := range l.waiting {
		if r.Key > 0 {
			keys = append(keys, r.Key)
		} else if r.Topic != "" {
			topics = append(topics, r.Topic)
		}
	}
	return t.Prefetch(keys, topics)
}

// followUp does what the requests have caused, unless that can wait for the one that is next.
func (l *Loop) followUp(t *execution.Tx, next int) error {
	if next < len(l.waiting) {
		if r := l.waiting[next]; (r.Key > 0 || r.IsStart) && t.CanPutOffFollowUps() {
			return nil
		}
	}
	return t.FollowUp()
}

func (l *Loop) serve(t *execution.Tx) error {
	if err := l.prefetch(t); err != nil {
		return err
	}
	for i := 0; i < len(l.waiting); i++ {
		r := l.waiting[i]
		if r.ctx.Err() != nil {
			r.err = refuse.Late(r.ctx, "the caller stopped waiting: %v", r.ctx.Err())
		} else {
			l.serving = r
			if r.err = t.ServeFor(r.ctx, func(t *execution.Tx) error { return r.serve(t, i == 0) }); execution.Spoils(r.err) {
				return r.err
			}
		}
		// Follow-ups are not the caller's business, so a fault of an instance in one becomes an incident.
		if err := l.followUp(t, i+1); err != nil {
			return err
		}
		l.serving = nil
		if errors.Is(r.err, persistence.ErrAway) {
			if l.hold(r) {
				l.waiting, i = slices.Delete(l.waiting, i, i+1), i-1
			}
			r.err = errTooManyHeld
		}
		l.releaseIfResumed(t)
	}
	return nil
}

func (l *Loop) replyAll(err error) {
	l.wasShared = len(l.waiting) > 1
	if len(l.waiting) > 0 {
		l.lastRequest = l.clock()
	}
	for _, r := range l.waiting {
		r.reply(cmp.Or(err, r.err))
	}
	clear(l.waiting)
	l.waiting = l.waiting[:0]
}

func (l *Loop) storeFailed(err error) {
	l.pausedUntil = l.clock().Add(failurePause)
	l.logFailure(err)
}

func (l *Loop) logFailure(err error) {
	if fault, ok := errors.AsType[*interpreter.Fault](err); ok {
		l.log.Error("engine fault; the command was discarded", "error", fault.Message, "stack", string(fault.Stack))
	} else if fault, ok := errors.AsType[*panics.Error](err); ok {
		l.log.Error("engine fault; the transaction was discarded", "error", fault.Message, "stack", string(fault.Stack))
	} else {
		l.log.Error("a commit failed", "error", err)
	}
}

// explain turns the error of a request that spoiled its transaction into its caller's answer.
func (l *Loop) explain(err error) error {
	l.logFailure(err)
	if fault, ok := errors.AsType[*interpreter.Fault](err); ok {
		return refuse.With(api.Internal, "Belay met a fault of its own, and the command was not applied; please report it: %s", fault.Message)
	}
	if _, isPanic := errors.AsType[*panics.Error](err); isPanic || errors.Is(err, interpreter.ErrMismatch) {
		return refuse.With(api.Internal, "the command was not applied: %v", err)
	}
	return refuse.With(api.Unavailable, "the store failed, and the command was not applied: %v", err)
}
