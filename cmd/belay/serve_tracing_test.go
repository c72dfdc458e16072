package main

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/testkit/otlptest"
	"github.com/belay-bpmn/belay/internal/tracecontext"
	"github.com/belay-bpmn/belay/server"
)

func TestTheManualOfTracing(t *testing.T) {
	const traceID = "4bf92f3577b34da6a3ce929d0e0e4736"
	receiver := otlptest.Start(t)
	variable := regexp.MustCompile(`(?m)^(OTEL_\w+=)\S+ belay serve$`).FindStringSubmatch(readPage(t, "../../docs/tracing.md"))[1]
	process := startServeProcess(t, []string{variable + receiver.HTTP})
	job := process.curlAsIn("docs/tracing.md")
	if !strings.Contains(job, `"traceparent":"00-`+traceID) {
		t.Fatalf("the job has no trace: %s", job)
	}
	process.post("/v2/jobs/"+regexp.MustCompile(`"jobKey":"(\d+)"`).FindStringSubmatch(job)[1]+"/completion", "application/json", "{}", 204)
	process.terminate() // which sends what is left
	for _, span := range receiver.Until(t, "job reserve-flight") {
		if span.TraceID != traceID || span.Attributes.Get("belay.process.id") != "trip-booking" {
			t.Errorf("got %+v", span)
		}
	}
}

func TestOpenTelemetrysComplaintsGoToTheLog(t *testing.T) {
	log := startServeProcess(t, []string{
		"OTEL_EXPORTER_OTLP_ENDPOINT=" + otlptest.Start(t).HTTP, "OTEL_EXPORTER_OTLP_HEADERS=authorization=private%zz", "OTEL_TRACES_SAMPLER=sometimes",
	}, "--log-format=json", "--log-level=debug").terminate()
	for line := range strings.Lines(log) {
		if !json.Valid([]byte(line)) || strings.Contains(line, "private") {
			t.Errorf("the log has %q", line)
		}
	}
	if !strings.Contains(log, "OTEL_EXPORTER_OTLP_HEADERS") || !strings.Contains(log, "sampler") {
		t.Errorf("the log does not say what is wrong:\n%s", log)
	}
}

func TestAWorkersProgramIsToldItsTrace(t *testing.T) {
	const parent = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"
	s := newSite(t, server.Config{})
	s.succeeds("deploy " + paymentFile)
	s.work("", `echo "{\"parent\":\"$TRACEPARENT\"}"`)
	result, err := s.engine.Run(tracecontext.With(t.Context(), []string{parent}, nil), engine.NewInstance{ProcessID: "payment"})
	if err != nil || !strings.Contains(string(result.Variables.JSON()), parent) {
		t.Errorf("got %s, %v", result.Variables.JSON(), err)
	}
}

func TestWhatAProgramMisprintsStaysOutOfSpans(t *testing.T) {
	receiver := otlptest.Start(t)
	process := startServeProcess(t, []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + receiver.HTTP, "OTEL_BSP_SCHEDULE_DELAY=10"})
	t.Setenv("BELAY_SERVER", process.url)
	t.Setenv("BELAY_CREDENTIALS", "")
	s := &site{T: t}
	s.succeeds("deploy " + paymentFile)
	s.succeeds(`start payment --variables '{"pin":"private"}'`)
	_, _, stop := s.work("", "echo got $(cat)")
	spans := receiver.Until(t, "incident")
	stop()
	s.succeeds("incidents list --json", "private")
	if got := fmt.Sprint(spans); strings.Contains(got, "private") || !strings.Contains(got, tracecontext.Misprinted) {
		t.Errorf("got %s", got)
	}
}
