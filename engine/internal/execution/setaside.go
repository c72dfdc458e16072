package execution

import (
	"errors"
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/panics"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// Stored work that cannot be read or done must not stop the rest. An instance
// that can still be changed is suspended with an incident (faults.go). Anything
// else is set aside: passed over, and reported by an event and in the log.
//
// Both go by a key, and what a transaction has created has another when that is
// redone. So such work is first committed as it is, and then fails under a key that lasts.

// work names the stored work that a transaction is doing.
type work struct {
	what string
	key  api.Key
}

// newFollowUp stands for any follow-up that is done in the transaction that caused it.
var newFollowUp = work{what: "new follow-up"}

// worked ends the stored work that is being done. Once that is committed it is suspect no
// more, so that two failures which are far apart do not set it aside.
func (t *Tx) worked() {
	if t.working == t.node.suspect {
		t.AfterCommit(func() { t.node.suspect = work{} })
	}
	t.working = work{}
}

func (t *Tx) hasCreated(key api.Key) bool { return slices.Contains(t.created, key) }

// GetsPast reports whether the error of the latest transaction lies with one piece
// of work that the next will suspend or leave alone, so that redoing it is worth while.
func (n *Node) GetsPast(err error) bool {
	t := n.current
	_, isPanic := errors.AsType[*panics.Error](err)
	switch {
	case t == nil || t.forCaller:
		return false
	case t.fault != nil && !t.hasCreated(t.fault.root):
		return n.faults.add(n, *t.fault)
	case t.fault == nil && (t.working == work{} || !isPanic && !isDamage(err)):
		return false
	case t.fault != nil || t.working == newFollowUp || t.hasCreated(t.working.key):
		wasCareful := n.isCareful
		n.isCareful = true
		return !wasCareful
	}
	// It gets a second try, since the cause may have been in memory.
	if n.suspect != t.working {
		n.suspect = t.working
	} else if t.working.what == "process instance" {
		return n.faults.add(n, instanceFault{Fault: &interpreter.Fault{Message: err.Error()}, root: t.working.key})
	} else {
		_ = n.Store.SetAside(t.working.key, t.working.what, err)
	}
	return true
}

func isDamage(err error) bool {
	return persistence.IsDamage(err) || errors.Is(err, interpreter.ErrMismatch)
}

// reportDamage makes an event of each thing that has been set aside since the last commit.
func (t *Tx) reportDamage() {
	unreported := t.node.Store.Unreported()
	if len(unreported) == 0 {
		return
	}
	t.node.Dispatcher.AskAgain() // for the jobs behind those of such an instance
	for _, damage := range unreported {
		t.counted.SetAside++
		t.events = append(t.events, api.Entry{
			At: state.TimeOf(t.Now), Type: api.WorkSetAside, Key: damage.Key, Text: damage.Err.Error(),
			Failure: &api.Failure{Kind: bpmn.FailureUnknown, Message: damage.Err.Error()},
		})
	}
	t.AfterCommit(func() { t.node.Store.Reported(len(unreported)) })
}
