package load

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/camunda-community-hub/zeebe-client-go/v8/pkg/pb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	"github.com/belay-bpmn/belay/internal/wire"
)

type grpcProtocol struct {
	gateway  pb.GatewayClient
	workload Workload
	creation *pb.CreateProcessInstanceWithResultRequest
}

func connectGRPC(ctx context.Context, server Server, w Workload) (protocol, error) {
	scheme, address, _ := strings.Cut(server.URL, "://")
	transport := insecure.NewCredentials()
	if scheme == "grpcs" {
		transport = credentials.NewTLS(server.TLS)
	}
	options := []grpc.DialOption{
		grpc.WithTransportCredentials(transport), grpc.WithDisableRetry(), grpc.WithIdleTimeout(0),
		// Static windows spare the pings by which gRPC would otherwise size them.
		grpc.WithStaticStreamWindowSize(1 << 20), grpc.WithStaticConnWindowSize(4 << 20),
	}
	if server.Authorization != "" {
		options = append(options, grpc.WithPerRPCCredentials(headers{"authorization": server.Authorization}))
	}
	connection, err := grpc.NewClient("passthrough:///"+address, options...)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { connection.Close() })
	return &grpcProtocol{pb.NewGatewayClient(connection), w, &pb.CreateProcessInstanceWithResultRequest{
		Request:        &pb.CreateProcessInstanceRequest{BpmnProcessId: w.ProcessID, Version: -1, Variables: w.Variables, TenantId: wire.DefaultTenant},
		RequestTimeout: awaitLimit.Milliseconds(),
	}}, nil
}

// headers go with every call.
type headers map[string]string

func (h headers) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return h, nil
}

func (headers) RequireTransportSecurity() bool { return false }

func (p *grpcProtocol) deploy(ctx context.Context) error {
	request := &pb.DeployResourceRequest{TenantId: wire.DefaultTenant}
	for _, resource := range p.workload.Resources {
		request.Resources = append(request.Resources, &pb.Resource{Name: resource.Name, Content: resource.Content})
	}
	if _, err := p.gateway.DeployResource(ctx, request); err != nil {
		return fmt.Errorf("deploying over gRPC: %s", status.Convert(err).Message())
	}
	return nil
}

func (p *grpcProtocol) create(ctx context.Context, await bool) (err error) {
	if await {
		_, err = p.gateway.CreateProcessInstanceWithResult(ctx, p.creation)
	} else {
		_, err = p.gateway.CreateProcessInstance(ctx, p.creation.Request)
	}
	if code := status.Code(err); code == codes.DeadlineExceeded || code == codes.Aborted {
		return errNotDone
	}
	return busyOr(err)
}

func (p *grpcProtocol) complete(ctx context.Context, key int64, result string) error {
	_, err := p.gateway.CompleteJob(ctx, &pb.CompleteJobRequest{JobKey: key, Variables: result})
	if status.Code(err) == codes.NotFound {
		return errGone
	}
	return busyOr(err)
}

func busyOr(err error) error {
	if status.Code(err) == codes.ResourceExhausted {
		return errBusy
	}
	return err
}

// pollInterval is the pause between a streaming worker's polls, as in Camunda's Go client.
const pollInterval = 100 * time.Millisecond

// receivers streams and also polls, as real workers do: Camunda does not stream jobs that were already waiting.
func (p *grpcProtocol) receivers(jobType string, most int, take func(int64)) []func(context.Context) error {
	stream := func(ctx context.Context) error {
		jobs, err := p.gateway.StreamActivatedJobs(ctx, &pb.StreamActivatedJobsRequest{
			Type: jobType, Worker: workerName, Timeout: jobLock.Milliseconds(), TenantIds: []string{wire.DefaultTenant},
		})
		for job := new(pb.ActivatedJob); err == nil; {
			if err = jobs.RecvMsg(job); err == nil {
				take(job.Key)
			}
		}
		return fmt.Errorf("streaming jobs of type %q: %w", jobType, err)
	}
	poll := func(ctx context.Context) (err error) {
		for err == nil && sleep(ctx, pollInterval) {
			err = insist(ctx, func() error { return p.poll(ctx, jobType, most, take) })
		}
		return err
	}
	return []func(context.Context) error{stream, poll}
}

func (p *grpcProtocol) poll(ctx context.Context, jobType string, most int, take func(int64)) error {
	batches, err := p.gateway.ActivateJobs(ctx, &pb.ActivateJobsRequest{
		Type: jobType, Worker: workerName, Timeout: jobLock.Milliseconds(), TenantIds: []string{wire.DefaultTenant},
		MaxJobsToActivate: int32(most), RequestTimeout: longPoll.Milliseconds(),
	})
	for err == nil {
		var batch *pb.ActivateJobsResponse
		batch, err = batches.Recv()
		for _, job := range batch.GetJobs() {
			take(job.Key)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return busyOr(err)
}
