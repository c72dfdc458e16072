package main

import (
	"context"
	"errors"

	"github.com/camunda-community-hub/zeebe-client-go/v8/pkg/pb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	"github.com/belay-bpmn/belay/engine"
)

// gateway has a connection for its workers and some for the other calls, as separate programs would.
type gateway struct {
	*rest
	connections []*grpc.ClientConn
	workers     pb.GatewayClient
	callers     chan pb.GatewayClient
}

func newGRPC(address string, r *rest) (*gateway, error) {
	const callers = 2
	g := &gateway{rest: r, callers: make(chan pb.GatewayClient, callers)}
	for range callers + 1 {
		connection, err := grpc.NewClient("passthrough:///"+address, grpc.WithTransportCredentials(insecure.NewCredentials()))
		if err != nil {
			return nil, errors.Join(err, g.close())
		}
		if g.workers != nil {
			g.callers <- g.workers
		}
		g.connections, g.workers = append(g.connections, connection), pb.NewGatewayClient(connection)
	}
	return g, nil
}

// caller gives the connections in turn.
func (g *gateway) caller() pb.GatewayClient {
	next := <-g.callers
	g.callers <- next
	return next
}

func statusOf[T any](_ T, err error) error {
	return busyIf(status.Code(err) == codes.ResourceExhausted, err)
}

func (g *gateway) deploy(ctx context.Context, files []engine.Resource) error {
	request := &pb.DeployResourceRequest{}
	for _, file := range files {
		request.Resources = append(request.Resources, &pb.Resource{Name: file.Name, Content: file.Content})
	}
	return statusOf(g.caller().DeployResource(ctx, request))
}

func creation(process, variables string) *pb.CreateProcessInstanceRequest {
	return &pb.CreateProcessInstanceRequest{BpmnProcessId: process, Version: -1, Variables: variables}
}

func (g *gateway) start(ctx context.Context, process, variables string) error {
	return statusOf(g.caller().CreateProcessInstance(ctx, creation(process, variables)))
}

func (g *gateway) run(ctx context.Context, process, variables string) (string, error) {
	result, err := g.caller().CreateProcessInstanceWithResult(ctx, &pb.CreateProcessInstanceWithResultRequest{
		Request: creation(process, variables), RequestTimeout: awaitLimit.Milliseconds(), FetchVariables: []string{"outcome"},
	})
	if err != nil {
		return "", statusOf(result, err)
	}
	parsed, err := engine.ParseVariables([]byte(result.Variables))
	return outcomeOf(parsed), err
}

func (g *gateway) publish(ctx context.Context, name, correlationKey string) error {
	return statusOf(g.caller().PublishMessage(ctx, &pb.PublishMessageRequest{Name: name, CorrelationKey: correlationKey, TimeToLive: timeToLive.Milliseconds()}))
}

func (g *gateway) broadcast(ctx context.Context, signal string) error {
	return statusOf(g.caller().BroadcastSignal(ctx, &pb.BroadcastSignalRequest{SignalName: signal}))
}

func (g *gateway) receive(ctx context.Context, wanted engine.JobRequest, take func(job)) error {
	stream, err := g.workers.StreamActivatedJobs(ctx, &pb.StreamActivatedJobsRequest{
		Type: wanted.Type, Worker: wanted.Worker, Timeout: wanted.Timeout.Milliseconds(), FetchVariable: wanted.Fetch,
	})
	for err == nil {
		var j *pb.ActivatedJob
		if j, err = stream.Recv(); err == nil {
			var variables engine.Variables
			variables, err = engine.ParseVariables([]byte(j.Variables))
			take(job{engine.Key(j.Key), variables})
		}
	}
	return statusOf(stream, err)
}

func (g *gateway) complete(ctx context.Context, job engine.Key, variables string) error {
	return statusOf(g.workers.CompleteJob(ctx, &pb.CompleteJobRequest{JobKey: int64(job), Variables: variables}))
}

func (g *gateway) giveUp(ctx context.Context, job engine.Key) error {
	return statusOf(g.workers.FailJob(ctx, &pb.FailJobRequest{JobKey: int64(job)}))
}

func (g *gateway) close() (err error) {
	for _, connection := range g.connections {
		err = errors.Join(err, connection.Close())
	}
	return errors.Join(err, g.rest.close())
}
