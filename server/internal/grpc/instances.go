package grpc

import (
	"context"

	"github.com/camunda-community-hub/zeebe-client-go/v8/pkg/pb"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/wire"
	"github.com/belay-bpmn/belay/server/internal/access"
)

func (g *gateway) CancelProcessInstance(ctx context.Context, request *pb.CancelProcessInstanceRequest) (*pb.CancelProcessInstanceResponse, error) {
	const operationReference = 2
	var r reader
	r.newer(request, schema{operationReference: varint})
	return &pb.CancelProcessInstanceResponse{}, g.do(ctx, &r, engine.Cancel{Instance: engine.Key(request.ProcessInstanceKey), Actor: access.Actor(ctx)})
}

func (g *gateway) ResolveIncident(ctx context.Context, request *pb.ResolveIncidentRequest) (*pb.ResolveIncidentResponse, error) {
	const operationReference = 2
	var r reader
	r.newer(request, schema{operationReference: varint})
	return &pb.ResolveIncidentResponse{}, g.do(ctx, &r, engine.ResolveIncident{Incident: engine.Key(request.IncidentKey), Actor: access.Actor(ctx)})
}

// SetVariables answers with the element's key, since the command has none of its own.
func (g *gateway) SetVariables(ctx context.Context, request *pb.SetVariablesRequest) (*pb.SetVariablesResponse, error) {
	const operationReference = 4
	var r reader
	r.newer(request, schema{operationReference: varint})
	command := engine.SetVariables{Element: engine.Key(request.ElementInstanceKey), Variables: r.variables(request.Variables), Local: request.Local}
	return &pb.SetVariablesResponse{Key: request.ElementInstanceKey}, g.do(ctx, &r, command)
}

func (g *gateway) ModifyProcessInstance(ctx context.Context, request *pb.ModifyProcessInstanceRequest) (*pb.ModifyProcessInstanceResponse, error) {
	const operationReference, moveInstructions = 4, 5
	var r reader
	command := engine.Modify{Instance: engine.Key(request.ProcessInstanceKey), Actor: access.Actor(ctx)}
	for _, instruction := range request.ActivateInstructions {
		r.newer(instruction, nil)
		activation := api.Activation{ElementID: instruction.ElementId, Ancestor: wire.Key(instruction.AncestorElementInstanceKey).Given()}
		for _, scoped := range instruction.VariableInstructions {
			r.newer(scoped, nil)
			activation.Variables = append(activation.Variables, api.ScopedVariables{ScopeID: scoped.ScopeId, Variables: r.variables(scoped.Variables)})
		}
		command.Activate = append(command.Activate, activation)
	}
	for _, instruction := range request.TerminateInstructions {
		const elementID = 2
		id := r.newer(instruction, schema{elementID: delimited}).text(elementID)
		command.Terminate = append(command.Terminate, api.Selection{Element: wire.Key(instruction.ElementInstanceKey).Given(), ElementID: id})
	}
	for _, data := range r.newer(request, schema{operationReference: varint, moveInstructions: delimited}).messages(moveInstructions) {
		command.Move = append(command.Move, r.move(data))
	}
	return &pb.ModifyProcessInstanceResponse{}, g.do(ctx, &r, command)
}

func (r *reader) move(data []byte) api.Move {
	// The last two ask for the scope that source and target share, which a move takes unless it names another.
	const sourceKey, sourceID, targetID, variableInstructions, ancestorKey, inferAncestor, useSourceParent = 1, 2, 3, 4, 5, 6, 7
	instruction := r.parse("MoveInstruction", data, schema{
		sourceKey: varint, sourceID: delimited, targetID: delimited, variableInstructions: delimited, ancestorKey: varint, inferAncestor: varint, useSourceParent: varint,
	})
	move := api.Move{
		From: api.Selection{Element: wire.Key(instruction.integer(sourceKey)).Given(), ElementID: instruction.text(sourceID)},
		To:   api.Activation{ElementID: instruction.text(targetID), Ancestor: wire.Key(instruction.integer(ancestorKey)).Given()},
	}
	for _, data := range instruction.messages(variableInstructions) {
		const variables, scopeID = 1, 2
		scoped := r.parse("VariableInstruction", data, schema{variables: delimited, scopeID: delimited})
		move.To.Variables = append(move.To.Variables, api.ScopedVariables{ScopeID: scoped.text(scopeID), Variables: r.variables(scoped.text(variables))})
	}
	return move
}

func (g *gateway) MigrateProcessInstance(ctx context.Context, request *pb.MigrateProcessInstanceRequest) (*pb.MigrateProcessInstanceResponse, error) {
	const operationReference = 3
	var r reader
	r.newer(request, schema{operationReference: varint})
	r.newer(request.MigrationPlan, nil)
	command := engine.Migrate{
		Instance: engine.Key(request.ProcessInstanceKey), Definition: engine.Key(request.MigrationPlan.GetTargetProcessDefinitionKey()),
		Mapping: map[string]string{}, Actor: access.Actor(ctx),
	}
	for _, instruction := range request.MigrationPlan.GetMappingInstructions() {
		r.newer(instruction, nil)
		if _, repeated := command.Mapping[instruction.SourceElementId]; repeated {
			r.fail(refuse.Invalid("the element %q is mapped twice", instruction.SourceElementId))
		}
		command.Mapping[instruction.SourceElementId] = instruction.TargetElementId
	}
	return &pb.MigrateProcessInstanceResponse{}, g.do(ctx, &r, command)
}
