package engine

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"slices"
	"time"

	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// loop is the one goroutine that changes anything. Each round is one transaction:
//
//  1. write what the store has put off, while callers read the last round's replies;
//  2. run the requests that have arrived meanwhile;
//  3. do a bounded share of what is due: timers, left-over steps, follow-ups;
//  4. lock ready jobs for the workers that wait;
//  5. commit, and only then deliver jobs and reply.
//
// There is no timer to fill a round: the longer a commit takes, the more share the next.
//
// Whatever goes wrong, the round is rolled back and all that is kept in memory
// is forgotten. It is then redone without the request at fault, if there is one.
type loop struct {
	*Engine
	interpreter *interpreter.Interpreter
	// current is the attempt in progress.
	current  *transaction
	catalog  catalog
	dispatch dispatcher
	due      dueWork
	faults   faults

	waiting []*request
	// wasShared is set if the last round had more than one request.
	wasShared bool
	// pausedUntil holds off the loop's own work after the store has failed.
	pausedUntil time.Time
	lastRequest time.Time
	// nextStarts is when paced starts next get places that they have not earned.
	nextStarts time.Time
}

const (
	// idleDelay is the quiet after which the store writes all that it has put off.
	idleDelay = 100 * time.Millisecond
	// failurePause is the time between tries of a store that fails.
	failurePause = 500 * time.Millisecond
	// conflictPatience outlasts the locks of a frozen node.
	conflictPatience = 15 * time.Second
)

func newLoop(e *Engine) *loop {
	l := &loop{Engine: e}
	l.catalog.loop = l
	l.interpreter = interpreter.New(interpreter.Env{
		Catalog:        &l.catalog,
		NextBlock:      func(root, after Key) (Key, error) { return l.current.tx.NextBlock(root, after) },
		Limits:         e.config.Limits.forInterpreter(),
		DefaultHandler: e.config.DefaultHandler,
	})
	l.forget()
	return l
}

func (l *loop) forget() {
	l.catalog.forget()
	l.dispatch.forget()
	l.due.forget()
}

func (l *loop) run() {
	defer close(l.stopped)
	timer := time.NewTimer(time.Hour)
	for l.wait(timer) {
		l.round(time.Now().After(l.pausedUntil))
	}
	for l.collect(); len(l.waiting)+l.queued() > 0; l.collect() {
		l.round(false)
	}
}

// wait returns when there is something to do, or false when the engine closes.
func (l *loop) wait(timer *time.Timer) bool {
	delay := max(l.restTime(), time.Until(l.pausedUntil))
	starts := l.starts
	if l.pacesStarts() {
		starts, delay = nil, min(delay, time.Until(l.nextStarts))
	}
	if delay <= 0 || len(l.requests)+len(starts) > 0 {
		return l.running.Err() == nil
	}
	timer.Reset(delay)
	select {
	case r := <-l.requests:
		l.admit(r)
	case r := <-starts:
		l.admit(r)
	case <-timer.C:
	case <-l.nudge:
	case <-l.running.Done():
		return false
	}
	return true
}

// restTime is how long the loop has no work of its own.
func (l *loop) restTime() time.Duration {
	if l.store.NeedsTidying() || l.dispatch.hasWork() {
		return 0
	}
	rest := l.due.restTime()
	if l.store.HasBacklog() {
		rest = min(rest, idleDelay-time.Since(l.lastRequest))
	}
	return rest
}

// round commits the waiting requests, and answers each of them whatever happens.
func (l *loop) round(withOwnWork bool) {
	for start := time.Now(); ; {
		err := l.attempt(l.collectAll, withOwnWork)
		if err == nil {
			l.replyAll(nil)
			return
		}
		l.forget()
		culprit, fault := l.current.request, l.current.fault
		switch {
		case persistence.IsConflict(err) && time.Since(start) < conflictPatience:
			time.Sleep(rand.N(5 * time.Millisecond))
		case errors.Is(err, persistence.ErrUnknownOutcome):
			l.storeFailed(err)
			l.replyAll(refuse(Internal, "the store failed while committing, so the command may or may not have been applied: %v", err))
			return
		case culprit != nil && !persistence.IsConflict(err):
			l.waiting = slices.DeleteFunc(l.waiting, func(r *request) bool { return r == culprit })
			culprit.reply(l.explain(err))
		case fault != nil && l.faults.add(l, *fault):
			l.logFault(fault.Fault)
		case withOwnWork && len(l.waiting) > 0:
			l.storeFailed(err)
			withOwnWork = false // the requests may well succeed without it
		default:
			l.storeFailed(err)
			l.collect()
			l.replyAll(refuse(Unavailable, "the store is not available, and the command was not applied: %v", err))
			return
		}
	}
}

