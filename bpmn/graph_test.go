package bpmn_test

import (
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/bpmn"
)

func TestReadsScopesAndFlows(t *testing.T) {
	p := mustRead(t, `{<z:versionTag value="v1"/><z:userTaskForm id="f">[]</z:userTaskForm>}`+
		element("startEvent", "m", "", `<messageEventDefinition messageRef="keyless"/>`)+` m->a `+
		around(element("subProcess", "a", `name="Pack" default="a_x"`, `<documentation> Notes </documentation>`+inside))+
		`<endEvent id="x"/><endEvent id="y"/> a->x[=ignored] a->y[= big ]`+when("w", `isInterrupting="false"`, hourly)+on("b", "", late))
	root, sub := p.Root, p.Nodes["a"]
	expect(t, "p v1 map[f:[]] s w 8", p.ID, p.VersionTag, p.Forms, root.Start, root.EventSubprocesses[0], len(root.Children))
	expect(t, "Pack Notes p s2 a b", sub.Name, sub.Documentation, sub.Parent, sub.Start, p.Nodes["b"].AttachedTo, sub.Boundaries[0])
	expect(t, "m_a s_a a_x unset =big y", sub.Incoming[0].ID, sub.Incoming[1].ID, sub.Default.ID,
		sub.Default.Condition, sub.Outgoing[2].Condition, p.Flows["a_y"].Target)
	expect(t, "EVENT_SUB_PROCESS ws", p.Nodes["w"].Kind, p.Nodes["w"].Start)
	start, timer, catcher := p.Nodes["m"].Event, p.Nodes["ws"].Event, p.Nodes["b"].Event
	expect(t, "message keyless unset false", start.Type, start.Name, start.CorrelationKey, start.Interrupting)
	expect(t, "cycle R/PT1H false", timer.TimerType, timer.Timer, timer.Interrupting)
	expect(t, "error LATE true", catcher.Type, catcher.Code, catcher.Interrupting)
}

func TestListsInclusiveJoins(t *testing.T) {
	p := mustRead(t, `<startEvent id="s"/><inclusiveGateway id="split"/><task id="t"/><inclusiveGateway id="join"/><endEvent id="e"/>
		s->split split->t[=x] split->join[=y] t->join join->e`)
	expect(t, "1 join", len(p.Root.InclusiveJoins), p.Root.InclusiveJoins[0])
}

func TestReadsAJob(t *testing.T) {
	n := mustRead(t, a("serviceTask", `{<z:taskDefinition type="=kind" retries="5"/>
		<z:taskHeaders><z:header key="k" value="v"/><z:header key="empty"/></z:taskHeaders>
		<z:linkedResources><z:linkedResource resourceId="r" resourceType="RPA" linkName="l" bindingType="versionTag" versionTag="v2"/></z:linkedResources>
		<z:ioMapping><z:input source=" text " target="a.b"/><z:input target="c"/><z:output source="=x" target="y"/></z:ioMapping>
		<z:executionListeners><z:executionListener eventType="end" type="one"/>
		<z:executionListener eventType="end" type="two" retries="=n"><z:taskHeaders><z:header key="own" value="1"/></z:taskHeaders></z:executionListener>
		</z:executionListeners>}`)).Nodes["a"]
	expect(t, "=kind =5 map[k:v] [{r RPA l {versionTag v2 <nil>}}]", n.Job.Type, n.Job.Retries, n.Job.Headers, n.Job.Resources)
	expect(t, " text  [a b] =null =x [y]", n.Inputs[0].Source, n.Inputs[0].Target, n.Inputs[1].Source, n.Outputs[0].Source, n.Outputs[0].Target)
	one, two := n.Listeners[bpmn.OnEnd][0], n.Listeners[bpmn.OnEnd][1]
	expect(t, "one unset map[k:v] two =n map[k:v own:1]", one.Type, one.Retries, one.Headers, two.Type, two.Retries, two.Headers)
}

