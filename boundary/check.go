package boundary

import (
	"fmt"
	"slices"
	"strings"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/expressions"
)

// Check finds what can be known to go wrong before p runs: a timer or policy
// value that cannot be read, an action that can never apply, and an error that
// nothing catches. Pass it to bpmn.Read.
func Check(p *bpmn.Process) []bpmn.Finding {
	var c checker
	for n := range p.All() {
		c.timer(n)
		c.taskDates(n)
		c.policyValues(n)
		c.actions(n)
		c.errorEnd(n)
	}
	return c.findings
}

type checker struct{ findings []bpmn.Finding }

func (c *checker) refuse(n *bpmn.Node, format string, args ...any) {
	c.findings = append(c.findings, bpmn.Finding{ElementID: n.ID, Message: fmt.Sprintf(format, args...)})
}

func (c *checker) warn(n *bpmn.Node, format string, args ...any) {
	c.findings = append(c.findings, bpmn.Finding{ElementID: n.ID, Warning: true, Message: fmt.Sprintf(format, args...)})
}

func (c *checker) timer(n *bpmn.Node) {
	value, ok := n.Event.Timer.Literal()
	if !ok {
		return
	}
	if _, fires, err := FirstFiring(n.Event.TimerType, value, 0); err != nil {
		c.refuse(n, "has a bad timer %s: %v; correct it, or start it with = if it is FEEL", n.Event.TimerType, err)
	} else if !fires {
		c.warn(n, "has a cycle that never fires; correct %q or remove the event", value)
	}
}

func (c *checker) taskDates(n *bpmn.Node) {
	if n.UserTask == nil {
		return
	}
	check := func(what string, e *expressions.Expression) {
		if value, ok := e.Literal(); ok {
			if _, err := ParseDate(value); err != nil {
				c.refuse(n, "has a bad %s: %v; correct it, or start it with = if it is FEEL", what, err)
			}
		}
	}
	check("due date", n.UserTask.DueDate)
	check("follow-up date", n.UserTask.FollowUpDate)
}

// policyValues checks the values that n sets itself, not those it inherits.
func (c *checker) policyValues(n *bpmn.Node) {
	check := func(property string, e *expressions.Expression, read func(expressions.Value) error) {
		if value, ok := e.Literal(); ok && strings.TrimSpace(n.Properties[property]) != "" {
			if err := read(value); err != nil {
				c.refuse(n, "has a bad %s: %v; correct it, or start it with = if it is FEEL", property, err)
			}
		}
	}
	wait := func(v expressions.Value) error { return errorOf(readWait(v, 0, 0)) }
	limit := func(v expressions.Value) error { return errorOf(readWait(v, 1, 0)) }
	p := n.Policy
	check("belay.retry.delay", p.RetryDelay, wait)
	check("belay.retry.factor", p.RetryFactor, func(v expressions.Value) error { return errorOf(readFactor(v)) })
	check("belay.retry.maxDelay", p.RetryMaxDelay, limit)
	check("belay.retry.jitter", p.RetryJitter, func(v expressions.Value) error { return errorOf(readJitter(v)) })
	check("belay.timeout", p.Timeout, limit)
	check("belay.pickup", p.Pickup, limit)
	check("belay.deadline", p.Deadline, limit)
}

func errorOf[T any](_ T, err error) error { return err }

// actions refuses a belay.onFailure.<kind> that applies nowhere. A plain
// belay.onFailure is let be: it covers kinds that its author may never meet.
func (c *checker) actions(n *bpmn.Node) {
	for _, kind := range bpmn.FailureKinds {
		rule := n.Policy.OnFailure[kind]
		action, ok := rule.Action.Literal()
		if !ok || rule.ElementID != n.ID || rule.Property == "belay.onFailure" {
			continue
		}
		if err := neverApplies(bpmn.Action(action), kind, n); err != nil {
			c.refuse(n, "has a %s that can never work: %v; choose another action", rule.Property, err)
		}
	}
}

// neverApplies returns nil if action can answer a failure of n or of a node
// that inherits from it, and otherwise the reason why it cannot for n.
func neverApplies(action bpmn.Action, kind bpmn.FailureKind, n *bpmn.Node) error {
	err := Applies(action, bestCase(n, kind))
	if err == nil || slices.ContainsFunc(n.Children, func(child *bpmn.Node) bool {
		return !child.ForCompensation && neverApplies(action, kind, child) == nil
	}) {
		return nil
	}
	return err
}

// bestCase is the situation in which the most actions apply to a failure of n.
func bestCase(n *bpmn.Node, kind bpmn.FailureKind) Situation {
	s := Situation{Node: n, Kind: kind, Holder: "somebody"}
	s.Running = kind == bpmn.FailureTimeout || kind == bpmn.FailureUnavailable || kind == bpmn.FailureExternal
	if n.Job != nil {
		s.Work = JobWork
	} else if n.UserTask != nil {
		s.Work = UserWork
	}
	if n.Policy.ReallocateTo != nil {
		s.Target = "somebody"
	}
	for scope := n; scope != nil; scope = scope.Parent {
		s.Compensating = s.Compensating || scope.ForCompensation
	}
	return s
}

func (c *checker) errorEnd(n *bpmn.Node) {
	code, ok := n.Event.Code.Literal()
	if !ok || n.Kind != bpmn.EndEvent || n.Event.Type != bpmn.ErrorEvent {
		return
	}
	for from := n; from.Parent != nil; from = from.Parent {
		// An interrupting event subprocess has closed itself and its siblings.
		interrupted := from.Kind == bpmn.EventSubprocess && from.Start != nil && from.Start.Event.Interrupting
		if Catcher(from.Parent, bpmn.ErrorEvent, code, !interrupted, true) != nil {
			return
		}
	}
	if _, answered := n.Policy.OnFailure[bpmn.FailureUncaught]; !answered {
		c.warn(n, "throws the error %q, which nothing in this process catches; unless a calling process does, "+
			"it becomes an incident: add an error boundary event or event subprocess", code)
	}
}
