package grpc

import (
	"context"
	"strings"
	"time"

	"github.com/camunda-community-hub/zeebe-client-go/v8/pkg/pb"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/belay-bpmn/belay/internal/room"
)

// service lists the calls. The generated list would read their requests before there is room.
func (g *gateway) service() *grpc.ServiceDesc {
	return &grpc.ServiceDesc{
		ServiceName: strings.Trim(gatewayPrefix, "/"), HandlerType: (*pb.GatewayServer)(nil),
		Methods: []grpc.MethodDesc{
			unary(g, "BroadcastSignal", g.BroadcastSignal),
			unary(g, "CancelProcessInstance", g.CancelProcessInstance),
			unary(g, "CompleteJob", g.CompleteJob),
			unary(g, "CreateProcessInstance", g.CreateProcessInstance),
			unary(g, "CreateProcessInstanceWithResult", g.CreateProcessInstanceWithResult),
			unary(g, "DeleteResource", g.DeleteResource),
			unary(g, "DeployProcess", g.DeployProcess),
			unary(g, "DeployResource", g.DeployResource),
			unary(g, "EvaluateDecision", g.EvaluateDecision),
			unary(g, "FailJob", g.FailJob),
			unary(g, "MigrateProcessInstance", g.MigrateProcessInstance),
			unary(g, "ModifyProcessInstance", g.ModifyProcessInstance),
			unary(g, "PublishMessage", g.PublishMessage),
			unary(g, "ResolveIncident", g.ResolveIncident),
			unary(g, "SetVariables", g.SetVariables),
			unary(g, "ThrowError", g.ThrowError),
			unary(g, "Topology", g.Topology),
			unary(g, "UpdateJobRetries", g.UpdateJobRetries),
			unary(g, "UpdateJobTimeout", g.UpdateJobTimeout),
		},
		Streams: []grpc.StreamDesc{jobStream("ActivateJobs", g.ActivateJobs), jobStream("StreamActivatedJobs", g.StreamActivatedJobs)},
	}
}

func unary[Request, Response any](g *gateway, name string, handle func(context.Context, *Request) (*Response, error)) grpc.MethodDesc {
	method := gatewayPrefix + name
	return grpc.MethodDesc{MethodName: name, Handler: func(_ any, ctx context.Context, uncounted func(any) error, _ grpc.UnaryServerInterceptor) (_ any, err error) {
		defer g.finish(method, time.Now(), &err)
		request, place := new(Request), g.Requests.Place()
		defer place.Leave()
		if err := g.receive(ctx, place, request, uncounted); err != nil {
			return nil, err
		}
		if err := g.checkSize(any(request).(proto.Message)); err != nil {
			return nil, err
		}
		return handle(room.WithPlace(ctx, place), request)
	}}
}

// jobStream is a call with one request and any number of responses.
func jobStream[Request, Response any, Stream interface{ Send(*Response) error }](name string, handle func(*Request, Stream) error) grpc.StreamDesc {
	return grpc.StreamDesc{StreamName: name, ServerStreams: true, Handler: func(_ any, stream grpc.ServerStream) error {
		request := new(Request)
		if err := stream.RecvMsg(request); err != nil {
			return err
		}
		return handle(request, any(&grpc.GenericServerStream[Request, Response]{ServerStream: stream}).(Stream))
	}}
}
