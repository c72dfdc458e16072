package execution

import (
	"github.com/belay-bpmn/belay/engine/internal/spans"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/interpreter"
)

// traceOfStart is the trace for a new instance, given the span that starts it, if any.
func (t *Tx) traceOfStart(caller string) string {
	if t.node.Tracer == nil {
		return caller
	}
	return spans.Begin(t.node.Tracer, caller)
}

// traceBelow is the trace for an instance that a root starts.
func (t *Tx) traceBelow(root *state.Element) string {
	return spans.Read(root.Process.Trace).Below(root.Key, t.node.Tracer != nil)
}

// trace is for the command of a traced instance. It gives a job its headers, and has the spans leave after the commit.
func (t *Tx) trace(root *state.Element, command interpreter.Command, result interpreter.Result) {
	tracer := t.node.Tracer
	done := spans.Command{Trace: spans.Read(root.Process.Trace), Compiled: t.node.Compiled, Now: result.Records[0].At}
	if result.Job != nil {
		done.AddHeaders(result.Job, tracer != nil)
	}
	if tracer == nil || !done.IsSampled() {
		return
	}
	if trigger, ok := command.(interpreter.Trigger); ok {
		done.Sender = trigger.Trace
	}
	if ended := done.Spans(result); len(ended) > 0 {
		t.AfterCommit(func() { tracer.Export(ended) })
	}
}
