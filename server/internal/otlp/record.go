package otlp

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/belay-bpmn/belay/api"
)

// record hands the SDK a span that has already ended.
func record(tracer trace.Tracer, s *api.Span) {
	ctx := context.WithValue(trace.ContextWithSpanContext(context.Background(), s.Parent), givenIDs{}, s.Context)
	options := []trace.SpanStartOption{trace.WithTimestamp(s.Start), trace.WithAttributes(attributes(s)...)}
	if s.Link.IsValid() {
		options = append(options, trace.WithLinks(trace.Link{SpanContext: s.Link}))
	}
	if kind, ok := spanKinds[s.Kind]; ok {
		options = append(options, trace.WithSpanKind(kind))
	}
	_, span := tracer.Start(ctx, valid(s.Name), options...)
	if s.ErrorType != "" {
		span.SetStatus(codes.Error, valid(cmp.Or(s.ErrorMessage, s.ErrorType)))
	}
	span.End(trace.WithTimestamp(s.End))
}

var spanKinds = map[api.SpanKind]trace.SpanKind{api.AttemptSpan: trace.SpanKindProducer, api.MessageSpan: trace.SpanKindConsumer}

// valid is needed because one text that is not UTF-8 would cost its whole batch.
func valid(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

func attributes(s *api.Span) []attribute.KeyValue {
	all := make([]attribute.KeyValue, 0, 16)
	text := func(name, value string) {
		if value != "" {
			all = append(all, attribute.String(name, valid(value)))
		}
	}
	// Keys are text, as in the REST API.
	key := func(name string, value api.Key) {
		if value != 0 {
			text(name, strconv.FormatInt(int64(value), 10))
		}
	}
	number := func(name string, value int) {
		if value != 0 {
			all = append(all, attribute.Int(name, value))
		}
	}
	text("belay.kind", string(s.Kind))
	text("belay.process.id", s.ProcessID)
	number("belay.process.version", s.Version)
	key("belay.instance.key", s.Instance)
	text("belay.element.id", s.ElementID)
	text("belay.element.type", s.ElementType)
	key("belay.element.key", s.Element)
	text("belay.job.type", s.JobType)
	key("belay.job.key", s.Job)
	number("belay.job.attempt", s.Attempt)
	text("belay.job.worker", s.Worker)
	key("belay.incident.key", s.Incident)
	text("belay.outcome", s.Outcome)
	text("belay.error.code", s.ErrorCode)
	text("error.type", s.ErrorType)
	return all
}

// givenIDs has the SDK use the ids that the engine has derived. It is also their key in the context.
type givenIDs struct{}

func (g givenIDs) NewIDs(ctx context.Context) (trace.TraceID, trace.SpanID) {
	given := ctx.Value(g).(trace.SpanContext)
	return given.TraceID(), given.SpanID()
}

func (g givenIDs) NewSpanID(ctx context.Context, _ trace.TraceID) trace.SpanID {
	_, id := g.NewIDs(ctx)
	return id
}
