package execution

import (
	"database/sql"
	"errors"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine/internal/catalog"
	"github.com/belay-bpmn/belay/engine/internal/dispatch"
	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// Tx is one transaction: all that is committed together.
//
// A method that returns an *api.Error or persistence.ErrAway has changed nothing that
// matters. After any other error the transaction must be rolled back.
type Tx struct {
	node  *Node
	Store *persistence.Tx
	// Now is the engine's time, in Unix milliseconds.
	Now int64
	// followUps holds work that commands have caused and that is not done or stored yet.
	followUps []*followUp
	// afterCommit holds what may leave the engine only once the commit is durable.
	afterCommit []func()
	// counted and events hold what the transaction reports once it is committed.
	counted api.Stats
	events  []api.Entry

	spent
	beforeCause spent
	burst       burst
	// HasResumed is set once the requests that have got persistence.ErrAway are worth another try.
	HasResumed bool
	// returned lists the instances that have come back from a caller's command.
	returned []api.Key
	// thrown counts the signals that instances have thrown.
	thrown int
	// completedJobs is nil until awaitsCompletion has looked into the inbox.
	completedJobs []api.Key
	// working is the stored work that is being done, if any.
	working work
	// created lists the instances and stored follow-ups that a rollback would take back, with their keys.
	created []api.Key
	// forCaller is set while a caller's request runs, so that a fault can be its answer.
	forCaller bool
	// fault is what an instance ran into, and raised holds those whose earlier fault is now an incident.
	fault  *instanceFault
	raised map[api.Key]bool
	// These let the searches of a transaction share their work.
	caughtUp, gotCloser, hasPaged bool
}

// Begin begins a transaction, which ends with Commit or with Store.Rollback. first
// is a key whose instance it will need, or 0.
func (n *Node) Begin(first api.Key) (*Tx, error) {
	n.current = nil
	n.happenings.Reset()
	stored, err := n.Store.BeginFor(first)
	if err != nil {
		return nil, err
	}
	n.current = &Tx{node: n, Store: stored}
	n.current.readClock()
	n.catalog.Begin(stored)
	if isChanged, err := n.gates.Begin(stored, &n.current.Now); err != nil {
		stored.Rollback()
		return nil, err
	} else if isChanged {
		n.Dispatcher.AskAgain()
	}
	return n.current, nil
}

// readClock sets the time of a transaction. It is the only source of time for instances.
func (t *Tx) readClock() {
	d := &t.node.due
	t.Now, d.isPinned = t.Store.Now, t.node.ControlledClock && t.Store.Pinned.Valid
	if d.isPinned {
		t.Now = t.Store.Pinned.Int64
	}
	d.now, d.readAt = t.Now, t.node.Clock()
}

// Pin stops the engine's clock at a time, or lets it run if that is not valid.
func (t *Tx) Pin(at sql.NullInt64) error {
	defer t.readClock()
	if t.node.gates.IsUsed() {
		t.node.Dispatcher.AskAgain() // the clock may go back
	}
	return t.Store.Pin(at)
}

// hurriedEnv is Env for an evaluation inside the loop.
func (t *Tx) hurriedEnv(variables expressions.Variables) expressions.Env {
	env := t.Env(variables)
	env.Limits.Steps = max(env.Limits.Steps/interpreter.HurriedShare, 1)
	return env
}

// Env is for an expression that belongs to no instance, and is evaluated beside the loop.
func (t *Tx) Env(variables expressions.Variables) expressions.Env {
	return expressions.Env{Variables: variables, Now: time.UnixMilli(t.Now).UTC(), Limits: t.node.Limits.Expression}
}

// Catalog says what is deployed.
func (t *Tx) Catalog() *catalog.Catalog { return t.node.catalog }

// Dispatcher holds the workers that wait.
func (t *Tx) Dispatcher() *dispatch.Dispatcher { return t.node.Dispatcher }

// Deploy stores files. Their start timers may be due at once.
func (t *Tx) Deploy(files []catalog.File, staged *catalog.Staged) (catalog.Deployment, error) {
	t.node.due.lower(t.Now)
	return t.node.catalog.Deploy(files, staged, t.hurriedEnv(nil))
}

// DeleteResource deletes a definition. The start timers of the one before may be due at once.
func (t *Tx) DeleteResource(key api.Key) error {
	if err := t.awaitCompiled(func(c *catalog.Catalog) (*interpreter.Definition, error) { return c.Successor(key) }); err != nil {
		return err
	}
	t.node.due.lower(t.Now)
	return t.node.catalog.Delete(key, t.hurriedEnv(nil), t.node.Log)
}

// Progress is how far a search has come through the instances that are not indexed.
type Progress struct {
	after  api.Key
	IsDone bool
}

// CatchUp writes what the store has put off up to a mark, for a search. Of what others have left it does one page in a transaction.
func (t *Tx) CatchUp(mark persistence.Mark, from Progress) (Progress, error) {
	if t.caughtUp || t.hasPaged {
		return Progress{from.after, t.caughtUp}, nil // a search need not see the commands that share its commit
	}
	next, err := t.Store.CatchUpAfter(mark, from.after)
	t.hasPaged = next != 0
	t.caughtUp = err == nil && next == 0 && from.after == 0 && mark >= t.node.Store.Mark()
	return Progress{next, next == 0}, err
}

// GetCloser does a share of the work of CatchUp, unless the transaction has done one.
func (t *Tx) GetCloser() error {
	if t.gotCloser {
		return nil
	}
	t.gotCloser = true
	return t.Tidy(true)
}

// Tidy writes some of the backlog, and gives what has waited for that another try.
func (t *Tx) Tidy(isEager bool) error {
	if t.node.Store.LetGo() {
		t.resumeWaiting()
	}
	t.burst.beyond = max(t.burst.beyond, tidyShare)
	return t.Store.Tidy(isEager)
}

// AfterCommit has an effect leave once the transaction is durable, and never if it is undone.
func (t *Tx) AfterCommit(effect func()) { t.afterCommit = append(t.afterCommit, effect) }

// Spoils reports whether a transaction must be rolled back after an error.
func Spoils(err error) bool {
	return err != nil && !refuse.Is(err) && !errors.Is(err, persistence.ErrAway)
}

// Serve runs a caller's request. What that causes is left to FollowUp.
func (t *Tx) Serve(request func(*Tx) error) error {
	t.beginCause()
	t.forCaller = true
	err := request(t)
	t.burst.isAway = err != nil && errors.Is(err, persistence.ErrAway)
	t.forCaller = t.forCaller && Spoils(err)
	return err
}

// Finish is the last of a transaction's work. It locks ready jobs for the workers that wait.
func (t *Tx) Finish() error {
	t.beginCause()
	if err := t.node.Dispatcher.Dispatch(dispatch.Tx{Store: t.Store, Do: t.Do, Gates: t.node.gates, Now: t.Now}); err != nil {
		return err
	}
	if err := t.FollowUp(); err != nil {
		return err
	}
	if err := t.startErrands(); err != nil {
		return err
	}
	if err := t.node.gates.Save(); err != nil {
		return err
	}
	t.reportDamage()
	return t.storeEvents()
}

// Commit makes the transaction durable. After an error it has been rolled back.
func (t *Tx) Commit(requests int) error {
	start := t.node.Clock()
	err := t.Store.Commit()
	t.counted.Commits, t.counted.Commands, t.counted.CommitTime = 1, int64(requests), t.node.Clock.Since(start)
	return err
}

// Announce lets out what has waited for the commit. It returns the jobs whose workers have gone meanwhile.
func (t *Tx) Announce() []*api.ActivatedJob {
	t.node.isCareful = false
	t.node.Counters.Add(&t.counted, t.node.happenings)
	for _, effect := range t.afterCommit {
		effect()
	}
	return t.node.Dispatcher.Deliver()
}
