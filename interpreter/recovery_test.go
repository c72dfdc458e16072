package interpreter

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/state"
)

// recoveryDiagram books, and then runs "work", which fails, beside "other".
// The boundary event catches the error that the action throw gives for one kind.
const recoveryDiagram = `<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:zeebe="http://camunda.org/schema/zeebe/1.0">
<error id="thrown" errorCode="belay:%s"/>
<process id="p" isExecutable="true">
  <startEvent id="start"/>
  <task id="book"/>
  <boundaryEvent id="undoable" attachedToRef="book"><compensateEventDefinition/></boundaryEvent>
  <userTask id="undo" isForCompensation="true"/>
  <association id="a" sourceRef="undoable" targetRef="undo"/>
  <serviceTask id="work"><extensionElements>
    <zeebe:taskDefinition type="work" retries="1"/>
    <zeebe:properties>
      <zeebe:property name="belay.reallocateTo" value="bob"/>
      <zeebe:property name="belay.fallback" value="={result: 0}"/>
      %s
    </zeebe:properties>
  </extensionElements></serviceTask>
  <boundaryEvent id="catch" attachedToRef="work"><errorEventDefinition errorRef="thrown"/></boundaryEvent>
  <userTask id="next"/><userTask id="caught"/><userTask id="other"/>
  <sequenceFlow id="f1" sourceRef="start" targetRef="book"/>
  <sequenceFlow id="f2" sourceRef="book" targetRef="work"/>
  <sequenceFlow id="f3" sourceRef="book" targetRef="other"/>
  <sequenceFlow id="f4" sourceRef="work" targetRef="next"/>
  <sequenceFlow id="f5" sourceRef="catch" targetRef="caught"/>
</process></definitions>`

func policyXML(name, value string) string {
	return `<zeebe:property name="belay.` + name + `" value='` + value + `'/>`
}

// failureCase is one way for "work" to fail.
type failureCase struct {
	name   string
	kind   bpmn.FailureKind
	policy string
	// taken has the worker "ann" take the job first. Without a cause, the clock moves on.
	taken bool
	cause func(*state.Job) Command
	// refused holds the actions that cannot answer it, with a part of the reason.
	refused map[bpmn.Action]string
}

var failureCases = []failureCase{
	{
		name: "no retries left", kind: bpmn.FailureAbort, taken: true,
		cause:   func(job *state.Job) Command { return api.FailJob{Job: job.Key} },
		refused: map[bpmn.Action]string{bpmn.ActionContinue: "has stopped"},
	},
	{
		name: "attempt", kind: bpmn.FailureTimeout, policy: policyXML("timeout", "PT1M"), taken: true,
		refused: map[bpmn.Action]string{bpmn.ActionContinue: "has stopped"},
	},
	{name: "deadline", kind: bpmn.FailureTimeout, policy: policyXML("deadline", "PT1M"), taken: true},
	{
		name: "pickup", kind: bpmn.FailureUnavailable, policy: policyXML("pickup", "PT1M"),
		refused: map[bpmn.Action]string{bpmn.ActionRestart: "nobody has taken"},
	},
	{
		name: "require", kind: bpmn.FailureConstraint, policy: policyXML("require", "=false"),
		refused: map[bpmn.Action]string{
			bpmn.ActionContinue: "has stopped", bpmn.ActionRestart: "no job", bpmn.ActionReoffer: "no job", bpmn.ActionReallocate: "no job",
		},
	},
	{
		name: "ensure", kind: bpmn.FailureConstraint, policy: policyXML("ensure", "=false"), taken: true,
		cause: func(job *state.Job) Command { return api.CompleteJob{Job: job.Key} },
		refused: map[bpmn.Action]string{
			bpmn.ActionContinue: "has stopped", bpmn.ActionRestart: "already done", bpmn.ActionReoffer: "already done", bpmn.ActionReallocate: "already done",
		},
	},
	{
		name: "report", kind: bpmn.FailureExternal, taken: true,
		cause: func(job *state.Job) Command { return api.ReportFailure{Element: job.ElementKey, Message: "recalled"} },
	},
	{
		name: "error", kind: bpmn.FailureUncaught, taken: true,
		cause:   func(job *state.Job) Command { return api.ThrowError{Job: job.Key, Code: "odd"} },
		refused: map[bpmn.Action]string{bpmn.ActionContinue: "has stopped", bpmn.ActionThrow: "nothing catches"},
	},
	{
		name: "named by the worker", kind: bpmn.FailureUnknown, taken: true,
		cause: func(job *state.Job) Command {
			return api.FailJob{Job: job.Key, Variables: variables(`{"failureKind":"unknown"}`)}
		},
		refused: map[bpmn.Action]string{bpmn.ActionContinue: "has stopped"},
	},
}

// outcomes holds what trial.outcome shows after each action.
var outcomes = map[bpmn.Action]string{
	bpmn.ActionIncident:   "work (incident), other",
	bpmn.ActionContinue:   "work, other",
	bpmn.ActionRestart:    `work (new job for "ann"), other`,
	bpmn.ActionReoffer:    `work (new job for ""), other`,
	bpmn.ActionReallocate: `work (new job for "bob"), other`,
	bpmn.ActionComplete:   "other, next, result 0",
	bpmn.ActionFail:       "other",
	bpmn.ActionThrow:      "other, caught",
	bpmn.ActionSuspend:    "work (incident), other, suspended",
	bpmn.ActionCompensate: "undo",
	bpmn.ActionTerminate:  "terminated",
}

