package grpc

import (
	"context"
	"strings"
	"time"

	"github.com/camunda-community-hub/zeebe-client-go/v8/pkg/pb"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/belay-bpmn/belay/internal/room"
	"github.com/belay-bpmn/belay/server/internal/access"
)

// service lists the calls. The generated list would read their requests before there is room.
func (g *gateway) service() *grpc.ServiceDesc {
	g.needs = map[string]access.Need{gatewayPrefix + "EvaluateConditional": access.Working} // see newerCall
	return &grpc.ServiceDesc{
		ServiceName: strings.Trim(gatewayPrefix, "/"), HandlerType: (*pb.GatewayServer)(nil),
		Methods: []grpc.MethodDesc{
			unary(g, "BroadcastSignal", access.Working, g.BroadcastSignal),
			unary(g, "CancelProcessInstance", access.Operating, g.CancelProcessInstance),
			unary(g, "CompleteJob", access.Working, g.CompleteJob),
			unary(g, "CreateProcessInstance", access.Working, g.CreateProcessInstance),
			unary(g, "CreateProcessInstanceWithResult", access.Working, g.CreateProcessInstanceWithResult),
			unary(g, "DeleteResource", access.Owning, g.DeleteResource),
			unary(g, "DeployProcess", access.Owning, g.DeployProcess),
			unary(g, "DeployResource", access.Owning, g.DeployResource),
			unary(g, "EvaluateDecision", access.Reading, g.EvaluateDecision),
			unary(g, "FailJob", access.Working, g.FailJob),
			unary(g, "MigrateProcessInstance", access.Operating, g.MigrateProcessInstance),
			unary(g, "ModifyProcessInstance", access.Operating, g.ModifyProcessInstance),
			unary(g, "PublishMessage", access.Working, g.PublishMessage),
			unary(g, "ResolveIncident", access.Operating, g.ResolveIncident),
			unary(g, "SetVariables", access.Operating, g.SetVariables),
			unary(g, "ThrowError", access.Working, g.ThrowError),
			unary(g, "Topology", access.Connecting, g.Topology),
			unary(g, "UpdateJobRetries", access.Working, g.UpdateJobRetries),
			unary(g, "UpdateJobTimeout", access.Working, g.UpdateJobTimeout),
		},
		Streams: []grpc.StreamDesc{
			jobStream(g, "ActivateJobs", access.Working, g.ActivateJobs),
			jobStream(g, "StreamActivatedJobs", access.Working, g.StreamActivatedJobs),
		},
	}
}

func unary[Request, Response any](g *gateway, name string, need access.Need, handle func(context.Context, *Request) (*Response, error)) grpc.MethodDesc {
	method := gatewayPrefix + name
	g.needs[method] = need
	return grpc.MethodDesc{MethodName: name, Handler: func(_ any, ctx context.Context, uncounted func(any) error, _ grpc.UnaryServerInterceptor) (_ any, err error) {
		if ctx, err = g.admit(ctx, method); err != nil {
			return nil, err
		}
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
func jobStream[Request, Response any, Stream interface{ Send(*Response) error }](g *gateway, name string, need access.Need, handle func(*Request, Stream) error) grpc.StreamDesc {
	g.needs[gatewayPrefix+name] = need
	return grpc.StreamDesc{StreamName: name, ServerStreams: true, Handler: func(_ any, stream grpc.ServerStream) error {
		request := new(Request)
		if err := stream.RecvMsg(request); err != nil {
			return err
		}
		return handle(request, any(&grpc.GenericServerStream[Request, Response]{ServerStream: stream}).(Stream))
	}}
}
