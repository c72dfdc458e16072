package otlp

import (
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/tracecontext"
)

func TestACollectorThatNeverAnswersHoldsUpNobody(t *testing.T) {
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}))
	defer collector.Close()
	for name, value := range map[string]string{"TRACES_EXPORTER": "otlp", "EXPORTER_OTLP_TRACES_PROTOCOL": "http/protobuf", "EXPORTER_OTLP_TRACES_ENDPOINT": collector.URL, "SDK_DISABLED": ""} {
		t.Setenv("OTEL_"+name, value)
	}
	var log strings.Builder
	tracer, err := Open(slog.New(slog.NewTextHandler(&log, nil)))
	if err != nil {
		t.Fatal(err)
	}
	const sent, inTheSDK = 10 * maxQueued, 2048 + 512
	spans := []api.Span{{Name: "s", Context: tracecontext.Read("00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01")}}
	for range sent {
		tracer.Export(spans)
	}
	if kept := sent - tracer.Lost(); kept > maxQueued+inTheSDK {
		t.Errorf("%d spans are in memory", kept)
	}
	tracer.Close()
	if warnings := strings.Count(log.String(), "spans are lost"); tracer.Lost() != sent || warnings != 1 {
		t.Errorf("%d of %d spans count as lost, with %d warnings", tracer.Lost(), sent, warnings)
	}
}