func TestEveryKindOfFailureWithEveryAction(t *testing.T) {
	for _, kind := range bpmn.FailureKinds {
		if !slices.ContainsFunc(failureCases, func(c failureCase) bool { return c.kind == kind }) {
			t.Errorf("no case fails with the kind %s", kind)
		}
	}
	for _, c := range failureCases {
		for _, action := range bpmn.Actions {
			name := fmt.Sprintf("%s/%s/%s", c.kind, c.name, action)
			t.Run(name+"/by policy", func(t *testing.T) { c.answerByPolicy(t, action) })
			t.Run(name+"/by operator", func(t *testing.T) { c.answerByOperator(t, action) })
		}
	}
}

func (c failureCase) answerByPolicy(t *testing.T, action bpmn.Action) {
	property := "onFailure." + string(c.kind)
	// As an expression, since deployment refuses a literal that can never apply.
	r := c.fail(t, policyXML(property, `="`+string(action)+`"`))
	reason, refused := c.refused[action]
	if refused {
		action = bpmn.ActionIncident
	}
	note := r.notes[0]
	if note.Failure.Kind != c.kind || note.Action != action || note.Policy != "belay."+property || !strings.Contains(note.Reason, reason) {
		t.Errorf("the history has %s, for a failure of the kind %s", describe(note), note.Failure.Kind)
	}
	if (note.Target != "") != (action == bpmn.ActionReallocate) {
		t.Errorf("the action %s has the target %q", action, note.Target)
	}
	if c.cause == nil && c.kind != bpmn.FailureConstraint && !strings.Contains(note.Failure.Message, " PT1M,") {
		t.Errorf("the message does not give the limit as the diagram does: %s", note.Failure.Message)
	}
	r.expect(action)
}

func (c failureCase) answerByOperator(t *testing.T, action bpmn.Action) {
	r := c.fail(t, "")
	r.expect(bpmn.ActionIncident)
	command := api.Intervene{Element: r.work().Key, Action: action, Assignee: "bob", Actor: "olga", Reason: "asked to"}
	if action == bpmn.ActionComplete {
		command.Variables = variables(`{"result":0}`)
	}
	err := r.try(command)
	if reason, refused := c.refused[action]; refused {
		if err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("got %v, want a refusal that says %q", err, reason)
		}
		r.expect(bpmn.ActionIncident)
		return
	}
	if err != nil {
		t.Fatal(err)
	}
	if note := r.notes[1]; note.Failure.Kind != c.kind || note.Action != action || note.Actor != "olga" || note.Reason != "asked to" {
		t.Errorf("the history has %s, for a failure of the kind %s", describe(note), note.Failure.Kind)
	}
	r.expect(action)
}

// trial is one instance of recoveryDiagram.
type trial struct {
	t           *testing.T
	interpreter *Interpreter
	state       *state.State
	now         int64
	firstJob    *state.Job
	notes       []*state.Note
}

// fail runs an instance until "work" has failed.
func (c failureCase) fail(t *testing.T, policy string) *trial {
	deployed := &catalog{}
	deployed.deploy(t, fmt.Appendf(nil, recoveryDiagram, c.kind, c.policy+policy))
	r := &trial{t: t, interpreter: newInterpreter(deployed, 1000), state: state.New(rootKey), now: startTime}
	r.do(Start{Definition: deployed.definitions[0]})
	if c.taken {
		r.do(ActivateJob{Job: r.firstJob.Key, Worker: "ann", TimeoutMillis: 3_600_000})
	}
	if c.cause != nil {
		r.do(c.cause(r.firstJob))
	} else {
		r.now += 60_000
		r.do(Tick{})
	}
	return r
}

func (r *trial) try(command Command) error {
	result, err := r.interpreter.Execute(r.state, command, r.now)
	for _, record := range result.Records {
		if note, ok := record.Entity.(*state.Note); ok {
			r.notes = append(r.notes, note)
		}
		if job, ok := record.Entity.(*state.Job); ok && r.firstJob == nil && job.Type == "work" {
			r.firstJob = job
		}
	}
	if err != nil {
		return err
	}
	return checkState(r.state)
}

func (r *trial) do(command Command) {
	r.t.Helper()
	if err := r.try(command); err != nil {
		r.t.Fatal(err)
	}
}

func (r *trial) work() *state.Element { return r.state.Root().FirstChild() }

func (r *trial) outcome() string {
	root := r.state.Root()
	var parts []string
	for e := range root.Children() {
		switch {
		case e.Role == state.Undoer:
		case e.Incident != nil:
			parts = append(parts, e.ID+" (incident)")
		case e.ID == "work" && e.Job != r.firstJob && e.Job.State == api.JobReady && e.Job.Retries == 1:
			parts = append(parts, fmt.Sprintf("work (new job for %q)", e.Job.ReservedFor))
		default:
			parts = append(parts, e.ID)
		}
	}
	if result := root.Local("result"); result != nil {
		parts = append(parts, "result "+string(result.JSON()))
	}
	if r.state.Suspended() {
		parts = append(parts, "suspended")
	}
	if root.Phase == state.Terminated {
		parts = append(parts, "terminated")
	}
	return strings.Join(parts, ", ")
}

func (r *trial) expect(action bpmn.Action) {
	r.t.Helper()
	if got := r.outcome(); got != outcomes[action] {
		r.t.Fatalf("got %q, want %q", got, outcomes[action])
	}
	switch action {
	case bpmn.ActionIncident, bpmn.ActionSuspend:
	case bpmn.ActionContinue:
		r.do(api.CompleteJob{Job: r.firstJob.Key})
	default:
		if r.firstJob != nil && r.try(api.CompleteJob{Job: r.firstJob.Key}) == nil {
			r.t.Error("a late reply to the first job was accepted")
		}
	}
	if action == bpmn.ActionCompensate {
		for e := range r.state.Root().Children() {
			if e.Job != nil {
				r.do(api.CompleteJob{Job: e.Job.Key})
			}
		}
		r.expect(bpmn.ActionTerminate)
	}
}