func TestReadsUserTasks(t *testing.T) {
	settings := `{<z:assignmentDefinition assignee="ann" candidateGroups="a, b&quot;c,," candidateUsers="=users"/>
		<z:taskSchedule dueDate="2026-03-01T09:00:00Z"/><z:priorityDefinition priority="80"/><z:formDefinition formId="f"/>}`
	n := mustRead(t, a("userTask", settings)).Nodes["a"]
	u := n.UserTask
	expect(t, `io.camunda.zeebe:userTask ann =["a", "b\"c"] =users`, n.Job.Type, u.Assignee, u.CandidateGroups, u.CandidateUsers)
	expect(t, "2026-03-01T09:00:00Z unset =80 f latest", u.DueDate, u.FollowUpDate, u.Priority, u.FormID, u.FormBinding.Type)

	n = mustRead(t, a("userTask", `{<z:userTask/><z:taskListeners><z:taskListener eventType="complete" type="l"/></z:taskListeners>}`)).Nodes["a"]
	expect(t, "true l", n.Job == nil, n.Listeners[bpmn.OnCompleting][0].Type)
}

func TestReadsOtherActivities(t *testing.T) {
	node := func(tag, content string) *bpmn.Node { return mustRead(t, a(tag, content)).Nodes["a"] }

	script := node("scriptTask", `{<z:script expression="=1 + 1" resultVariable="r"/>}`).Script
	expect(t, "=1 + 1 r", script.Expression, script.ResultVariable)
	expect(t, "work", node("businessRuleTask", job).Job.Type)

	call := node("callActivity", `{<z:calledElement processId="c" propagateAllChildVariables="false"/>}`).Call
	expect(t, "c latest true false", call.ProcessID, call.Binding.Type, call.AllParentVariables, call.AllChildVariables)

	adHoc := node("adHocSubProcess", `{<z:adHoc activeElementsCollection="=ids" outputCollection="out" outputElement="=r"/>}
		<task id="t"/><completionCondition>=done</completionCondition>`).AdHoc
	expect(t, "=ids =done true out =r", adHoc.ActiveElements, adHoc.CompletionCondition, adHoc.CancelRemaining, adHoc.OutputCollection, adHoc.OutputElement)

	l := node("task", `<multiInstanceLoopCharacteristics isSequential="true">{<z:loopCharacteristics inputCollection="=items" inputElement="item"/>}
		<completionCondition>=done</completionCondition></multiInstanceLoopCharacteristics>`).Loop
	expect(t, "true =items item =done unset", l.Sequential, l.InputCollection, l.InputElement, l.CompletionCondition, l.While)

	l = node("task", `<standardLoopCharacteristics testBefore="true"><loopCondition>=more</loopCondition></standardLoopCharacteristics>`).Loop
	expect(t, "true unset =more true 0", l.Sequential, l.InputCollection, l.While, l.TestBefore, l.Maximum)
	l = node("task", `<standardLoopCharacteristics loopMaximum="3"/>`).Loop
	expect(t, "=true 3", l.While, l.Maximum)
}

func TestReadsEvents(t *testing.T) {
	e := mustRead(t, around(`<receiveTask id="a" messageRef="paid"/>`)).Nodes["a"].Event
	expect(t, "message paid =order", e.Type, e.Name, e.CorrelationKey)

	n := mustRead(t, a("intermediateThrowEvent", message+job)).Nodes["a"]
	expect(t, "message unset work", n.Event.Type, n.Event.Name, n.Job.Type)

	for filter, want := range map[string]string{"": "=x true true", "update": "=x false true", "create, update": "=x true true"} {
		e = mustRead(t, a("intermediateCatchEvent", `<conditionalEventDefinition><condition>=x</condition>
			{<z:conditionalFilter variableEvents="`+filter+`"/>}</conditionalEventDefinition>`)).Nodes["a"].Event
		expect(t, want, e.Condition, e.OnCreate, e.OnUpdate)
	}

	link := `<linkEventDefinition name="L"/>`
	p := mustRead(t, `<startEvent id="s"/><endEvent id="e"/> s->from to->e `+
		element("intermediateThrowEvent", "from", "", link)+element("intermediateCatchEvent", "to", "", link))
	expect(t, "to", p.Nodes["from"].Event.Target)

	shared := strings.Replace(string(file(a("intermediateCatchEvent", `<eventDefinitionRef>d</eventDefinitionRef>`))),
		"</process>", `</process><signalEventDefinition id="d" signalRef="stop"/>`, 1)
	f, problems := bpmn.Read("shared.bpmn", []byte(shared))
	expect(t, "0 stop", len(problems), f.Processes[0].Nodes["a"].Event.Name)
}

