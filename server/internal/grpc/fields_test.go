package grpc_test

import (
	"testing"

	"github.com/camunda-community-hub/zeebe-client-go/v8/pkg/pb"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/belay-bpmn/belay/engine"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
	. "github.com/belay-bpmn/belay/server/internal/servertest"
)

func TestCreationWithInstructionsAndTags(t *testing.T) {
	r := newRig(t, engine.Config{})
	r.Deploy(t, "p", "a", "b", "c")
	request := &pb.CreateProcessInstanceRequest{BpmnProcessId: "p", StartInstructions: []*pb.ProcessInstanceCreationStartInstruction{{ElementId: "b"}}}
	created := Must(r.CreateProcessInstance(t.Context(), with(request, number(7, 1), nested(8, nested(1, text(1, "b"))), text(9, "x"), text(9, "y"), text(10, "order-1"))))(t)
	Equal(t, "tags and business id", newerOf(created), "map[6:[x y] 7:[order-1]]")
	job := r.take("b")
	Equal(t, "the job's tags", newerOf(job)[18], "[x y]")
	r.complete(job, "")
	Equal(t, "tokens after the terminating element", len(r.tokens(created.ProcessInstanceKey)), 0)
}

func TestACancelListenerIsNotTakenForAnother(t *testing.T) {
	r := newRig(t, engine.Config{})
	diagram := et.Process("p", et.Step{ID: "start", XML: `<extensionElements><zeebe:executionListeners><zeebe:executionListener eventType="cancel" type="tidy"/>` +
		`</zeebe:executionListeners></extensionElements><startEvent id="start"/>`}, et.Task("work"))
	Must(r.DeployResource(t.Context(), &pb.DeployResourceRequest{Resources: []*pb.Resource{{Name: diagram.Name, Content: diagram.Content}}}))(t)
	Must(r.CancelProcessInstance(t.Context(), &pb.CancelProcessInstanceRequest{ProcessInstanceKey: r.create("p", "")}))(t)
	job := r.take("tidy")
	Equal(t, "kind and event", []any{newerOf(job)[16], newerOf(job)[17]}, "[[1] [6]]")
}

func TestTaskListenerCorrectsAndDenies(t *testing.T) {
	r, ctx := newRig(t, engine.Config{}), t.Context()
	r.Deploy(t, "p", `<userTask id="review"><extensionElements><zeebe:userTask/><zeebe:assignmentDefinition candidateUsers="ann"/><zeebe:taskListeners>`+
		`<zeebe:taskListener eventType="creating" type="creating"/><zeebe:taskListener eventType="completing" type="completing"/>`+
		`</zeebe:taskListeners></extensionElements></userTask>`)
	instance := r.create("p", "")
	job := r.take("creating")
	Equal(t, "kind and event", []any{newerOf(job)[16], newerOf(job)[17]}, "[[2] [3]]")
	Equal(t, "candidates", decode(newerOf(job)[15][0])[4], "[ann]")
	refused(t, errorOf(r.CompleteJob(ctx, with(&pb.CompleteJobRequest{JobKey: job.Key}, nested(3, nested(2, text(2, "tomorrow")))))), codes.InvalidArgument, "dueDate")
	refused(t, errorOf(r.CompleteJob(ctx, with(&pb.CompleteJobRequest{JobKey: job.Key}, nested(3, number(30, 1))))), codes.InvalidArgument, "field 30 of JobResult")
	corrections := nested(2, text(1, "bob"), text(2, "2030-01-31T13:00:00+01:00"), text(3, "1970-01-01T00:00:00Z"),
		nested(4), nested(5, text(1, "audit"), text(1, "sales")), number(6, 80))
	r.complete(job, "", nested(3, number(1, 0), corrections, text(4, "userTask")))

	key := r.leaf(instance).Task.Key
	Equal(t, "completion", r.Engine.Begin(ctx, engine.CompleteTask{Task: key}), nil)
	job = r.take("completing")
	task := decode(newerOf(job)[15][0])
	Equal(t, "corrected task", []any{task[2], task[3], task[4], task[6], task[9], task[10][0]}, []any{"[bob]", "[audit sales]", "[]", "[2030-01-31T12:00:00Z]", "[80]", key})
	Equal(t, "follow-up dates, of which the epoch is one", len(task[7]), 1)
	r.complete(job, "", nested(3, number(1, 1), text(3, "not yet")))
	Equal(t, "the task after the denial", r.leaf(instance).Task.Key, key)
}

