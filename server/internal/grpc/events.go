package grpc

import (
	"context"

	"github.com/camunda-community-hub/zeebe-client-go/v8/pkg/pb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/wire"
)

func (g *gateway) PublishMessage(ctx context.Context, request *pb.PublishMessageRequest) (*pb.PublishMessageResponse, error) {
	var r reader
	r.newer(request, nil)
	r.tenant(request.TenantId)
	message := engine.Message{
		Name: request.Name, CorrelationKey: request.CorrelationKey, ID: request.MessageId,
		TimeToLive: wire.Millis(request.TimeToLive).Duration(), Variables: r.variables(request.Variables),
	}
	if r.err != nil {
		return nil, r.err
	}
	correlation, err := g.engine.Publish(withTrace(ctx), message)
	return &pb.PublishMessageResponse{Key: int64(correlation.Message), TenantId: wire.DefaultTenant}, err
}

func (g *gateway) BroadcastSignal(ctx context.Context, request *pb.BroadcastSignalRequest) (*pb.BroadcastSignalResponse, error) {
	var r reader
	r.newer(request, nil)
	r.tenant(request.TenantId)
	variables := r.variables(request.Variables)
	if r.err != nil {
		return nil, r.err
	}
	key, err := g.engine.Broadcast(ctx, request.SignalName, variables)
	return &pb.BroadcastSignalResponse{Key: int64(key), TenantId: wire.DefaultTenant}, err
}

// newerCall answers the calls that the stubs lack. An Empty keeps all its fields as unknown ones.
func (g *gateway) newerCall(_ any, stream grpc.ServerStream) error {
	if method, _ := grpc.MethodFromServerStream(stream); method != gatewayPrefix+"EvaluateConditional" {
		return status.Errorf(codes.Unimplemented, "Belay has no call %.200q", method)
	}
	request := &emptypb.Empty{}
	if err := stream.RecvMsg(request); err != nil {
		return err
	}
	response, err := g.evaluateConditional(stream.Context(), request)
	if err != nil {
		return err
	}
	return stream.SendMsg(extend(&emptypb.Empty{}, response))
}

func (g *gateway) evaluateConditional(ctx context.Context, request *emptypb.Empty) (response encoded, err error) {
	const tenant, definitionKey, variablesJSON = 1, 2, 3
	r := reader{g.checkSize(request)}
	given := r.parse("EvaluateConditionalRequest", request.ProtoReflect().GetUnknown(), schema{tenant: delimited, definitionKey: varint, variablesJSON: delimited})
	r.tenant(given.text(tenant))
	variables := r.variables(given.text(variablesJSON))
	if r.err != nil {
		return nil, r.err
	}
	key, instances, err := g.engine.EvaluateConditions(withTrace(ctx), wire.Key(given.integer(definitionKey)).Given(), variables)
	const started, evaluationKey, responseTenant = 1, 2, 3
	for _, instance := range instances {
		const definitionKey, instanceKey = 1, 2
		response = response.message(started, encoded(nil).integer(definitionKey, int64(instance.Definition)).integer(instanceKey, int64(instance.Key)))
	}
	return response.integer(evaluationKey, int64(key)).text(responseTenant, wire.DefaultTenant), err
}
