package server_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/camunda-community-hub/zeebe-client-go/v8/pkg/pb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/testkit/enginetest"
	"github.com/belay-bpmn/belay/server"
	"github.com/belay-bpmn/belay/server/internal/servertest"
)

// leastMemory has room for one request of 2 MiB.
var leastMemory = engine.Config{Limits: engine.Limits{MemoryBytes: 64 << 20}}

func TestLargeRequestsWaitForRoomAndSmallerOnesDoNot(t *testing.T) {
	s := servertest.Start(t, leastMemory, server.Config{Limits: server.Limits{TransferTimeout: time.Second}})
	gateway := s.Gateway(t)
	variables := func(size int) string { return `{"x":"` + strings.Repeat("x", size) + `"}` }
	overGRPC := func(size int, options ...grpc.CallOption) codes.Code {
		_, err := gateway.PublishMessage(t.Context(), &pb.PublishMessageRequest{Name: "m", Variables: variables(size)}, options...)
		return status.Code(err)
	}
	overHTTP := func(size int, wrap func(io.Reader) io.Reader) int {
		body := wrap(strings.NewReader(`{"name":"m","variables":` + variables(size) + `}`))
		response, err := http.Post(s.URL()+"/v2/messages/publication", "application/json", body)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		return response.StatusCode
	}
	plain, chunked := func(r io.Reader) io.Reader { return r }, func(r io.Reader) io.Reader { return io.MultiReader(r) }
	for what, isRefused := range map[string]func() bool{
		"gRPC":            func() bool { return overGRPC(1500_000) == codes.ResourceExhausted },
		"compressed gRPC": func() bool { return overGRPC(100_000, grpc.UseCompressor("gzip")) == codes.ResourceExhausted },
		"chunked HTTP":    func() bool { return overHTTP(100_000, chunked) == http.StatusServiceUnavailable },
	} {
		// The server asks for the body once it has room for it.
		stalled := servertest.Must(net.Dial("tcp", strings.TrimPrefix(s.URL(), "http://")))(t)
		fmt.Fprintf(stalled, "POST /v2/messages/publication HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n", 2<<20)
		servertest.Must(stalled.Read(make([]byte, 100)))(t)
		if !isRefused() {
			t.Errorf("%s: a large request was read though there was no room", what)
		}
		if overGRPC(100_000) != codes.OK || overHTTP(100_000, plain) != http.StatusOK || overHTTP(10, chunked) != http.StatusOK {
			t.Error("a smaller request was refused")
		}
		stalled.Close()
		if isRefused() {
			t.Errorf("%s: the room was not given back", what)
		}
	}
}

func TestACallerWhoWaitsForAResultLeavesRoomForTheWorker(t *testing.T) {
	s := servertest.Start(t, leastMemory, server.Config{})
	servertest.Must(s.Engine.Deploy(t.Context(), enginetest.Process("p", enginetest.Task("work"))))(t)
	gateway, large := s.Gateway(t), `{"x":"`+strings.Repeat("x", 1500_000)+`"}`
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	ended := make(chan error)
	go func() {
		_, err := gateway.CreateProcessInstanceWithResult(ctx, &pb.CreateProcessInstanceWithResultRequest{
			Request: &pb.CreateProcessInstanceRequest{BpmnProcessId: "p", Version: -1, Variables: large}, RequestTimeout: 60_000,
		})
		ended <- err
	}()
	jobs := servertest.Must(s.Engine.ActivateJobs(ctx, enginetest.Request("work", 1), time.Minute))(t)
	servertest.Must(gateway.CompleteJob(ctx, &pb.CompleteJobRequest{JobKey: int64(jobs[0].Key), Variables: large}))(t)
	if err := <-ended; err != nil {
		t.Fatal(err)
	}
}

