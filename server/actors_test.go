package server_test

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/camunda-community-hub/zeebe-client-go/v8/pkg/pb"
	"google.golang.org/grpc/metadata"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/testkit/capture"
	"github.com/belay-bpmn/belay/server"
	. "github.com/belay-bpmn/belay/server/internal/servertest"
)

// deeds lists the entries of a history that have an actor.
func deeds(t *testing.T, s *Server, instance engine.Key) string {
	var lines []string
	for _, entry := range Must(s.Engine.History(t.Context(), instance, engine.HistoryQuery{}))(t) {
		if entry.Actor != "" {
			lines = append(lines, entry.Actor+": "+entry.Text)
		}
	}
	return strings.Join(lines, "\n")
}

func TestHistoryNamesEachCallerForTheirOwnDeeds(t *testing.T) {
	var log capture.Buffer
	s := Start(t, engine.Config{}, server.Config{
		Credentials: credentialsOf("write:ann", "operate:bob", "worker:robot"), Logger: slog.New(slog.NewTextHandler(&log, nil)),
	})
	as := func(name, method, path, body string) {
		t.Helper()
		got := call(t, method, s.URL()+path, body, "Authorization", bearerOf(name))
		Equal(t, path+got.body, got.status < 300, true)
	}
	gateway, asAnn := s.Gateway(t), metadata.AppendToOutgoingContext(t.Context(), "authorization", bearerOf("ann"))
	diagram := Diagram("p", `<userTask id="approve"><extensionElements><zeebe:userTask/><zeebe:assignmentDefinition assignee="carol"/></extensionElements></userTask>`,
		`<scriptTask id="sum"><extensionElements><zeebe:script expression="=1" resultVariable="byScript"/></extensionElements></scriptTask>`,
		`<intermediateCatchEvent id="payment"><messageEventDefinition messageRef="paid"/></intermediateCatchEvent>`,
		`<intermediateCatchEvent id="green"><signalEventDefinition signalRef="go"/></intermediateCatchEvent>`, "ship", "bill")
	Must(gateway.DeployResource(asAnn, &pb.DeployResourceRequest{Resources: []*pb.Resource{{Name: "p.bpmn", Content: diagram}}}))(t)
	instance := engine.Key(Must(gateway.CreateProcessInstance(asAnn, &pb.CreateProcessInstanceRequest{BpmnProcessId: "p", Variables: `{"order":"7"}`}))(t).ProcessInstanceKey)
	task := Must(s.Engine.SearchUserTasks(t.Context(), engine.Query{}))(t).Items[0].Key

	as("robot", "POST", "/v2/messages/publication", `{"name":"paid","correlationKey":"7","timeToLive":60000}`) // it waits in the buffer
	as("bob", "PUT", fmt.Sprintf("/v2/element-instances/%d/variables", instance), `{"variables":{"amount":5}}`)
	as("ann", "POST", fmt.Sprintf("/v2/user-tasks/%d/assignment", task), `{"assignee":"dave"}`)
	as("ann", "POST", fmt.Sprintf("/belay/v1/user-tasks/%d/start", task), `{}`)
	as("bob", "POST", fmt.Sprintf("/v2/user-tasks/%d/completion", task), `{}`)
	as("robot", "POST", "/v2/signals/broadcast", `{"signalName":"go"}`)
	job := Must(s.Engine.SearchJobs(t.Context(), engine.Query{}))(t).Items[0].Key
	as("bob", "PATCH", fmt.Sprintf("/v2/jobs/%d", job), `{"changeset":{"retries":9}}`)
	as("robot", "POST", "/v2/jobs/activation", `{"type":"ship","timeout":60000,"maxJobsToActivate":1}`)
	as("robot", "POST", fmt.Sprintf("/v2/jobs/%d/completion", job), `{"variables":{"byWorker":1}}`)
	as("bob", "POST", fmt.Sprintf("/v2/process-instances/%d/cancellation", instance), `{}`)

	Equal(t, "deeds", deeds(t, s, instance), `ann: process p started, by ann
bob: amount = 5 in process p, by bob
ann: approve: the task was assigned to "dave", by ann
ann: approve: the task was started (assignee "dave"), by ann
bob: approve: the task was completed (assignee "dave"), by bob
robot: payment was triggered by "paid" with the key "7", by robot
robot: green was triggered by "go", by robot
bob: ship: the job's retries were set to 9, by bob
bob: bob applied cancel at process p`)
	Equal(t, "the event's actor", Must(s.Engine.Events(t.Context(), 0, 10))(t)[0].Actor, "bob")
	Contains(t, call(t, "GET", fmt.Sprint(s.URL(), "/instances/", instance), "", "Authorization", bearerOf("bob")).body,
		"started, by ann", "amount = 5 in process p, by bob", "the task was completed")
	Contains(t, call(t, "GET", s.URL()+"/processes/p", "", "Authorization", bearerOf("bob")).body, "by ann")
	as("ann", "POST", fmt.Sprintf("/v2/process-instances/%d/deletion", instance), `{}`)
	Contains(t, log.String(), "files=1 actor=ann", fmt.Sprintf(`msg="deleted an instance" instance=%d actor=ann`, instance))
	as("ann", "POST", "/v2/process-instances/deletion", `{"filter":{"processDefinitionId":"p"}}`)
	as("bob", "PUT", "/belay/v1/job-types/ship", `{"paused":true}`)
	Contains(t, log.String(), "action=delete items=0 actor=ann", `type=ship host="" actor=bob`)
}

