package grpc_test

import (
	"context"
	"strings"
	"testing"

	"github.com/camunda-community-hub/zeebe-client-go/v8/pkg/pb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"

	"github.com/belay-bpmn/belay/engine"
	. "github.com/belay-bpmn/belay/server/internal/servertest"
)

// firstWindow is how many jobs a stream gets before it has answered any.
const firstWindow = 32

// stream returns once a job has come through, which shows that the engine knows the worker.
func (r rig) stream(ctx context.Context, gateway pb.GatewayClient) pb.Gateway_StreamActivatedJobsClient {
	r.t.Helper()
	stream := Must(gateway.StreamActivatedJobs(ctx, &pb.StreamActivatedJobsRequest{Type: "a", Worker: "stream", Timeout: 600_000}))(r.t)
	r.create("p", "")
	r.complete(Must(stream.Recv())(r.t), "")
	return stream
}

func TestStuckWorkerNeitherHoardsNorSlows(t *testing.T) {
	const instances = 100
	r := newRig(t, engine.Config{})
	r.Deploy(t, "p", "a")
	// This worker reads no more, and the jobs are so large that sending to it blocks.
	r.stream(t.Context(), r.Gateway(t, grpc.WithStaticStreamWindowSize(64<<10)))
	for range instances {
		r.create("p", `{"x":"`+strings.Repeat("x", 8<<10)+`"}`)
	}
	other := Must(r.StreamActivatedJobs(t.Context(), &pb.StreamActivatedJobsRequest{Type: "a", Timeout: 600_000}))(t)
	for range instances - firstWindow {
		r.complete(Must(other.Recv())(t), "")
	}
	Equal(t, "jobs left on offer", len(r.ready("a")), 0)
}

func TestVanishedWorkerGivesBackWhatItNeverGot(t *testing.T) {
	r := newRig(t, engine.Config{})
	r.Deploy(t, "p", "a")
	conn := r.Dial(t, grpc.WithStaticStreamWindowSize(64<<10))
	r.stream(t.Context(), pb.NewGatewayClient(conn))
	for range 10 {
		r.create("p", `{"x":"`+strings.Repeat("x", 200<<10)+`"}`)
	}
	conn.Close()
	// Flow control lets one such job leave, and one more be buffered. The others come back long before their locks end.
	for range 8 {
		r.take("a")
	}
	r.create("p", `{"late":true}`)
	for r.take("a").Variables != `{"late":true}` {
	}
}

func TestWorkerThatStreamsAndPollsGetsEachJobOnce(t *testing.T) {
	const instances = firstWindow + 20
	r := newRig(t, engine.Config{})
	r.Deploy(t, "p", "a")
	stream := r.stream(t.Context(), r)
	for range instances {
		r.create("p", "")
	}
	seen := map[int64]bool{}
	polled := r.ready("a")
	for _, job := range polled {
		seen[job.Key] = true
	}
	for range instances - len(polled) {
		seen[Must(stream.Recv())(t).Key] = true
	}
	Equal(t, "polled and distinct jobs", []int{len(polled), len(seen)}, []int{instances - firstWindow, instances})
}

func TestBatchFitsWhatClientsAccept(t *testing.T) {
	r := newRig(t, engine.Config{})
	r.Deploy(t, "p", "a")
	for range 3 {
		r.create("p", `{"x":"`+strings.Repeat("x", 1500<<10)+`"}`)
	}
	Equal(t, "jobs in two batches", []int{len(r.ready("a")), len(r.ready("a"))}, "[2 1]")
}

func TestShutdownEndsStreamsAndWaits(t *testing.T) {
	r := newRig(t, engine.Config{})
	r.Deploy(t, "p", "a")
	r.Deploy(t, "q", "b")
	stream := r.stream(t.Context(), r)
	awaited := make(chan error)
	go func() {
		awaited <- errorOf(r.CreateProcessInstanceWithResult(t.Context(), &pb.CreateProcessInstanceWithResultRequest{Request: &pb.CreateProcessInstanceRequest{BpmnProcessId: "q"}}))
	}()
	r.take("b")
	Equal(t, "shutdown", r.Stop(), nil)
	refused(t, errorOf(stream.Recv()), codes.Unavailable)
	// Any code that clients retry would start the instance again.
	refused(t, <-awaited, codes.Internal, "runs on")
}