func TestJobsThatAGRPCClientDoesNotReadAreTakenBack(t *testing.T) {
	s := servertest.Start(t, engine.Config{}, server.Config{Limits: server.Limits{TransferTimeout: time.Second}})
	s.Deploy(t, "p", "work")
	reader := s.Gateway(t)
	start := &pb.CreateProcessInstanceRequest{BpmnProcessId: "p", Version: -1, Variables: `{"x":"` + strings.Repeat("x", 1<<20) + `"}`}
	servertest.Must(reader.CreateProcessInstance(t.Context(), start))(t)
	request := &pb.ActivateJobsRequest{Type: "work", Timeout: 3600_000, MaxJobsToActivate: 1, RequestTimeout: 30_000}
	unread := servertest.Must(s.Gateway(t, grpc.WithStaticStreamWindowSize(64<<10)).ActivateJobs(t.Context(), request))(t)
	servertest.Must(unread.Header())(t) // which comes with the job's first bytes

	answer := servertest.Must(servertest.Must(reader.ActivateJobs(t.Context(), request))(t).Recv())(t)
	servertest.Equal(t, "the jobs of the worker that reads", len(answer.Jobs), 1)
	_, err := unread.Recv()
	servertest.Equal(t, "the code for the other", status.Code(err), codes.Unavailable)
}

func TestAStreamThatIsNotReadLosesItsRoomToOneThatIs(t *testing.T) {
	for name, options := range map[string][]grpc.CallOption{"plain": nil, "compressed": {grpc.UseCompressor("gzip")}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := servertest.Start(t, leastMemory, server.Config{Limits: server.Limits{TransferTimeout: 3 * time.Second}})
			s.Deploy(t, "p", "work")
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			reader, request := s.Gateway(t), &pb.StreamActivatedJobsRequest{Type: "work", Timeout: 3600_000}
			start := &pb.CreateProcessInstanceRequest{BpmnProcessId: "p", Version: -1, Variables: `{"x":"` + strings.Repeat("x", 1500_000) + `"}`}
			servertest.Must(reader.CreateProcessInstance(ctx, start))(t)
			servertest.Must(reader.CreateProcessInstance(ctx, start))(t)
			unread := servertest.Must(s.Gateway(t, grpc.WithStaticStreamWindowSize(64<<10)).StreamActivatedJobs(ctx, request, options...))(t)
			for servertest.Must(s.Engine.JobType(ctx, "work", ""))(t).Active == 0 {
				time.Sleep(10 * time.Millisecond)
			}

			// The first job may have arrived, so it stays locked. The second comes once the connection is closed.
			servertest.Must(servertest.Must(reader.StreamActivatedJobs(ctx, request))(t).Recv())(t)
			_, err := unread.Recv()
			servertest.Equal(t, "the code for the other", status.Code(err), codes.Unavailable)
		})
	}
}

func TestAStreamMayPauseWhileNobodyNeedsItsRoom(t *testing.T) {
	const timeout = 200 * time.Millisecond
	s := servertest.Start(t, engine.Config{}, server.Config{Limits: server.Limits{TransferTimeout: timeout}})
	s.Deploy(t, "p", "work")
	for range 2 {
		servertest.Must(s.Engine.Start(t.Context(), engine.NewInstance{ProcessID: "p", Variables: servertest.Must(engine.ParseVariables([]byte(`{"x":"` + strings.Repeat("x", 1<<20) + `"}`)))(t)}))(t)
	}
	request := &pb.StreamActivatedJobsRequest{Type: "work", Timeout: 3600_000}
	paused := servertest.Must(s.Gateway(t, grpc.WithStaticStreamWindowSize(64<<10)).StreamActivatedJobs(t.Context(), request))(t)
	for servertest.Must(s.Engine.JobType(t.Context(), "work", ""))(t).Active < 2 {
		time.Sleep(10 * time.Millisecond)
	}
	time.Sleep(3 * timeout)

	first, second := servertest.Must(paused.Recv())(t), servertest.Must(paused.Recv())(t)
	servertest.Equal(t, "the jobs differ", first.Key != second.Key, true)
}
