package grpc_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/camunda-community-hub/zeebe-client-go/v8/pkg/pb"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/server"
	. "github.com/belay-bpmn/belay/server/internal/servertest"
)

// BenchmarkThreeTasks runs instances of three service tasks on disk, with streaming workers in the same process.
func BenchmarkThreeTasks(b *testing.B) {
	const callers = 256
	s := Start(b, engine.Config{Folder: b.TempDir()}, server.Config{})
	s.Deploy(b, "p", "a", "b", "c")
	gateway := s.Gateway(b, grpc.WithStaticStreamWindowSize(1<<20), grpc.WithStaticConnWindowSize(4<<20))
	ctx, stop := context.WithCancel(b.Context())
	defer stop()
	jobs := make(chan int64, callers)
	for _, jobType := range []string{"a", "b", "c"} {
		stream := Must(gateway.StreamActivatedJobs(ctx, &pb.StreamActivatedJobsRequest{Type: jobType, Timeout: 60_000}))(b)
		go func() {
			for job, err := stream.Recv(); err == nil; job, err = stream.Recv() {
				jobs <- job.Key
			}
		}()
	}
	for range callers {
		go func() {
			for {
				select {
				case key := <-jobs:
					// A lost completion shows as an instance that does not end.
					_, _ = gateway.CompleteJob(ctx, &pb.CompleteJobRequest{JobKey: key, Variables: `{"done":true}`})
				case <-ctx.Done():
					return
				}
			}
		}()
	}
	request := &pb.CreateProcessInstanceWithResultRequest{
		Request: &pb.CreateProcessInstanceRequest{BpmnProcessId: "p", Variables: `{"payload":"` + strings.Repeat("x", 200) + `"}`},
	}
	b.ReportAllocs()
	b.ResetTimer()
	var started atomic.Int64
	var group errgroup.Group
	for range callers {
		group.Go(func() (err error) {
			for err == nil && started.Add(1) <= int64(b.N) {
				_, err = gateway.CreateProcessInstanceWithResult(ctx, request)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "instances/s")
}