func TestReadsCompensation(t *testing.T) {
	throw := element("endEvent", "x", "", `<compensateEventDefinition activityRef="a"/>`+properties("belay.compensation=parallel"))
	p := mustRead(t, a("task", "")+undoneBy("h")+`<task id="h"/><textAnnotation id="note"/><association sourceRef="for_h" targetRef="note"/>`+
		element("subProcess", "w", `triggeredByEvent="true"`, element("startEvent", "ws", "", late)+throw+"ws->x"))
	expect(t, "h true false a true", p.Nodes["a"].Handler, p.Nodes["h"].ForCompensation, p.Nodes["for_h"].Event.Interrupting,
		p.Nodes["x"].Event.Target, p.Nodes["x"].Event.Parallel)

	p = mustRead(t, a("transaction", inside+when("w", "", compensate)+element("endEvent", "x", "", cancel)+"s2->x")+on("b", "", cancel))
	expect(t, "TRANSACTION w true false true", p.Nodes["a"].Kind, p.Nodes["a"].Handler, p.Nodes["w"].ForCompensation,
		p.Nodes["ws"].Event.Interrupting, p.Nodes["b"].Event.Interrupting)
}

func TestPoliciesAreInherited(t *testing.T) {
	p := mustRead(t, properties("belay.retry.delay=PT1S", "belay.timeout==limit", "belay.deadline=P1D", "belay.handler=alert",
		"belay.onFailure.abort=complete", "belay.onFailure.external=suspend", "team=ops")+
		a("subProcess", properties("belay.onFailure.timeout=throw", "belay.onFailure=fail", "belay.require=ok")+
			`<startEvent id="s2"/><endEvent id="e2"/> s2->t t->e2 `+
			element("serviceTask", "t", "", job+properties("belay.retry.delay=PT9S", "belay.onFailure.unknown==pick", "belay.ensure==good")))+
		undoneBy("h")+element("subProcess", "h", "", properties("belay.onFailure.timeout=suspend")+
		`<startEvent id="s3"/><endEvent id="e3"/><task id="refund"/> s3->refund refund->e3`))
	rule := func(id string, kind bpmn.FailureKind) string {
		r := p.Nodes[id].Policy.OnFailure[kind]
		return strings.TrimSpace(show(r.Action) + " " + r.Property + " " + r.ElementID)
	}
	root, sub, task, refund := p.Root.Policy, p.Nodes["a"].Policy, p.Nodes["t"].Policy, p.Nodes["refund"].Policy

	expect(t, "PT1S PT9S =limit alert ops", sub.RetryDelay, task.RetryDelay, task.Timeout, task.Handler, p.Root.Properties["team"])
	expect(t, "P1D unset =ok unset =good", root.Deadline, sub.Deadline, sub.Require, task.Require, task.Ensure)
	expect(t, "complete belay.onFailure.abort p", rule("e", bpmn.FailureAbort))
	expect(t, "unset", rule("e", bpmn.FailureTimeout))
	expect(t, "fail belay.onFailure a", rule("t", bpmn.FailureAbort))
	expect(t, "throw belay.onFailure.timeout a", rule("t", bpmn.FailureTimeout))
	expect(t, "=pick belay.onFailure.unknown t", rule("t", bpmn.FailureUnknown))
	expect(t, "fail belay.onFailure a", rule("a", bpmn.FailureUnknown))

	// A handler keeps retry settings and time limits, but only actions set within it.
	expect(t, "PT1S =limit unset", refund.RetryDelay, refund.Timeout, rule("refund", bpmn.FailureAbort))
	expect(t, "suspend belay.onFailure.timeout h", rule("refund", bpmn.FailureTimeout))
}

func TestBoundToDeployment(t *testing.T) {
	const bound = ` bindingType="deployment"/>`
	p := mustRead(t, a("adHocSubProcess",
		element("callActivity", "c", "", `{<z:calledElement processId="child"`+bound+`}`)+
			element("callActivity", "computed2", "", `{<z:calledElement processId="=which"`+bound+`}`)+
			element("callActivity", "latest", "", `{<z:calledElement processId="other"/>}`)+
			element("businessRuleTask", "d", "", `{<z:calledDecision decisionId="risk" resultVariable="r"`+bound+`}`)+
			element("userTask", "u", "", `{<z:formDefinition formId="review"`+bound+`}`)+
			element("serviceTask", "j", "", job+`{<z:linkedResources><z:linkedResource resourceId="bot"`+bound+`</z:linkedResources>}`)))
	expect(t, "[{c process child} {d decision risk} {u form review} {j resource bot}]", p.BoundToDeployment())
}
