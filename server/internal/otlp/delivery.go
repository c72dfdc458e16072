package otlp

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	sdk "go.opentelemetry.io/otel/sdk/trace"
)

var errQueueFull = errors.New("they come faster than the collector takes them; see that it answers, or sample with OTEL_TRACES_SAMPLER")

// warningPause keeps a collector that is down from filling the log.
const warningPause = time.Minute

// delivery is an exporter that counts and reports what is lost, and that can be told to give up.
type delivery struct {
	sdk.SpanExporter
	log      *slog.Logger
	patience context.Context
	giveUp   context.CancelFunc
	lost     atomic.Int64
	// warnedAt is in Unix nanoseconds.
	warnedAt atomic.Int64
}

func newDelivery(exporter sdk.SpanExporter, log *slog.Logger) *delivery {
	d := &delivery{SpanExporter: exporter, log: log}
	d.patience, d.giveUp = context.WithCancel(context.Background())
	return d
}

// ExportSpans returns no error, since the SDK would print each one, and past Belay's log.
func (d *delivery) ExportSpans(ctx context.Context, spans []sdk.ReadOnlySpan) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(d.patience, cancel)()
	err := d.patience.Err()
	if err == nil {
		err = d.SpanExporter.ExportSpans(ctx, spans)
	}
	if err != nil {
		d.lose(int64(len(spans)), err)
	}
	return nil
}

func (d *delivery) lose(spans int64, cause error) {
	lost, now, last := d.lost.Add(spans), time.Now().UnixNano(), d.warnedAt.Load()
	if now-last > int64(warningPause) && d.warnedAt.CompareAndSwap(last, now) {
		d.log.Warn("spans are lost", "soFar", lost, "error", cause)
	}
}
