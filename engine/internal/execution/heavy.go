package execution

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine/internal/catalog"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// A phase that no budget of the loop can pay for makes its instance heavy: its next Tick is an Errand,
// as is the loading of a large instance. The instance is away meanwhile, and whatever needs it waits.

// mostCrashes is how often a node may die during an instance's heavy step before the instance is suspended.
const mostCrashes = 3

// errands is what the loop knows of the work that is done beside it.
type errands struct {
	// heavy lists the instances that wait for their turn at a heavy step.
	heavy   []api.Key
	isHeavy map[api.Key]bool
	// hasLost holds those whose last step came to nothing, and is being taken again.
	hasLost map[api.Key]bool
	// cold lists the definitions that work waits for, and compiledAt those that it has lately waited for.
	cold       []*catalog.Cold
	compiledAt map[api.Key]time.Time
	// waiting lists the follow-ups and due instances that wait for an errand to end, or for a piece to be indexed.
	waiting []api.Key
	// One lane for each keeps a load from waiting behind steps, and bounds the memory of all.
	loading, stepping, carrying lane
}

// lane has room for one errand.
type lane struct {
	// errand is under way, which a rollback does not end.
	errand *Errand
	// takenBy is the transaction that is to start one, if it commits.
	takenBy *Tx
}

func (l *lane) isBusy(t *Tx) bool { return l.errand != nil || l.takenBy == t }

func (e *errands) forget() {
	*e = errands{
		isHeavy: map[api.Key]bool{}, hasLost: map[api.Key]bool{}, compiledAt: map[api.Key]time.Time{},
		loading: e.loading, stepping: e.stepping, carrying: e.carrying,
	}
}

func (n *Node) markHeavy(root api.Key) {
	if e := &n.errands; !e.isHeavy[root] {
		e.heavy, e.isHeavy[root] = append(e.heavy, root), true
		n.Store.Postpone(root)
	}
}

// await has a stored follow-up or a due instance passed over until resumeWaiting.
func (n *Node) await(key api.Key) {
	n.errands.waiting = append(n.errands.waiting, key)
	n.Store.Postpone(key)
}

// startErrands comes last in a transaction, so that all other work has had its turn at an instance that just came back.
func (t *Tx) startErrands() error {
	n, e := t.node, &t.node.errands
	if !e.stepping.isBusy(t) {
		absence, err := t.Store.NextToSnapshot()
		if err != nil {
			return err
		} else if absence != nil {
			t.send(&e.stepping, &Errand{absence: absence, wantsSnapshot: true})
		}
	}
	for tried, count := 0, len(e.heavy); !e.stepping.isBusy(t) && tried < count; tried++ {
		if taken, err := t.takeHeavy(); err != nil {
			return err
		} else if taken {
			break
		}
	}
	if e.loading.isBusy(t) {
		return nil
	}
	if len(e.cold) > 0 {
		t.send(&e.loading, &Errand{cold: e.cold[0]})
	} else if absence := n.Store.NextToLoad(); absence != nil {
		t.send(&e.loading, &Errand{absence: absence})
	}
	return nil
}

// send starts an errand after the commit. in is nil for one that needs no lane.
func (t *Tx) send(in *lane, errand *Errand) {
	if t.equip(errand); in != nil {
		in.takenBy = t
	}
	t.AfterCommit(func() {
		if in != nil {
			*in = lane{errand: errand}
		}
		if errand.absence != nil {
			errand.absence.Begun()
		}
		t.node.RunErrand(errand)
	})
}

// takeHeavy sends the first heavy instance on its errand, and reports whether the next should wait.
func (t *Tx) takeHeavy() (bool, error) {
	n, e := t.node, &t.node.errands
	root := e.heavy[0]
	in, err := t.Instance(root)
	if errors.Is(err, persistence.ErrAway) {
		return true, nil // it has left the cache, and keeps its turn
	}
	e.heavy = e.heavy[1:]
	delete(e.isHeavy, root)
	n.Store.Resume(root)
	if err != nil || in.Ended() || in.Suspended() || !t.hasDueWork(in) {
		delete(e.hasLost, root)
		n.due.next = state.Immediately // its timers were passed over too
		return false, refuse.Unless(err)
	}
	absence, crashes, err := t.Store.TakeForTry(in)
	if err != nil {
		return false, err
	}
	errand := &Errand{absence: absence, command: interpreter.Tick{}}
	if crashes >= mostCrashes {
		why := fmt.Sprintf("Belay ended %d times while it took a step of this instance, perhaps for want of memory, so the instance is suspended", crashes)
		fault := new(interpreter.Fault)
		if turn := in.NextTurn(); turn != nil {
			fault.Element = turn.Key
		}
		errand.command = interpreter.RaiseFault{Fault: fault, Why: why, IgnorePolicy: true}
	}
	t.send(&e.stepping, errand)
	return true, nil
}

