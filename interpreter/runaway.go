package interpreter

import (
	"cmp"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/state"
)

// Work can feed itself, with no outside command and no time passing. An instance
// rests once it has no step left and has set no timer that is already due. Until then:
//
//   - each scope counts the elements passed in it, against MaxHops;
//   - the root counts the bytes written since it began to go round in circles, against
//     MaxLoopBytes, so that work which is merely large is never counted. A command that
//     computes more than it writes counts a byte for each step of its expressions;
//   - the root keeps the state.Chain of signals that set it going, which the engine counts.

// isRunaway raises an incident if the element is one too many. No policy is
// asked, since one that goes on would go on for ever.
func (x *run) isRunaway(e *state.Element) bool {
	if root := x.state.Root(); x.Limits.MaxLoopBytes > 0 && root.Process.LoopBytes > x.Limits.MaxLoopBytes {
		root.Process.LoopBytes = 0
		x.touch(root)
		failure := runaway("a loop has written more than %d bytes, or taken as many steps of expressions, without reaching a wait state, "+
			"which is the limit (MaxLoopBytes); expected it to end, so check its exit condition", x.Limits.MaxLoopBytes)
		x.locate(e, failure)
		// The loop may be anywhere in the instance.
		x.act(e, remedy{Note: state.Note{Failure: failure, Action: bpmn.ActionSuspend}})
		return true
	}
	failure := cmp.Or(x.checkEntities(0), x.checkSettings(0))
	if scope := e.FlowScope(); scope != nil && scope.Hops > x.Limits.MaxHops {
		failure = runaway("%d elements were passed in %q without reaching a wait state, which is the limit (MaxHops); "+
			"expected the loop to end, so check its exit condition", x.Limits.MaxHops, scope.ID)
	} else if x.result.Chain != nil && x.result.Chain.IsSpent && sends(e.Node) {
		failure = runaway("signals or messages have kept causing each other without any wait, past the limit of %d of them (a tenth of MaxHops), "+
			"%d messages in a row (a hundredth) or %d bytes (MaxLoopBytes); expected them to end, so check what this one starts or triggers",
			x.Limits.MaxSignals(), x.Limits.MaxMessagesInARow(), x.Limits.MaxLoopBytes)
	}
	if failure != nil {
		x.failWithIncident(e, failure)
	}
	return failure != nil
}

func isThrow(node *bpmn.Node) bool { return node.Kind == bpmn.ThrowEvent || node.Kind == bpmn.EndEvent }

// sends reports whether an element throws a signal, or has the connector send a message.
func sends(node *bpmn.Node) bool {
	if node.Job == nil {
		return node.Event.Type == bpmn.SignalEvent && isThrow(node)
	}
	jobType, _ := node.Job.Type.Literal()
	return jobType == bpmn.MessageConnector
}

// MaxSignals bounds the signals of a chain that repeats. One costs about as much as ten elements.
func (l Limits) MaxSignals() int { return l.MaxHops / 10 }

// MaxMessagesInARow bounds the messages of such a chain that each wait for the one before, and so take commits of their own.
func (l Limits) MaxMessagesInARow() int { return max(l.MaxHops/100, 10) }

// checkEntities fails if the instance has no room for so many more entities.
func (x *run) checkEntities(added int) *state.Failure {
	if x.state.Size()+added <= x.Limits.MaxEntities {
		return nil
	}
	return runaway("the instance needs more than %d active elements, jobs and subscriptions, which is the limit (MaxEntities)", x.Limits.MaxEntities)
}

// checkSettings fails if the instance has no room for so many more bytes of evaluated settings.
func (x *run) checkSettings(added int) *state.Failure {
	if x.state.SettingBytes()+added <= x.Limits.MaxVariableBytes {
		return nil
	}
	return runaway("the instance's message names, correlation keys, job types, headers and lists of people take more than %d bytes, which is the limit (MaxVariableBytes); "+
		"expected them to be short", x.Limits.MaxVariableBytes)
}

func runaway(format string, args ...any) *state.Failure {
	return failed(bpmn.FailureUnknown, api.UnknownError, format, args...)
}

// recursionDepth is the nesting of calls that is taken for a recursion.
const recursionDepth = 8

// circles reports whether a scope has passed some element again and again, or is part of a recursion.
func circles(scope *state.Element) bool {
	return scope.Hops > 2*len(scope.Node.Children)+2 || scope.Instance.Process.Depth > recursionDepth
}

// countRunaway carries the counts over to the next command, or ends them if the instance rests.
func (x *run) countRunaway(hasSteps bool) {
	resting, isCircling := !hasSteps && (!x.setDueTimer || x.state.NextAlarm(x.now) == nil), false
	for _, scope := range x.hopped {
		if resting {
			scope.Hops = 0
		} else if !isCircling {
			isCircling = circles(scope)
		}
		scope.Hopped = false
		if scope.Hops != scope.RecordedHops {
			x.touch(scope)
		}
	}
	if x.state.Ended() || x.writer.Count() == 0 && len(x.stale) == 0 {
		return
	}
	root := x.state.Root()
	bytes, chain := root.Process.LoopBytes, cmp.Or(x.result.Chain, root.Process.Chain)
	if resting || x.state.Suspended() {
		bytes, chain = 0, nil
	} else if x.isTick && (isCircling || bytes > 0) {
		bytes += max(x.writer.Bytes(), int(x.meter.usage.Steps))
	}
	if bytes != root.Process.LoopBytes || chain != root.Process.Chain {
		root.Process.LoopBytes, root.Process.Chain = bytes, chain
		x.touch(root)
	}
}
