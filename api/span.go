package api

import (
	"time"

	"go.opentelemetry.io/otel/trace"
)

// Tracer exports an engine's spans; server.OpenTracer makes one for OTLP.
// The engine calls Begin and Export between commands, so neither may wait.
type Tracer interface {
	// Begin chooses the trace of a new instance, and whether it is sampled.
	// caller is the span that has started the instance, and is not valid if there is none.
	Begin(caller trace.SpanContext) (trace.TraceID, trace.TraceFlags)
	// Export takes spans of sampled traces, once all that they tell of is committed.
	Export([]Span)
	// Lost counts the spans that it has taken and could not deliver.
	Lost() int64
}

// SpanKind says what a Span stands for.
type SpanKind string

// The kinds of span. The last three take no time.
const (
	InstanceSpan SpanKind = "instance"
	ElementSpan  SpanKind = "element"
	AttemptSpan  SpanKind = "attempt"
	IncidentSpan SpanKind = "incident"
	ActionSpan   SpanKind = "action"
	MessageSpan  SpanKind = "message"
)

// Span is something that has ended in a traced instance. It holds no variables.
type Span struct {
	Kind SpanKind
	Name string
	// Parent is not valid for an instance that began its trace. Link is the span that has sent a message.
	Context, Parent, Link trace.SpanContext
	Start, End            time.Time

	ProcessID              string
	Version                int
	Instance, Element      Key
	ElementID, ElementType string

	// Job, JobType, Attempt and Worker are set for an attempt, and Incident for an incident.
	Job, Incident   Key
	JobType, Worker string
	Attempt         int

	// Outcome says how an instance, an element or an attempt has ended.
	Outcome string
	// ErrorType is set if it has failed, and ErrorCode for a BPMN error. ErrorMessage is
	// only ever a worker's, since the engine's own messages may quote variables.
	ErrorType, ErrorCode, ErrorMessage string
}
