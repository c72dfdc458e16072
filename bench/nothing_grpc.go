package main

import (
	"context"

	"github.com/camunda-community-hub/zeebe-client-go/v8/pkg/pb"
	"google.golang.org/grpc"
)

type relayGateway struct {
	pb.UnimplementedGatewayServer
	*relay
}

func (r *relay) grpcServer() *grpc.Server {
	server := grpc.NewServer(grpc.NumStreamWorkers(512), grpc.StaticStreamWindowSize(1<<20), grpc.StaticConnWindowSize(4<<20))
	pb.RegisterGatewayServer(server, &relayGateway{relay: r})
	return server
}

func (*relayGateway) DeployResource(context.Context, *pb.DeployResourceRequest) (*pb.DeployResourceResponse, error) {
	return &pb.DeployResourceResponse{}, nil
}

func (g *relayGateway) CreateProcessInstanceWithResult(_ context.Context, request *pb.CreateProcessInstanceWithResultRequest) (*pb.CreateProcessInstanceWithResultResponse, error) {
	t, err := g.run(request.Request.Variables)
	if err != nil {
		return nil, err
	}
	return &pb.CreateProcessInstanceWithResultResponse{
		ProcessDefinitionKey: definitionKey, BpmnProcessId: processID, Version: 1, ProcessInstanceKey: t.key, Variables: t.variables, TenantId: defaultTenant,
	}, nil
}

func (g *relayGateway) CompleteJob(_ context.Context, request *pb.CompleteJobRequest) (*pb.CompleteJobResponse, error) {
	return &pb.CompleteJobResponse{}, g.complete(request.JobKey, request.Variables)
}

// ActivateJobs leaves all jobs to the streams.
func (*relayGateway) ActivateJobs(_ *pb.ActivateJobsRequest, stream pb.Gateway_ActivateJobsServer) error {
	<-stream.Context().Done()
	return nil
}

func (g *relayGateway) StreamActivatedJobs(request *pb.StreamActivatedJobsRequest, stream pb.Gateway_StreamActivatedJobsServer) error {
	for ctx := stream.Context(); ctx.Err() == nil; {
		for _, t := range g.take(ctx, request.Type, 1024) {
			err := stream.Send(&pb.ActivatedJob{
				Key: t.key, Type: request.Type, ProcessInstanceKey: t.key, BpmnProcessId: processID, ProcessDefinitionVersion: 1,
				ProcessDefinitionKey: definitionKey, ElementId: stepNames[t.step], ElementInstanceKey: t.key, CustomHeaders: "{}",
				Worker: request.Worker, Retries: 3, Deadline: deadline(request.Timeout), Variables: t.variables, TenantId: defaultTenant,
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}
