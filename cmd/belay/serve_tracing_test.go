package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/internal/testkit/otlptest"
)

func TestTheManualOfTracing(t *testing.T) {
	const traceID = "4bf92f3577b34da6a3ce929d0e0e4736"
	receiver := otlptest.Start(t)
	variable := regexp.MustCompile(`(?m)^(OTEL_\w+=)\S+ belay serve$`).FindStringSubmatch(readPage(t, "../../docs/tracing.md"))[1]
	server := startServeProcess(t, []string{variable + receiver.HTTP})
	job := server.curlAsIn("docs/tracing.md")
	if !strings.Contains(job, `"traceparent":"00-`+traceID) {
		t.Fatalf("the job has no trace: %s", job)
	}
	server.post("/v2/jobs/"+regexp.MustCompile(`"jobKey":"(\d+)"`).FindStringSubmatch(job)[1]+"/completion", "application/json", "{}", 204)
	server.terminate() // which sends what is left
	for _, span := range receiver.Until(t, "job reserve-flight") {
		if span.TraceID != traceID || span.Attributes.Get("belay.process.id") != "trip-booking" {
			t.Errorf("got %+v", span)
		}
	}
}
