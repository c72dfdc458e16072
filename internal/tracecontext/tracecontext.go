// Package tracecontext carries W3C Trace Context between headers, Go contexts and the store.
package tracecontext

import (
	"context"
	"encoding/hex"
	"net/http"
	"strings"

	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

// The names of the two headers.
const (
	Parent = "traceparent"
	State  = "tracestate"
)

// maxStateBytes is what the W3C asks everybody to pass on.
const maxStateBytes = 512

// With gives a context the span that the values of the two headers name. It
// ignores a traceparent that is malformed or repeated, and a malformed tracestate.
func With(ctx context.Context, parents, states []string) context.Context {
	if len(parents) != 1 {
		return ctx
	}
	return propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{Parent: parents[0], State: strings.Join(states, ",")})
}

// OfRequest is a request's context, with the span that its headers name unless it has one already.
func OfRequest(r *http.Request) context.Context {
	parents := r.Header["Traceparent"]
	if parents == nil || trace.SpanContextFromContext(r.Context()).IsValid() {
		return r.Context()
	}
	return With(r.Context(), parents, r.Header["Tracestate"])
}

// Headers gives the values of the two headers. state may be empty.
func Headers(span trace.SpanContext) (parent, state string) {
	state = span.TraceState().String()
	if len(state) > maxStateBytes {
		state = state[:max(strings.LastIndexByte(state[:maxStateBytes+1], ','), 0)] // whole entries go, the oldest first
	}
	return "00-" + span.TraceID().String() + "-" + span.SpanID().String() + "-" + span.TraceFlags().String(), state
}

// Of is the stored form of a context's span.
func Of(ctx context.Context) string { return Stored(trace.SpanContextFromContext(ctx)) }

// Stored is a span's traceparent followed by its tracestate, or empty if it has no trace.
// Unlike in a header, the span's id may be all zeros: such a trace has begun in Belay.
func Stored(span trace.SpanContext) string {
	if !span.HasTraceID() {
		return ""
	}
	parent, state := Headers(span)
	return parent + state
}

// Where the parts of the stored form begin.
const traceAt, spanAt, flagsAt, stateAt = 3, 36, 53, 55

// Read reverses Stored. Any other text gives a span that has no trace.
func Read(stored string) trace.SpanContext {
	if len(stored) < stateAt {
		return trace.SpanContext{}
	}
	raw, err := hex.DecodeString(stored[traceAt:spanAt-1] + stored[spanAt:flagsAt-1] + stored[flagsAt:stateAt])
	if err != nil {
		return trace.SpanContext{}
	}
	state, _ := trace.ParseTraceState(stored[stateAt:]) // empty if it is malformed
	return trace.NewSpanContext(trace.SpanContextConfig{
		TraceID: trace.TraceID(raw), SpanID: trace.SpanID(raw[16:]), TraceFlags: trace.TraceFlags(raw[24]), TraceState: state, Remote: true,
	})
}
