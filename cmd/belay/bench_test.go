package main

import (
	"io"
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/internal/load"
	"github.com/belay-bpmn/belay/server"
)

func TestBenchCountsWhatTheServerCompleted(t *testing.T) {
	s := newSite(t, server.Config{GRPC: "127.0.0.1:0", Credentials: "write:ada:a-long-secret"})
	t.Setenv("BELAY_CREDENTIALS", "a-long-secret")
	total := 0
	for _, address := range []string{s.server.URL(), "grpc://" + s.server.GRPCAddress()} {
		for diagram, process := range map[string]string{"": "belay-bench", "../../fixtures/examples/trip-booking/trip-booking.bpmn": "trip-booking"} {
			var r benchReport
			s.read("bench --in-flight 2 --warmup 50ms --duration 500ms --server "+address+" "+diagram, &r)
			if r.ProcessID != process || r.Completed >= r.Total || r.PerSecond != float64(r.Completed)/0.5 || r.P50 <= 0 || r.P99 < r.P50 {
				t.Errorf("%s: %+v", address, r)
			}
			total += r.Total
		}
	}
	if found, err := load.Count(t.Context(), load.Server{URL: s.server.URL(), Authorization: "Bearer a-long-secret"}, "COMPLETED"); found != total {
		t.Errorf("the runs counted %d instances, and a search finds %d (%v)", total, found, err)
	}
	s.succeeds("instances list --state active", "No instances")
	s.fails("bench --in-flight 0", "at least one instance")
	s.stop()
	s.fails("bench", "no server answers")
	s.fails("bench --server grpc://"+s.server.GRPCAddress(), "deploying over gRPC")
	if len(load.Payload) != 200 {
		t.Errorf("the payload has %d bytes", len(load.Payload))
	}
}

func TestBenchWarnsOfWaitsThatItCannotEnd(t *testing.T) {
	for folder, want := range map[string]string{
		"loan-approval":        "review-loan is a user task",
		"payment-confirmation": "waits for a message",
		"trip-booking":         "",
	} {
		var notes strings.Builder
		workload, err := readWorkload([]string{examplesFolder + folder}, &notes)
		if said := notes.String(); err != nil || workload.ProcessID != folder || !strings.Contains(said, want) || strings.Contains(said, "warning") != (want != "") {
			t.Errorf("%s: the process %q, the error %v, and the notes:\n%s", folder, workload.ProcessID, err, said)
		}
	}
}

func TestBenchRunsTheProcessThatNoOtherCalls(t *testing.T) {
	const folder = examplesFolder + "bulk-shipment/"
	workload, err := readWorkload([]string{folder + "ship-parcel.bpmn", folder + "bulk-shipment.bpmn"}, io.Discard)
	if err != nil || workload.ProcessID != "bulk-shipment" {
		t.Errorf("the process is %q, and the error %v", workload.ProcessID, err)
	}
}