func TestActorOutlastsAListenerAndReachesBatches(t *testing.T) {
	s := Start(t, engine.Config{}, server.Config{})
	s.Deploy(t, "p", `<userTask id="approve"><extensionElements><zeebe:userTask/><zeebe:taskListeners>`+
		`<zeebe:taskListener eventType="completing" type="check"/></zeebe:taskListeners></extensionElements></userTask>`,
		`<adHocSubProcess id="choose"><userTask id="ask"><extensionElements><zeebe:userTask/></extensionElements></userTask></adHocSubProcess>`)
	ann, robot := engine.WithActor(t.Context(), "ann"), engine.WithActor(t.Context(), "robot")
	instance := Must(s.Engine.Start(t.Context(), engine.NewInstance{ProcessID: "p"}))(t).Key
	task := Must(s.Engine.SearchUserTasks(ann, engine.Query{}))(t).Items[0].Key
	Equal(t, "completing", s.Engine.Begin(ann, engine.CompleteTask{Task: task}), nil)
	job := Must(s.Engine.SearchJobs(ann, engine.Query{}))(t).Items[0].Key
	Equal(t, "the listener", s.Engine.Do(robot, engine.CompleteJob{Job: job}), nil)
	choice := Must(s.Engine.SearchElementInstances(ann, engine.Query{Filter: engine.Filter{api.Equal("elementId", "choose")}}))(t).Items[0].ElementKey
	Equal(t, "activating", s.Engine.Do(ann, api.ActivateAdHoc{Element: choice, Activate: []api.AdHocActivation{{ElementID: "ask"}}}), nil)
	batch := Must(s.Engine.StartBatch(ann, engine.NewBatch{Filter: engine.BatchFilter{ProcessID: "p"}, Command: engine.Cancel{}}))(t)
	Equal(t, "the batch's actor", batch.Actor, "ann")
	eventually(t, "the batch", func() bool { return strings.Contains(deeds(t, s, instance), "cancel") })
	Equal(t, "deeds", deeds(t, s, instance), "ann: approve: the task was completed, by ann\nann: ann applied activate at choose: ask\nann: ann applied cancel at process p")
}

