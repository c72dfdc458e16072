package execution

import (
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/state"
)

// followHints looks for what other nodes may have done.
func (t *Tx) followHints() error {
	n := t.node
	h := n.Peers.Heard()
	if err := n.Dispatcher.FindJobs(t.Store, h.JobTypes, h.All); err != nil {
		return err
	}
	if h.Inbox {
		t.WatchInbox()
	}
	if h.All {
		n.inbox.resume()
		if n.gates.Covers(bpmn.RESTConnector) { // whose parked jobs are not on offer under its own name
			n.Dispatcher.AskFor([]string{bpmn.RESTConnector})
		}
		n.due.next, n.due.hasFollowUps = state.Immediately, true
		if err := n.Dispatcher.FindAnswers(t.Store); err != nil {
			return err
		}
	}
	if n.hasMissedEnds {
		t.AfterCommit(func() { n.hasMissedEnds = false })
	}
	if h.All || h.Ended || n.hasMissedEnds {
		return t.findEnds()
	}
	return nil
}

// findEnds tells the waiters whose instances have ended unseen, as on another node.
func (t *Tx) findEnds() error {
	roots := t.node.Waiters.Roots()
	if len(roots) == 0 {
		return nil
	}
	running, err := t.Store.Running(roots)
	for _, root := range roots {
		if !running[root] {
			t.AfterCommit(func() { t.node.Waiters.End(root, nil) })
		}
	}
	return err
}
