package grpc_test

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/camunda-community-hub/zeebe-client-go/v8/pkg/pb"
	"google.golang.org/grpc/codes"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"

	"github.com/belay-bpmn/belay/engine"
	. "github.com/belay-bpmn/belay/server/internal/servertest"
)

func TestJobCarriesItsContext(t *testing.T) {
	r := newRig(t, engine.Config{})
	definition := r.Deploy(t, "p", "a", `<serviceTask id="b"><extensionElements><zeebe:taskDefinition type="b"/>`+
		`<zeebe:taskHeaders><zeebe:header key="to" value="&quot;x&quot;"/></zeebe:taskHeaders></extensionElements></serviceTask>`)
	instance := r.create("p", "")
	job := r.take("a")
	Equal(t, "job", []any{job.Type, job.ProcessInstanceKey, job.BpmnProcessId, job.ProcessDefinitionVersion, job.ProcessDefinitionKey, job.ElementId, job.ElementInstanceKey, job.Worker, job.Retries, job.TenantId},
		[]any{"a", instance, "p", 1, definition, "a", r.leaf(instance).Key, "w", 3, "<default>"})
	Equal(t, "empty objects", job.Variables+job.CustomHeaders, "{}{}")
	Equal(t, "kind and listener event", newerOf(job), "map[16:[0] 17:[6]]")
	Equal(t, "deadline is ahead", job.Deadline > time.Now().UnixMilli(), true)

	r.complete(job, `{"n":12345678901234567890.10}`)
	job = r.take("b")
	Equal(t, "variables and headers", job.Variables+job.CustomHeaders, `{"n":12345678901234567890.10}{"to":"\"x\""}`)
}

func TestRepairingAJob(t *testing.T) {
	r, ctx := newRig(t, engine.Config{}), t.Context()
	r.Deploy(t, "p", "a")
	instance := r.create("p", `{"x":1}`)
	job := r.take("a")
	Must(r.UpdateJobTimeout(ctx, &pb.UpdateJobTimeoutRequest{JobKey: job.Key, Timeout: math.MaxInt64}))(t)
	Equal(t, "the lock lasts", r.leaf(instance).Job.Until.Year() > time.Now().Year()+50, true)
	Must(r.FailJob(ctx, &pb.FailJobRequest{JobKey: job.Key, ErrorMessage: "declined"}))(t)
	incident := r.leaf(instance).Incident
	Contains(t, incident.Message, "declined")

	resolution := &pb.ResolveIncidentRequest{IncidentKey: int64(incident.Key)}
	refused(t, errorOf(r.ResolveIncident(ctx, resolution)), codes.FailedPrecondition)
	Must(r.SetVariables(ctx, &pb.SetVariablesRequest{ElementInstanceKey: instance, Variables: `{"x":2}`}))(t)
	Must(r.UpdateJobRetries(ctx, with(&pb.UpdateJobRetriesRequest{JobKey: job.Key, Retries: 2}, number(3, 77))))(t)
	Must(r.ResolveIncident(ctx, resolution))(t)
	job = r.take("a")
	Equal(t, "repaired job", []any{job.Retries, job.Variables}, []any{2, `{"x":2}`})

	Must(r.ThrowError(ctx, &pb.ThrowErrorRequest{JobKey: job.Key, ErrorCode: "NO_STOCK"}))(t)
	Contains(t, r.leaf(instance).Incident.Message, "NO_STOCK")
	Must(r.CancelProcessInstance(ctx, &pb.CancelProcessInstanceRequest{ProcessInstanceKey: instance}))(t)
	refused(t, errorOf(r.CompleteJob(ctx, &pb.CompleteJobRequest{JobKey: job.Key})), codes.NotFound)
}

func TestMessagesAndSignals(t *testing.T) {
	r, ctx := newRig(t, engine.Config{}), t.Context()
	r.Deploy(t, "p", `<intermediateCatchEvent id="m"><messageEventDefinition messageRef="paid"/></intermediateCatchEvent>`,
		`<intermediateCatchEvent id="s"><signalEventDefinition signalRef="go"/></intermediateCatchEvent>`, "a")
	message := &pb.PublishMessageRequest{Name: "paid", CorrelationKey: "7", MessageId: "once", TimeToLive: math.MaxInt64, Variables: `{"m":1}`}
	Must(r.PublishMessage(ctx, message))(t)
	refused(t, errorOf(r.PublishMessage(ctx, message)), codes.AlreadyExists)
	r.create("p", `{"order":"7"}`)
	Must(r.BroadcastSignal(ctx, &pb.BroadcastSignalRequest{SignalName: "go", Variables: `{"s":2}`}))(t)
	Contains(t, r.take("a").Variables, `"m":1`, `"s":2`)
}

