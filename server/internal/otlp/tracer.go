// Package otlp exports the engine's spans with OpenTelemetry's SDK.
//
// The engine only puts spans in a bounded queue, and they are dropped if that is full.
// All that may be slow, or may wait for the collector, happens behind it.
package otlp

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/belay-bpmn/belay/api"
)

const (
	// maxQueued holds the spans of some of the largest commits. Each takes about half a kilobyte, and its texts.
	maxQueued = 16384
	// closePatience is how long a collector may hold up a shutdown.
	closePatience = 3 * time.Second
	scope         = "github.com/belay-bpmn/belay"
)

// Tracer is an api.Tracer.
type Tracer struct {
	// sampler decides as OTEL_TRACES_SAMPLER says, and exports nothing.
	sampler  trace.Tracer
	provider *sdk.TracerProvider
	delivery *delivery

	// queue has room for maxQueued lists, and so never fills before queued does.
	queue  chan []api.Span
	queued atomic.Int64
	// closing is closed by Close, and drained once the queue is then empty.
	closing, drained chan struct{}
	closeOnce        sync.Once
}

// Open starts a tracer. It gives nil if the variables ask for none.
func Open(log *slog.Logger) (*Tracer, error) {
	settings := readSettings()
	if settings.exporter == "none" {
		return nil, nil
	}
	exporter, err := settings.newExporter()
	if err != nil {
		return nil, err
	}
	service, err := resource.New(context.Background(), resource.WithAttributes(attribute.String("service.name", "belay")), resource.WithTelemetrySDK(), resource.WithFromEnv())
	if err != nil {
		log.Warn("a part of OTEL_RESOURCE_ATTRIBUTES is ignored", "error", err)
	}
	t := &Tracer{
		sampler: sdk.NewTracerProvider().Tracer(scope), delivery: newDelivery(exporter, log),
		queue: make(chan []api.Span, maxQueued), closing: make(chan struct{}), drained: make(chan struct{}),
	}
	// The batcher blocks when it is full, so that spans are dropped in one place, where they are counted.
	t.provider = sdk.NewTracerProvider(sdk.WithBatcher(t.delivery, sdk.WithBlocking()), sdk.WithResource(service), sdk.WithSampler(sdk.AlwaysSample()), sdk.WithIDGenerator(givenIDs{}))
	go t.drain()
	log.Info("exporting spans", "protocol", settings.protocol)
	return t, nil
}

// Begin is part of api.Tracer.
func (t *Tracer) Begin(caller trace.SpanContext) (trace.TraceID, trace.TraceFlags) {
	_, span := t.sampler.Start(trace.ContextWithSpanContext(context.Background(), caller), "")
	span.End()
	return span.SpanContext().TraceID(), span.SpanContext().TraceFlags()
}

// Export is part of api.Tracer.
func (t *Tracer) Export(spans []api.Span) {
	n := int64(len(spans))
	if t.queued.Add(n) > maxQueued {
		t.queued.Add(-n)
		t.delivery.lose(n, errQueueFull)
	} else if n > 0 {
		t.queue <- spans
	}
}

// Lost is part of api.Tracer.
func (t *Tracer) Lost() int64 { return t.delivery.lost.Load() }

func (t *Tracer) drain() {
	defer close(t.drained)
	tracer := t.provider.Tracer(scope)
	for isClosing := false; !isClosing || len(t.queue) > 0; {
		select {
		case spans := <-t.queue:
			for i := range spans {
				record(tracer, &spans[i])
			}
			t.queued.Add(-int64(len(spans)))
		case <-t.closing:
			isClosing = true
		}
	}
}

// Close sends what is left, or gives up on it.
func (t *Tracer) Close() {
	t.closeOnce.Do(func() {
		defer time.AfterFunc(closePatience, t.delivery.giveUp).Stop()
		close(t.closing)
		<-t.drained
		_ = t.provider.Shutdown(context.Background()) // the delivery has reported what was lost
		t.delivery.giveUp()
	})
}
