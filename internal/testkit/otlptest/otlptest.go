// Package otlptest runs the OpenTelemetry Collector's OTLP receiver, as built from
// receiver.go, on loopback. Where that is not on the PATH, the test is skipped.
package otlptest

import (
	"bufio"
	"encoding/json"
	"errors"
	"net"
	"os/exec"
	"slices"
	"testing"
	"time"
)

// Receiver is a running receiver.
type Receiver struct {
	// HTTP and GRPC are URLs for OTEL_EXPORTER_OTLP_ENDPOINT.
	HTTP, GRPC string
	requests   chan []byte
}

// Start starts a receiver, which runs until the test ends.
func Start(t testing.TB) *Receiver {
	t.Helper()
	program, err := exec.LookPath("otlp-receiver")
	if err != nil {
		t.Skip("otlp-receiver is not on the PATH; internal/testkit/otlptest/receiver.go says how to build it")
	}
	addresses := freeAddresses(t)
	command := exec.CommandContext(t.Context(), program, addresses[0], addresses[1])
	command.Stderr = t.Output()
	_, inputErr := command.StdinPipe() // it ends with the test's process, however that ends
	output, outputErr := command.StdoutPipe()
	if err := errors.Join(inputErr, outputErr, command.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = command.Wait() }) // it has been killed
	lines := bufio.NewReader(output)
	if _, err := lines.ReadString('\n'); err != nil {
		t.Fatal("the receiver did not start:", err)
	}
	r := &Receiver{HTTP: "http://" + addresses[0], GRPC: "http://" + addresses[1], requests: make(chan []byte, 1000)}
	go func() {
		for line, err := lines.ReadBytes('\n'); err == nil; line, err = lines.ReadBytes('\n') {
			r.requests <- line
		}
	}()
	return r
}

func freeAddresses(t testing.TB) (addresses [2]string) {
	for i := range addresses {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer l.Close()
		addresses[i] = l.Addr().String()
	}
	return addresses
}

// Span is a span as the receiver has understood it.
type Span struct {
	TraceID, SpanID, ParentSpanID, Name string
	Attributes                          Attributes
	Links                               []struct{ TraceID, SpanID string }
	Status                              struct {
		Code    int
		Message string
	}
	// Resource describes the sender.
	Resource Attributes
}

// Attributes holds texts and whole numbers.
type Attributes []struct {
	Key   string
	Value struct{ StringValue, IntValue string }
}

// Get is empty if there is no such attribute.
func (all Attributes) Get(key string) string {
	for _, a := range all {
		if a.Key == key {
			return a.Value.StringValue + a.Value.IntValue
		}
	}
	return ""
}

// Until gives the spans that arrive, up to the request that has one with this name.
func (r *Receiver) Until(t testing.TB, name string) (spans []Span) {
	t.Helper()
	for !slices.ContainsFunc(spans, func(s Span) bool { return s.Name == name }) {
		select {
		case request := <-r.requests:
			spans = append(spans, spansOf(t, request)...)
		case <-time.After(time.Minute):
			t.Fatalf("no span %q came, but only %v", name, spans)
		}
	}
	return spans
}

func spansOf(t testing.TB, text []byte) (spans []Span) {
	var request struct {
		ResourceSpans []struct {
			Resource   struct{ Attributes Attributes }
			ScopeSpans []struct{ Spans []Span }
		}
	}
	if err := json.Unmarshal(text, &request); err != nil {
		t.Fatal(err)
	}
	for _, resource := range request.ResourceSpans {
		for _, scope := range resource.ScopeSpans {
			for _, span := range scope.Spans {
				span.Resource = resource.Resource.Attributes
				spans = append(spans, span)
			}
		}
	}
	return spans
}
