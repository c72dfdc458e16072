package faults

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/camunda-community-hub/zeebe-client-go/v8/pkg/pb"
	"github.com/go-json-experiment/json"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/client"
)

// connectGRPC never sends a call again by itself, which the ledger would miss.
func connectGRPC(address string) (*grpc.ClientConn, error) {
	return grpc.NewClient("passthrough:///"+address, grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDisableRetry(), grpc.WithUnaryInterceptor(asREST))
}

var httpStatuses = map[codes.Code]int{
	codes.InvalidArgument: http.StatusBadRequest, codes.NotFound: http.StatusNotFound, codes.FailedPrecondition: http.StatusConflict,
	codes.Unavailable: http.StatusServiceUnavailable, codes.ResourceExhausted: http.StatusServiceUnavailable,
}

// asREST gives a refusal the form that outcomeOf knows. A broken connection is UNAVAILABLE too, but has no trailer.
func asREST(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	var trailer metadata.MD
	err := invoke(ctx, method, request, reply, conn, append(options, grpc.Trailer(&trailer))...)
	if httpStatus, isRefusal := httpStatuses[status.Code(err)]; isRefusal && len(trailer) > 0 {
		return client.ReadAnswer(httpStatus, []byte(err.Error()), nil)
	}
	return err
}

// pollByGRPC is a worker that makes long polls.
func (u user) pollByGRPC() {
	for u.ctx.Err() == nil {
		worker := u.newTag()
		batches, err := u.anyNode().api().gateway.ActivateJobs(u.ctx, &pb.ActivateJobsRequest{
			Type: "work", Worker: worker, Timeout: lockMillis, MaxJobsToActivate: 2, RequestTimeout: 5000,
		})
		for err == nil {
			var batch *pb.ActivateJobsResponse
			batch, err = batches.Recv()
			for _, j := range batch.GetJobs() {
				u.takeByGRPC(j)
			}
		}
		if !errors.Is(err, io.EOF) {
			time.Sleep(retryPause)
		}
	}
}

// streamByGRPC is a worker that has jobs pushed to it. It works on each at once, before its lock runs out.
func (u user) streamByGRPC() {
	var working sync.WaitGroup
	defer working.Wait()
	for ; u.ctx.Err() == nil; time.Sleep(retryPause) {
		jobs, err := u.anyNode().api().gateway.StreamActivatedJobs(u.ctx, &pb.StreamActivatedJobsRequest{Type: "work", Worker: u.newTag(), Timeout: lockMillis})
		for err == nil {
			var j *pb.ActivatedJob
			if j, err = jobs.Recv(); err == nil {
				twin := u.twin()
				working.Go(func() { twin.takeByGRPC(j) })
			}
		}
	}
}

func (u user) takeByGRPC(given *pb.ActivatedJob) {
	j := job{Key: engine.Key(given.Key), Element: given.ElementId, Retries: int(given.Retries), byGRPC: true}
	if err := json.Unmarshal([]byte(given.Variables), &j.Variables); err != nil {
		u.find("the variables of job %d: %v", j.Key, err)
	}
	u.overGRPC.Add(1)
	u.take(j, given.Worker)
}

// grpcCall sends one attempt at a request.
type grpcCall func(ctx context.Context, gateway pb.GatewayClient, tag string) error

func (j job) completeByGRPC(ctx context.Context, gateway pb.GatewayClient, tag string) error {
	variables, err := json.Marshal(j.result(tag))
	if err == nil {
		_, err = gateway.CompleteJob(ctx, &pb.CompleteJobRequest{JobKey: int64(j.Key), Variables: string(variables)})
	}
	return err
}

func (j job) declineByGRPC(ctx context.Context, gateway pb.GatewayClient, tag string) error {
	_, err := gateway.ThrowError(ctx, &pb.ThrowErrorRequest{JobKey: int64(j.Key), ErrorCode: "DECLINED", ErrorMessage: tag})
	return err
}

func (j job) failByGRPC(ctx context.Context, gateway pb.GatewayClient, tag string) error {
	_, err := gateway.FailJob(ctx, &pb.FailJobRequest{JobKey: int64(j.Key), Retries: int32(j.Retries - 1), ErrorMessage: tag, RetryBackOff: 50})
	return err
}