func TestAwaitedResult(t *testing.T) {
	r := newRig(t, engine.Config{})
	definition := r.Deploy(t, "p")
	result := Must(r.CreateProcessInstanceWithResult(t.Context(), &pb.CreateProcessInstanceWithResultRequest{
		Request: with(&pb.CreateProcessInstanceRequest{ProcessDefinitionKey: definition, Variables: `{"a":1,"b":2}`}, text(9, "tag")), FetchVariables: []string{"b", "c"},
	}))(t)
	Equal(t, "result", []any{result.BpmnProcessId, result.Variables, newerOf(result)}, `[p {"b":2} map[7:[tag]]]`)
}

func TestTimedOutResultIsRetriedOnlyWithAnIdempotencyKey(t *testing.T) {
	r := newRig(t, engine.Config{})
	r.Deploy(t, "p", "a")
	request := &pb.CreateProcessInstanceWithResultRequest{Request: &pb.CreateProcessInstanceRequest{BpmnProcessId: "p"}, RequestTimeout: 300}
	refused(t, errorOf(r.CreateProcessInstanceWithResult(t.Context(), request)), codes.Aborted)
	r.complete(r.take("a"), "")

	ctx := metadata.AppendToOutgoingContext(t.Context(), "Idempotency-Key", "order-1")
	refused(t, errorOf(r.CreateProcessInstanceWithResult(ctx, request)), codes.DeadlineExceeded)
	job := r.take("a")
	r.complete(job, `{"done":true}`)
	request.RequestTimeout = 0
	result := Must(r.CreateProcessInstanceWithResult(ctx, request))(t)
	Equal(t, "the repeat", []any{result.ProcessInstanceKey, result.Variables}, []any{job.ProcessInstanceKey, `{"done":true}`})
	Equal(t, "further jobs", len(r.ready("a")), 0)
}

func TestDecisionsAndForms(t *testing.T) {
	r, ctx := newRig(t, engine.Config{}), t.Context()
	request := &pb.DeployResourceRequest{TenantId: "<default>"}
	for _, name := range []string{"loan-risk.dmn", "loan-review.form"} {
		content := Must(os.ReadFile("../../../fixtures/examples/loan-approval/" + name))(t)
		request.Resources = append(request.Resources, &pb.Resource{Name: "loans/" + name, Content: content})
	}
	var decision *pb.DecisionMetadata
	var requirements *pb.DecisionRequirementsMetadata
	var form *pb.FormMetadata
	for _, d := range Must(r.DeployResource(ctx, request))(t).Deployments {
		decision, requirements, form = cmp.Or(d.GetDecision(), decision), cmp.Or(d.GetDecisionRequirements(), requirements), cmp.Or(d.GetForm(), form)
	}
	Equal(t, "the decision's requirements", decision.DecisionRequirementsKey, requirements.DecisionRequirementsKey)
	Equal(t, "the form's file", form.ResourceName, "loans/loan-review.form")

	evaluation := &pb.EvaluateDecisionRequest{DecisionId: "loan-risk", DecisionKey: -1, Variables: `{"creditScore":720,"amount":900}`}
	result := Must(r.EvaluateDecision(ctx, evaluation))(t)
	table := result.EvaluatedDecisions[0]
	Equal(t, "evaluation", []any{result.DecisionKey, result.DecisionOutput, table.EvaluatedInputs[0].InputValue, table.MatchedRules[0].RuleIndex, table.MatchedRules[0].EvaluatedOutputs[0].OutputValue},
		[]any{decision.DecisionKey, `"low"`, 720, 3, `"low"`})

	deletion := &pb.DeleteResourceRequest{ResourceKey: requirements.DecisionRequirementsKey}
	refused(t, errorOf(r.DeleteResource(ctx, with(&pb.DeleteResourceRequest{ResourceKey: deletion.ResourceKey}, number(3, 1)))), codes.NotFound, "only for processes")
	Must(r.DeleteResource(ctx, deletion))(t)
	refused(t, errorOf(r.EvaluateDecision(ctx, evaluation)), codes.NotFound)
	refused(t, errorOf(r.DeleteResource(ctx, deletion)), codes.NotFound)
}

