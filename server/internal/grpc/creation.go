package grpc

import (
	"context"

	"github.com/camunda-community-hub/zeebe-client-go/v8/pkg/pb"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/wire"
	"github.com/belay-bpmn/belay/server/internal/camunda"
)

func (g *gateway) CreateProcessInstance(ctx context.Context, request *pb.CreateProcessInstanceRequest) (*pb.CreateProcessInstanceResponse, error) {
	var r reader
	wanted := r.newInstance(ctx, request)
	if r.err != nil {
		return nil, r.err
	}
	instance, err := g.engine.Start(withTrace(ctx), wanted)
	const tags, businessID = 6, 7
	return extend(&pb.CreateProcessInstanceResponse{
		ProcessDefinitionKey: int64(instance.Definition), BpmnProcessId: instance.ProcessID, Version: int32(instance.Version),
		ProcessInstanceKey: int64(instance.Key), TenantId: wire.DefaultTenant,
	}, encoded(nil).text(tags, wanted.Tags...).text(businessID, wanted.BusinessID)), err
}

func (g *gateway) CreateProcessInstanceWithResult(ctx context.Context, request *pb.CreateProcessInstanceWithResultRequest) (*pb.CreateProcessInstanceWithResultResponse, error) {
	var r reader
	r.newer(request, nil)
	wanted := r.newInstance(ctx, request.Request)
	if r.err != nil {
		return nil, r.err
	}
	ctx, cancel := context.WithTimeout(ctx, camunda.RequestTimeout(request.RequestTimeout))
	defer cancel()
	result, err := g.engine.Run(withTrace(ctx), wanted)
	if wanted.IdempotencyKey != "" && engine.CodeOf(err) == engine.DeadlineExceeded {
		// Here a client's retry is welcome: it goes on waiting for the same instance.
		err = status.Error(codes.DeadlineExceeded, err.Error())
	}
	const tags, businessID = 7, 8
	return extend(&pb.CreateProcessInstanceWithResultResponse{
		ProcessDefinitionKey: int64(result.Definition), BpmnProcessId: result.ProcessID, Version: int32(result.Version),
		ProcessInstanceKey: int64(result.Key), Variables: string(camunda.Fetch(result.Variables, request.FetchVariables).JSON()), TenantId: wire.DefaultTenant,
	}, encoded(nil).text(tags, wanted.Tags...).text(businessID, wanted.BusinessID)), err
}

// The newer fields of CreateProcessInstanceRequest.
const creationReference, creationInstructions, creationTags, creationBusinessID = 7, 8, 9, 10

var creationSchema = schema{creationReference: varint, creationInstructions: delimited, creationTags: delimited, creationBusinessID: delimited}

func (r *reader) newInstance(ctx context.Context, request *pb.CreateProcessInstanceRequest) engine.NewInstance {
	r.tenant(request.GetTenantId())
	newer := r.newer(request, creationSchema)
	wanted := engine.NewInstance{
		ProcessID: request.GetBpmnProcessId(), Version: int(request.GetVersion()), Definition: wire.Key(request.GetProcessDefinitionKey()).Given(),
		Variables: r.variables(request.GetVariables()), Tags: newer.texts(creationTags), BusinessID: newer.text(creationBusinessID),
	}
	for _, instruction := range request.GetStartInstructions() {
		r.newer(instruction, nil)
		wanted.StartBefore = append(wanted.StartBefore, instruction.ElementId)
	}
	for _, data := range newer.messages(creationInstructions) {
		const terminate, afterElementID = 1, 1
		instruction := r.parse("ProcessInstanceCreationRuntimeInstruction", data, schema{terminate: delimited})
		termination := r.parse("TerminateProcessInstanceInstruction", instruction.message(terminate), schema{afterElementID: delimited})
		wanted.TerminateAfter = append(wanted.TerminateAfter, termination.text(afterElementID))
	}
	if keys := metadata.ValueFromIncomingContext(ctx, "idempotency-key"); len(keys) > 0 {
		wanted.IdempotencyKey = keys[0]
	}
	return wanted
}
