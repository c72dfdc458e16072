package grpc

import (
	"context"
	"strconv"

	"github.com/camunda-community-hub/zeebe-client-go/v8/pkg/pb"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/wire"
	"github.com/belay-bpmn/belay/server/internal/camunda"
)

func (g *gateway) DeployResource(ctx context.Context, request *pb.DeployResourceRequest) (*pb.DeployResourceResponse, error) {
	var r reader
	r.newer(request, nil)
	r.tenant(request.TenantId)
	var resources []engine.Resource
	for _, resource := range request.Resources {
		r.newer(resource, nil)
		resources = append(resources, engine.Resource{Name: resource.Name, Content: resource.Content})
	}
	if r.err != nil {
		return nil, r.err
	}
	deployment, err := g.engine.Deploy(ctx, resources...)
	return &pb.DeployResourceResponse{Key: int64(deployment.Key), Deployments: deployments(deployment.Definitions), TenantId: wire.DefaultTenant}, err
}

// DeployProcess is the older form of DeployResource, which zbctl still uses.
//
//nolint:staticcheck // its messages are deprecated
func (g *gateway) DeployProcess(ctx context.Context, request *pb.DeployProcessRequest) (*pb.DeployProcessResponse, error) {
	current := &pb.DeployResourceRequest{}
	for _, process := range request.Processes {
		current.Resources = append(current.Resources, &pb.Resource{Name: process.Name, Content: process.Definition})
	}
	deployed, err := g.DeployResource(ctx, current)
	response := &pb.DeployProcessResponse{Key: deployed.GetKey()}
	for _, deployment := range deployed.GetDeployments() {
		if process := deployment.GetProcess(); process != nil {
			response.Processes = append(response.Processes, process)
		}
	}
	return response, err
}

// deployments describes definitions. The protocol has no entry for a plain resource.
func deployments(definitions []api.Definition) (all []*pb.Deployment) {
	requirements := camunda.RequirementsByFile(definitions)
	for _, d := range definitions {
		key, version, entry := int64(d.Key), int32(d.Version), &pb.Deployment{}
		switch d.Kind {
		case api.ProcessKind:
			entry.Metadata = &pb.Deployment_Process{Process: &pb.ProcessMetadata{
				BpmnProcessId: d.ID, Version: version, ProcessDefinitionKey: key, ResourceName: d.FileName, TenantId: wire.DefaultTenant,
			}}
		case api.DecisionKind:
			entry.Metadata = &pb.Deployment_Decision{Decision: &pb.DecisionMetadata{
				DmnDecisionId: d.ID, DmnDecisionName: d.Name, Version: version, DecisionKey: key, TenantId: wire.DefaultTenant,
				DmnDecisionRequirementsId: requirements[d.File].ID, DecisionRequirementsKey: int64(requirements[d.File].Key),
			}}
		case api.RequirementsKind:
			entry.Metadata = &pb.Deployment_DecisionRequirements{DecisionRequirements: &pb.DecisionRequirementsMetadata{
				DmnDecisionRequirementsId: d.ID, DmnDecisionRequirementsName: d.Name, Version: version, DecisionRequirementsKey: key,
				ResourceName: d.FileName, TenantId: wire.DefaultTenant,
			}}
		case api.FormKind:
			entry.Metadata = &pb.Deployment_Form{Form: &pb.FormMetadata{FormId: d.ID, Version: version, FormKey: key, ResourceName: d.FileName, TenantId: wire.DefaultTenant}}
		default:
			continue
		}
		all = append(all, entry)
	}
	return all
}

func (g *gateway) DeleteResource(ctx context.Context, request *pb.DeleteResourceRequest) (*pb.DeleteResourceResponse, error) {
	const operationReference, deleteHistory = 2, 3
	var r reader
	newer := r.newer(request, schema{operationReference: varint, deleteHistory: varint})
	if r.err != nil {
		return nil, r.err
	}
	batch, err := camunda.DeleteResource(ctx, g.engine, engine.Key(request.ResourceKey), newer.flag(deleteHistory))
	const resourceKey, batchOperation = 1, 2
	response := encoded(nil).text(resourceKey, strconv.FormatInt(request.ResourceKey, 10))
	if batch != nil {
		const batchKey, batchType, deleteProcessInstance = 1, 2, 4
		response = response.message(batchOperation, encoded(nil).text(batchKey, strconv.FormatInt(int64(batch.Key), 10)).integer(batchType, deleteProcessInstance))
	}
	return extend(&pb.DeleteResourceResponse{}, response), err
}
