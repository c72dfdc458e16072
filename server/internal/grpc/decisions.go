package grpc

import (
	"context"

	"github.com/camunda-community-hub/zeebe-client-go/v8/pkg/pb"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/wire"
)

func (g *gateway) EvaluateDecision(ctx context.Context, request *pb.EvaluateDecisionRequest) (*pb.EvaluateDecisionResponse, error) {
	var r reader
	r.newer(request, nil)
	r.tenant(request.TenantId)
	wanted := engine.DecisionRequest{ID: request.DecisionId, Definition: wire.Key(request.DecisionKey).Given(), Variables: r.variables(request.Variables)}
	if r.err != nil {
		return nil, r.err
	}
	result, err := g.engine.EvaluateDecision(ctx, wanted)
	response := &pb.EvaluateDecisionResponse{
		DecisionKey: int64(result.Decision.Key), DecisionId: result.Decision.ID, DecisionName: result.Decision.Name, DecisionVersion: int32(result.Decision.Version),
		DecisionRequirementsId: result.Requirements.ID, DecisionRequirementsKey: int64(result.Requirements.Key),
		DecisionOutput: string(result.Output), FailedDecisionId: result.FailedDecisionID, FailureMessage: result.Failure, TenantId: wire.DefaultTenant,
	}
	for _, decision := range result.Decisions {
		response.EvaluatedDecisions = append(response.EvaluatedDecisions, evaluatedDecision(decision))
	}
	const instanceKey, evaluationKey = 12, 13
	return extend(response, encoded(nil).integer(instanceKey, int64(result.Key)).integer(evaluationKey, int64(result.Key))), err
}

func evaluatedDecision(d api.EvaluatedDecision) *pb.EvaluatedDecision {
	evaluated := &pb.EvaluatedDecision{
		DecisionKey: int64(d.Definition), DecisionId: d.ID, DecisionName: d.Name, DecisionVersion: int32(d.Version),
		DecisionType: d.Type, DecisionOutput: string(d.Output), TenantId: wire.DefaultTenant,
	}
	for _, input := range d.Inputs {
		evaluated.EvaluatedInputs = append(evaluated.EvaluatedInputs, &pb.EvaluatedDecisionInput{InputId: input.ID, InputName: input.Name, InputValue: string(input.Value)})
	}
	for _, rule := range d.Rules {
		matched := &pb.MatchedDecisionRule{RuleId: rule.ID, RuleIndex: int32(rule.Index)}
		for _, output := range rule.Outputs {
			matched.EvaluatedOutputs = append(matched.EvaluatedOutputs, &pb.EvaluatedDecisionOutput{OutputId: output.ID, OutputName: output.Name, OutputValue: string(output.Value)})
		}
		evaluated.MatchedRules = append(evaluated.MatchedRules, matched)
	}
	return evaluated
}
