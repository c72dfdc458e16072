package boundary

import (
	"errors"
	"fmt"
	"slices"

	"github.com/belay-bpmn/belay/bpmn"
)

// Work is the kind of work that an element has handed out.
type Work uint8

// The kinds of work.
const (
	NoWork Work = iota
	JobWork
	UserWork
)

// Situation is what decides whether an action can answer a failure.
type Situation struct {
	Node *bpmn.Node
	Kind bpmn.FailureKind
	// Work is a job, other than a listener's, or an engine-managed user task
	// that can be withdrawn.
	Work Work
	// Holder is the work's present or last assignee or worker.
	Holder  string
	Started bool
	// Target is who reallocate would give the work to.
	Target string
	// Running says that the work can still go on, as after a deadline, a missed
	// pickup or an external report.
	Running bool
	// Repeated says that a policy has already restarted, reoffered or
	// reallocated this activity instance.
	Repeated     bool
	Compensating bool
	// Finished says that the work is done and the element failed while completing.
	Finished bool
}

// Applies returns nil if action can answer the failure, and otherwise the
// reason, in words for an operator.
func Applies(action bpmn.Action, s Situation) error {
	reason := ""
	switch action {
	case bpmn.ActionIncident, bpmn.ActionFail, bpmn.ActionSuspend, bpmn.ActionTerminate:
	case bpmn.ActionContinue:
		if !s.Running || s.Finished {
			reason = "the work has stopped, so there is nothing to go on with"
		}
	case bpmn.ActionRestart, bpmn.ActionReoffer, bpmn.ActionReallocate:
		reason = whyNotAgain(action, s)
	case bpmn.ActionComplete:
		reason = whyNotComplete(s.Node)
	case bpmn.ActionThrow:
		if s.Kind == bpmn.FailureUncaught {
			reason = "the failure is itself an error that nothing catches"
		}
	case bpmn.ActionCompensate:
		if s.Compensating {
			reason = "compensation is already under way"
		}
	default:
		_, err := bpmn.ParseAction(string(action))
		return err
	}
	if reason == "" {
		return nil
	}
	return errors.New(string(action) + " does not apply: " + reason)
}

// Choose returns the action that answers a failure when a policy asks for
// wanted: that action, or an incident and the reason for it.
func Choose(wanted bpmn.Action, s Situation) (action bpmn.Action, reason string) {
	if err := Applies(wanted, s); err != nil {
		return bpmn.ActionIncident, err.Error()
	}
	if s.Repeated && slices.Contains(handsOutAgain, wanted) {
		return bpmn.ActionIncident, fmt.Sprintf("%s does not apply: a policy has already handed this work out a second time", wanted)
	}
	return wanted, ""
}

var handsOutAgain = []bpmn.Action{bpmn.ActionRestart, bpmn.ActionReoffer, bpmn.ActionReallocate}

func whyNotAgain(action bpmn.Action, s Situation) string {
	switch {
	case s.Finished:
		return "the work is already done"
	case s.Work == NoWork:
		return "the element has no job or user task to withdraw"
	case action == bpmn.ActionRestart && s.Holder == "":
		return "nobody has taken the work yet; use reoffer"
	case action == bpmn.ActionReallocate && s.Target == "":
		return "nobody is named to take the work; give an assignee, or set belay.reallocateTo"
	}
	return ""
}

func whyNotComplete(n *bpmn.Node) string {
	switch {
	case n.HasWork():
		return ""
	case n.Kind == bpmn.ProcessScope:
		return "a whole process cannot be skipped; use terminate"
	case n.Kind.IsGateway():
		return "a gateway has to choose a flow, so it cannot be skipped"
	}
	return "the event has no work or wait to skip"
}