func TestAdHocWorkerActivatesElements(t *testing.T) {
	r := newRig(t, engine.Config{})
	r.Deploy(t, "p", `<adHocSubProcess id="agent"><extensionElements><zeebe:taskDefinition type="agent"/></extensionElements>`+
		`<serviceTask id="tool"><extensionElements><zeebe:taskDefinition type="tool"/></extensionElements></serviceTask></adHocSubProcess>`, "after")
	r.create("p", "")
	job := r.take("agent")
	Equal(t, "kind", newerOf(job)[16], "[3]")
	r.complete(job, "", nested(3, text(4, "adHocSubProcess"), nested(5, text(1, "tool"), text(2, `{"query":"q"}`))))
	job = r.take("tool")
	Contains(t, job.Variables, `"query":"q"`)
	r.complete(job, "")
	r.complete(r.take("agent"), "", nested(3, text(4, "adHocSubProcess"), number(6, 1)))
	r.take("after")
}

func TestEvaluateConditional(t *testing.T) {
	r := newRig(t, engine.Config{})
	definition := r.Deploy(t, "p", `<startEvent id="hot"><conditionalEventDefinition><condition>=degrees &gt; 30</condition></conditionalEventDefinition></startEvent>`, "cool")
	evaluate := func(variables string) []string {
		response := &emptypb.Empty{}
		request := with(&emptypb.Empty{}, text(1, "<default>"), text(3, variables))
		Equal(t, "call", r.Dial(t).Invoke(t.Context(), "/gateway_protocol.Gateway/EvaluateConditional", request, response), nil)
		return newerOf(response)[1]
	}
	Equal(t, "instances when it is cold", len(evaluate(`{"degrees":10}`)), 0)
	started := decode(evaluate(`{"degrees":35}`)[0])
	Equal(t, "the instance", []any{started[1][0], started[2][0]}, []any{definition, r.take("cool").ProcessInstanceKey})
}

func TestDeletingAProcessWithItsHistory(t *testing.T) {
	r, ctx := newRig(t, engine.Config{}), t.Context()
	definition := r.Deploy(t, "p")
	instance := r.create("p", "")
	response := newerOf(Must(r.DeleteResource(ctx, with(&pb.DeleteResourceRequest{ResourceKey: definition}, number(3, 1))))(t))
	Equal(t, "the resource and the type of batch", []any{response[1][0], decode(response[2][0])[2][0]}, []any{definition, 4})
	Equal(t, "settling", r.Engine.Settle(ctx), nil)
	Equal(t, "reading the instance", engine.CodeOf(errorOf(r.Engine.ProcessInstance(ctx, engine.Key(instance)))), engine.NotFound)
}

func TestNewerFieldsMayHaveOnlyTheirDefaults(t *testing.T) {
	r := newRig(t, engine.Config{})
	r.Deploy(t, "p", "a")
	r.create("p", "")
	const leaseToken = 4
	job := r.take("a")
	refused(t, errorOf(r.CompleteJob(t.Context(), with(&pb.CompleteJobRequest{JobKey: job.Key}, text(leaseToken, "token")))), codes.InvalidArgument, "field 4")
	r.complete(job, "", text(leaseToken, ""), number(30, 0))
}

func TestHalfAnEmojiLosesNoFailure(t *testing.T) {
	r := newRig(t, engine.Config{})
	r.Deploy(t, "p", "a")
	instance := r.create("p", `{"said":"\ud83d"}`)
	job := r.take("a")
	Equal(t, "variables", job.Variables, "{\"said\":\"\uFFFD\"}")
	const errorMessage = 3
	Must(r.FailJob(t.Context(), with(&pb.FailJobRequest{JobKey: job.Key}, text(errorMessage, "한 cut \xed\xa0\xbd"))))(t)
	Equal(t, "message", r.leaf(instance).Incident.Message, "한 cut \uFFFD")
}
