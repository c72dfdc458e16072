package main

import (
	"log/slog"

	"github.com/go-logr/logr"
	"go.opentelemetry.io/otel"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/server"
)

// openTracer also has OpenTelemetry's SDK write to the server's log. That setting is the whole program's, so package server leaves it alone.
func openTracer(log *slog.Logger) (_ api.Tracer, stop func()) {
	otel.SetLogger(logr.FromSlogHandler(log.Handler()).WithName("OpenTelemetry"))
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { log.Warn("OpenTelemetry reports an error", "error", err) }))
	return server.OpenTracer(log)
}
