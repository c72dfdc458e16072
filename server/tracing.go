package server

import (
	"cmp"
	"log/slog"

	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/tracecontext"
	"github.com/belay-bpmn/belay/server/internal/otlp"
)

// OpenTracer makes an engine.Config.Tracer that exports over OTLP, as the standard OTEL_* variables say.
// The tracer is nil if they ask for no export, or for one that Belay cannot do, which is logged.
//
// Call stop after the engine is closed. It sends what is left, for a few seconds at most.
func OpenTracer(log *slog.Logger) (_ api.Tracer, stop func()) {
	log = cmp.Or(log, slog.Default())
	tracer, err := otlp.Open(log)
	if err != nil {
		log.Error("no spans are exported", "error", err)
	}
	if tracer == nil {
		return nil, func() {}
	}
	return tracer, tracer.Close
}

// joinTrace gives a request's context the span that its headers name.
func joinTrace(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		request := c.Request()
		if ctx := tracecontext.OfRequest(request); ctx != request.Context() {
			c.SetRequest(request.WithContext(ctx))
		}
		return next(c)
	}
}