func TestModificationAndMigration(t *testing.T) {
	r, ctx := newRig(t, engine.Config{}), t.Context()
	r.Deploy(t, "p", "a", "b", "c")
	instance := r.create("p", "")
	Must(r.ModifyProcessInstance(ctx, &pb.ModifyProcessInstanceRequest{
		ProcessInstanceKey: instance,
		ActivateInstructions: []*pb.ModifyProcessInstanceRequest_ActivateInstruction{{
			ElementId: "c", AncestorElementInstanceKey: -1, VariableInstructions: []*pb.ModifyProcessInstanceRequest_VariableInstruction{{Variables: `{"x":1}`}},
		}},
		TerminateInstructions: []*pb.ModifyProcessInstanceRequest_TerminateInstruction{with(&pb.ModifyProcessInstanceRequest_TerminateInstruction{}, text(2, "a"))},
	}))(t)
	Equal(t, "jobs of the terminated task", len(r.ready("a")), 0)
	Equal(t, "variables", r.take("c").Variables, `{"x":1}`)

	move := nested(5, text(2, "c"), text(3, "b"), nested(4, text(1, `{"x":2}`)), number(5, -1))
	Must(r.ModifyProcessInstance(ctx, with(&pb.ModifyProcessInstanceRequest{ProcessInstanceKey: instance}, move)))(t)
	job := r.take("b")
	Equal(t, "variables after the move", job.Variables, `{"x":2}`)

	Must(r.MigrateProcessInstance(ctx, &pb.MigrateProcessInstanceRequest{ProcessInstanceKey: instance, MigrationPlan: &pb.MigrateProcessInstanceRequest_MigrationPlan{
		TargetProcessDefinitionKey: r.Deploy(t, "q", "d", "e"),
		MappingInstructions:        []*pb.MigrateProcessInstanceRequest_MappingInstruction{{SourceElementId: "b", TargetElementId: "d"}},
	}}))(t)
	r.complete(job, "")
	Equal(t, "process after the migration", r.take("e").BpmnProcessId, "q")
}

func TestRefusals(t *testing.T) {
	r, ctx := newRig(t, engine.Config{Limits: engine.Limits{MaxRequestBytes: 100_000}}), t.Context()
	r.Deploy(t, "p", "a")
	create := func(request *pb.CreateProcessInstanceRequest) error {
		return errorOf(r.CreateProcessInstance(ctx, request))
	}
	refused(t, create(&pb.CreateProcessInstanceRequest{BpmnProcessId: "nope"}), codes.NotFound, "nope")
	refused(t, create(&pb.CreateProcessInstanceRequest{BpmnProcessId: "p", Variables: "[]"}), codes.InvalidArgument)
	refused(t, create(&pb.CreateProcessInstanceRequest{BpmnProcessId: "p", TenantId: "acme"}), codes.InvalidArgument, "acme")
	refused(t, create(with(&pb.CreateProcessInstanceRequest{BpmnProcessId: "p"}, number(40, 1))), codes.InvalidArgument, "field 40 of CreateProcessInstanceRequest")
	refused(t, create(with(&pb.CreateProcessInstanceRequest{BpmnProcessId: "p"}, text(8, "\xff"))), codes.InvalidArgument, "not well formed")
	refused(t, create(&pb.CreateProcessInstanceRequest{BpmnProcessId: "p", Variables: `{"x":"` + strings.Repeat("x", 150_000) + `"}`}), codes.InvalidArgument, "MaxRequestBytes")
	refused(t, errorOf(r.CreateProcessInstanceWithResult(ctx, &pb.CreateProcessInstanceWithResultRequest{})), codes.InvalidArgument)
	refused(t, errorOf(r.MigrateProcessInstance(ctx, &pb.MigrateProcessInstanceRequest{ProcessInstanceKey: 1 << 40})), codes.NotFound)
	refused(t, errorOf(r.CompleteJob(ctx, &pb.CompleteJobRequest{JobKey: -1})), codes.NotFound)
	refused(t, errorOf(r.poll(" ", 1, -1)), codes.InvalidArgument, "blank")
	refused(t, r.Dial(t).Invoke(ctx, "/gateway_protocol.Gateway/Fly", &pb.TopologyRequest{}, &pb.TopologyResponse{}), codes.Unimplemented, "Fly")
	Equal(t, "jobs of refused instances", len(r.ready("a")), 0)

	var steps []string
	for i := range 300 {
		steps = append(steps, fmt.Sprintf(`<serviceTask id="task%d"/>`, i))
	}
	_, err := r.DeployResource(ctx, &pb.DeployResourceRequest{Resources: []*pb.Resource{{Name: "bad.bpmn", Content: Diagram("bad", steps...)}}})
	refused(t, err, codes.InvalidArgument, "bad.bpmn", "task0", "cut short")
}

func TestHealth(t *testing.T) {
	r := newRig(t, engine.Config{})
	health := healthpb.NewHealthClient(r.Dial(t))
	for _, service := range []string{"", "gateway_protocol.Gateway"} {
		Equal(t, "health", Must(health.Check(t.Context(), &healthpb.HealthCheckRequest{Service: service}))(t).Status, "SERVING")
	}
	refused(t, errorOf(health.Check(t.Context(), &healthpb.HealthCheckRequest{Service: "other"})), codes.NotFound)
	watch := Must(health.Watch(t.Context(), &healthpb.HealthCheckRequest{}))(t)
	Equal(t, "before shutdown", Must(watch.Recv())(t).Status, "SERVING")
	Equal(t, "shutdown", r.Stop(), nil)
	Equal(t, "after shutdown", Must(watch.Recv())(t).Status, "NOT_SERVING")
}