// collectAll first lets the goroutines run that are about to send a request.
// A lone caller has no company to wait for, and would only pay for the switch.
func (l *loop) collectAll() {
	if l.wasShared {
		runtime.Gosched()
	}
	l.collect()
}

func (l *loop) replyAll(err error) {
	l.wasShared = len(l.waiting) > 1
	if len(l.waiting) > 0 {
		l.lastRequest = time.Now()
	}
	for _, r := range l.waiting {
		if err != nil {
			r.err = err
		}
		r.reply(r.err)
	}
	clear(l.waiting)
	l.waiting = l.waiting[:0]
}

func (l *loop) storeFailed(err error) {
	l.pausedUntil = time.Now().Add(failurePause)
	if fault, ok := errors.AsType[*interpreter.Fault](err); ok {
		l.logFault(fault)
	} else {
		l.log.Error("a commit failed", "error", err)
	}
}

func (l *loop) logFault(fault *interpreter.Fault) {
	l.log.Error("engine fault; the command was discarded", "error", fault.Message, "stack", string(fault.Stack))
}

// explain turns the error of a request that spoiled its transaction into its caller's answer.
func (l *loop) explain(err error) error {
	if fault, ok := errors.AsType[*interpreter.Fault](err); ok {
		l.logFault(fault)
		return refuse(Internal, "Belay met a fault of its own, and the command was not applied; please report it: %s", fault.Message)
	}
	l.log.Error("a command failed", "error", err)
	if errors.Is(err, persistence.ErrDamaged) {
		return refuse(Internal, "%v", err)
	}
	return refuse(Unavailable, "the store failed, and the command was not applied: %v", err)
}

// attempt runs and commits one transaction. collect, if not nil, adds requests once it has begun.
func (l *loop) attempt(collect func(), withOwnWork bool) (err error) {
	t := &transaction{loop: l}
	l.current = t
	if t.tx, err = l.store.Begin(); err != nil {
		return err
	}
	if err := t.fill(collect, withOwnWork); err != nil {
		t.tx.Rollback()
		return t.undone(err)
	}
	if err := t.tx.Commit(); err != nil {
		return t.undone(err)
	}
	for _, effect := range t.afterCommit {
		effect()
	}
	l.dispatch.deliver(l.Engine)
	return nil
}

// fill does all the work of a transaction.
func (t *transaction) fill(collect func(), withOwnWork bool) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = &interpreter.Fault{Message: fmt.Sprint(cause), Stack: debug.Stack()}
		}
	}()
	t.readClock()
	t.catalog.sync(t.tx.CatalogVersion)
	if collect == nil {
		return nil
	}
	idle := len(t.waiting) == 0 && t.queued() == 0 && time.Since(t.lastRequest) >= idleDelay
	if withOwnWork && (t.store.NeedsTidying() || idle && t.store.HasBacklog()) {
		if err := t.tx.Tidy(idle); err != nil {
			return err
		}
	}
	collect()
	if err := t.runRequests(); err != nil {
		return err
	}
	if withOwnWork {
		if err := t.doDueWork(); err != nil {
			return err
		}
	}
	if err := t.dispatchJobs(); err != nil {
		return err
	}
	return t.finish()
}

func (t *transaction) runRequests() error {
	if t.store.Shared() {
		var keys []Key
		for _, r := range t.waiting {
			if r.key > 0 {
				keys = append(keys, r.key)
			}
		}
		if err := t.tx.Prefetch(keys); err != nil {
			return err
		}
	}
	for _, r := range t.waiting {
		if r.ctx.Err() != nil {
			r.err = refuse(DeadlineExceeded, "the caller stopped waiting: %v", r.ctx.Err())
			continue
		}
		t.request = r
		if r.err = r.run(t); r.err != nil && !isRefusal(r.err) {
			return r.err
		}
		// Follow-ups are not the caller's business, so a fault in one becomes an incident.
		t.request = nil
		if err := t.followUp(); err != nil {
			return err
		}
	}
	return nil
}
