// Package spans describes traced instances to workers and to a Tracer.
//
// An instance stores only the span above it. The ids of its own spans follow
// from that and from keys, so every node, at any time, arrives at the same ones.
package spans

import (
	"crypto/sha256"
	"encoding/binary"
	"maps"

	"go.opentelemetry.io/otel/trace"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/tracecontext"
)

// Trace is a root instance's place in a trace.
type Trace struct{ above trace.SpanContext }

// Read reads what an instance has stored.
func Read(stored string) Trace { return Trace{tracecontext.Read(stored)} }

// Begin is what a new instance is to store, given the span that starts it, if any.
func Begin(tracer api.Tracer, caller string) string {
	above := tracecontext.Read(caller)
	id, flags := tracer.Begin(above)
	return tracecontext.Stored(above.WithTraceID(id).WithTraceFlags(flags))
}

// IsSampled reports whether the instance's spans are to be exported.
func (t Trace) IsSampled() bool { return t.above.IsSampled() }

// span is that of the entity with a key, or of one attempt at it. The span above
// goes into the id, since instances of two stores may share both a trace and a key.
// Running instances rely on this giving the same in every version.
func (t Trace) span(key api.Key, attempt int) trace.SpanContext {
	traceID, aboveID := t.above.TraceID(), t.above.SpanID()
	seed := append(append(make([]byte, 0, 40), traceID[:]...), aboveID[:]...)
	sum := sha256.Sum256(binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(seed, uint64(key)), uint64(attempt)))
	return t.above.WithSpanID(trace.SpanID(sum[:])).WithRemote(false)
}

// Below is the stored form for another instance that is to be a child of an element.
func (t Trace) Below(element api.Key, isExported bool) string {
	return tracecontext.Stored(t.parent(element, 0, isExported))
}

// parent is the span to name to others. Where Belay's own spans are not exported, it
// is the one above the instance, so that the trace has no hole.
func (t Trace) parent(key api.Key, attempt int, isExported bool) trace.SpanContext {
	if isExported || !t.above.HasSpanID() {
		return t.span(key, attempt)
	}
	return t.above
}

// AddHeaders tells a job's worker of the trace.
func (t Trace) AddHeaders(job *api.ActivatedJob, isExported bool) {
	headers := make(map[string]string, len(job.Headers)+2) // the job's are still the diagram's own
	maps.Copy(headers, job.Headers)
	parent, state := tracecontext.Headers(t.parent(job.Key, job.Attempt, isExported))
	if headers[tracecontext.Parent] = parent; state != "" {
		headers[tracecontext.State] = state
	}
	job.Headers = headers
}