func TestVariablesNameWhoSentThem(t *testing.T) {
	s := Start(t, engine.Config{}, server.Config{})
	s.Deploy(t, "p", `<userTask id="plain"><extensionElements><zeebe:userTask/></extensionElements></userTask>`,
		`<userTask id="heard"><extensionElements><zeebe:userTask/><zeebe:ioMapping><zeebe:output source="=c" target="mapped"/></zeebe:ioMapping><zeebe:taskListeners>`+
			`<zeebe:taskListener eventType="updating" type="check"/><zeebe:taskListener eventType="completing" type="check"/></zeebe:taskListeners></extensionElements></userTask>`,
		`<userTask id="job"/>`, "forced")
	as := func(name string, command engine.Command) {
		t.Helper()
		Equal(t, fmt.Sprintf("%T", command), s.Engine.Begin(engine.WithActor(t.Context(), name), command), nil)
	}
	one := func(name string) api.Variables { return api.Variables{{Name: name, JSON: []byte("1")}} }
	open := engine.Query{Filter: engine.Filter{api.Equal("state", "CREATED")}}
	latest := engine.Query{Sort: []api.Order{{Field: "jobKey", Descending: true}}}
	task := func() api.UserTask { return Must(s.Engine.SearchUserTasks(t.Context(), open))(t).Items[0] }
	job := func() api.Job { return Must(s.Engine.SearchJobs(t.Context(), latest))(t).Items[0] }
	instance := Must(s.Engine.Start(t.Context(), engine.NewInstance{ProcessID: "p"}))(t).Key

	as("ann", engine.CompleteTask{Task: task().Key, Variables: one("a")})
	as("bob", api.SetVariables{Element: task().ElementKey, Variables: one("b")})
	as("robot", engine.CompleteJob{Job: job().Key})
	heard := task()
	as("carol", engine.CompleteTask{Task: heard.Key, Variables: append(one("c"), one("corrected")...)})
	as("robot", api.FailJob{Job: job().Key})
	as("bob", api.SetVariables{Element: heard.ElementKey, Variables: one("corrected")})
	as("bob", api.RetryIncident{Incident: Must(s.Engine.SearchIncidents(t.Context(), engine.Query{}))(t).Items[0].Key})
	as("robot", engine.CompleteJob{Job: job().Key})
	as("dave", engine.CompleteJob{Job: job().Key, Variables: one("d")})
	as("eve", api.Intervene{Element: job().ElementKey, Action: bpmn.ActionComplete, Variables: one("e")})

	var set []string
	for _, entry := range Must(s.Engine.History(t.Context(), instance, engine.HistoryQuery{}))(t) {
		if entry.Type == api.VariableSet {
			set = append(set, entry.Name+":"+entry.Actor)
		}
	}
	Equal(t, "variables", set, "[a:ann b:bob c:carol corrected:bob mapped: d:dave e:eve]")
}

func TestSignalNamesItsSenderToEverySubscriber(t *testing.T) {
	s := Start(t, engine.Config{}, server.Config{})
	s.Deploy(t, "p", `<subProcess id="each"><multiInstanceLoopCharacteristics><extensionElements><zeebe:loopCharacteristics inputCollection="=for i in 1..600 return i"/>`+
		`</extensionElements></multiInstanceLoopCharacteristics><startEvent id="in"/><sequenceFlow id="on" sourceRef="in" targetRef="green"/>`+
		`<intermediateCatchEvent id="green"><signalEventDefinition signalRef="go"/></intermediateCatchEvent></subProcess>`)
	instance := Must(s.Engine.Start(t.Context(), engine.NewInstance{ProcessID: "p"}))(t).Key
	waiting := func() int {
		query := engine.Query{Filter: engine.Filter{api.Equal("elementId", "green"), api.Equal("state", "ACTIVE")}}
		query.Page.Limit = 2000
		return len(Must(s.Engine.SearchElementInstances(t.Context(), query))(t).Items)
	}
	eventually(t, "the subscribers", func() bool { return waiting() == 600 })
	Must(s.Engine.Broadcast(engine.WithActor(t.Context(), "ann"), "go", nil))(t)
	eventually(t, "the signal", func() bool { return waiting() == 0 })
	byAnn := engine.HistoryQuery{Limit: 2000, Keep: func(entry *engine.Entry) bool { return entry.Actor == "ann" }}
	Equal(t, "named", len(Must(s.Engine.History(t.Context(), instance, byAnn))(t)), 600)
}