func (t *Tx) hasDueWork(in *persistence.Instance) bool {
	return in.NextTurn() != nil || in.NextAlarm(t.Now) != nil
}

// Return takes back the instance of an errand that has run. Whatever has waited for it can then go on.
func (t *Tx) Return(errand *Errand) error {
	t.endWaiting(errand)
	return t.takeBack(errand, func() error {
		switch {
		case errand.cold != nil:
			t.node.noteCompiled(errand.cold.Key())
			return nil
		case errand.courier != nil:
			t.node.inbox.carried = errand.courier.number
			return nil
		case errand.conclude != nil:
			return t.returnCommand(errand)
		case errand.wantsSnapshot && errand.absence.Instance != nil:
			return t.Store.ReturnWithSnapshot(errand.absence, errand.apart)
		}
		return t.returnInstance(errand)
	})
}

func (t *Tx) endWaiting(errand *Errand) {
	e := &t.node.errands
	for _, in := range []*lane{&e.loading, &e.stepping, &e.carrying} {
		if in.errand == errand {
			in.errand = nil
		}
	}
	t.resumeWaiting()
}

// resumeWaiting has all that has met persistence.ErrAway tried again.
func (t *Tx) resumeWaiting() {
	n, e := t.node, &t.node.errands
	for _, key := range e.waiting {
		n.Store.Resume(key)
	}
	e.waiting, t.HasResumed, n.due.hasFollowUps, n.due.next, n.due.blockedUntil = nil, true, true, state.Immediately, time.Time{}
	n.Dispatcher.AskAgain()
	n.inbox.resume()
}

func (t *Tx) returnInstance(errand *Errand) error {
	n, e, root := t.node, &t.node.errands, errand.absence.Root
	in, err := t.Store.Return(errand.absence, errand.command != nil)
	if errand.command == nil {
		if in != nil && t.hasDueWork(in) && !e.isHeavy[root] {
			n.due.roots = slices.Insert(n.due.roots, 0, root) // before it can be pushed out of the cache again
		}
		return err
	}
	if err == nil {
		err = t.Store.ClearTries(root)
	}
	if err != nil {
		return err
	}
	// Another node may have spoiled the step just by finding it heavy. A Tick here would do the same to that node's, for ever.
	if in == nil && !e.hasLost[root] {
		e.hasLost[root] = true
		n.markHeavy(root)
		return nil
	}
	if delete(e.hasLost, root); in == nil {
		return nil
	}
	t.forCaller = false // nobody is there to be told of a fault
	if err := t.absorbErrand(in, errand); err != nil {
		return err
	}
	if errand.result.Work > roundWork && in.NextTurn() != nil {
		n.markHeavy(root)
	}
	return nil
}

// absorbErrand acts on what an errand's command has done to an instance.
func (t *Tx) absorbErrand(in *persistence.Instance, errand *Errand) error {
	if errand.result.IsHeavy {
		t.node.markHeavy(in.Key())
	}
	if errand.apart.Document == 0 {
		_, err := t.absorb(in, errand.command, errand.result, errand.fault)
		return err
	}
	if err := t.Store.AppendApart(in, errand.result.Records, errand.apart); err != nil {
		return err
	}
	return t.actOn(in, errand.command, errand.result)
}

// Abandon says that the loop stops, so that a heavy step under way does not count as a crash.
func (t *Tx) Abandon() error {
	if errand := t.node.errands.stepping.errand; errand != nil && !errand.wantsSnapshot {
		return t.Store.ClearTries(errand.absence.Root)
	}
	return nil
}
