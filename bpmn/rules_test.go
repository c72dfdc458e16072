package bpmn_test

import (
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/bpmn"
)

// rule is a diagram with one fault, the element to blame and part of the message.
type rule struct{ name, body, element, message string }

// checkRules also makes sure that one fault is reported once.
func checkRules(t *testing.T, pick func(bpmn.Problems) bpmn.Problems, rules []rule) {
	t.Helper()
	for _, r := range rules {
		t.Run(r.name, func(t *testing.T) {
			_, all := read(r.body)
			got := pick(all)
			if len(got) != 1 || got[0].ElementID != r.element || !strings.Contains(got[0].Message, r.message) || got[0].Line == 0 {
				t.Fatalf("want one problem of %q that says %q, got:\n%s", r.element, r.message, all)
			}
			if got[0].Warning && all.HasErrors() {
				t.Errorf("want no errors, got:\n%s", all)
			}
		})
	}
}

func TestRefusesBrokenStructure(t *testing.T) {
	task := a("task", "")
	checkRules(t, bpmn.Problems.Errors, []rule{
		{"no start", `<task id="a"/>`, "p", "has no start event"},
		{"two none starts", task + `<startEvent id="x"/>`, "x", "second none start"},
		{"subprocess without start", a("subProcess", ""), "a", "has no start event"},
		{"subprocess with two starts", a("subProcess", inside+`<startEvent id="x"/>`), "a", "has 2 start events"},
		{"event subprocess with two starts", task + strings.Replace(when("w", "", signal), "<startEvent", element("startEvent", "x", "", hour)+"<startEvent", 1), "w", "has 2 start events"},
		{"subprocess with a timer start", a("subProcess", element("startEvent", "x", "", hour)), "x", "cannot be of the type timer"},
		{"dangling target", task + `a->gone`, "a_gone", `target "gone", which does not exist`},
		{"no source", task + `<sequenceFlow id="f" targetRef="e"/>`, "f", "has no source"},
		{"flow across scopes", a("subProcess", inside) + `s->e2`, "s_e2", "directly in the same"},
		{"repeated id", task + `<task id="a"/>`, "a", "already used on line 2"},
		{"no id", task + `<task/>`, "", "has no id"},
		{"flow into a start", task + `a->s`, "s", "incoming flow a_s"},
		{"flow out of an end", task + `e->a`, "e", "outgoing flow e_a"},
		{"flow into a boundary event", task + on("b", "", hour) + `s->b`, "b", "incoming flow"},
		{"flow into an event subprocess", task + when("w", "", signal) + `s->w`, "w", "incoming flow"},
		{"flow out of an event subprocess", task + when("w", "", signal) + `w->e`, "w", "outgoing flow"},
		{"boundary event on an event", a("intermediateThrowEvent", "") + on("b", "", hour), "b", "attach it to a task"},
		{"unattached boundary event", task + element("boundaryEvent", "b", "", hour), "b", "has no activity"},
		{"complex gateway", a("complexGateway", ""), "a", "does not run complex gateways"},
		{"unknown node", a("choreographyTask", ""), "a", "does not run <choreographyTask>"},
		{"foreign node", a("z:serviceTask", ""), "a", "does not run <serviceTask>"},
		{"bad boolean", task + on("b", `cancelActivity="no"`, hour), "b", "set it to true or false"},
	})
}

func TestRefusesBrokenGateways(t *testing.T) {
	race := func(x string) string {
		return `<startEvent id="s"/><eventBasedGateway id="g"/><endEvent id="e"/> s->g g->m g->a m->e a->e ` +
			element("intermediateCatchEvent", "m", "", message) + x
	}
	timer := element("intermediateCatchEvent", "a", "", hour)
	checkRules(t, bpmn.Problems.Errors, []rule{
		{"exclusive branch without condition", a("exclusiveGateway", "") + `<endEvent id="x"/> a->x[=ok]`, "a_e", "has no condition"},
		{"inclusive branch without condition", a("inclusiveGateway", "") + `<endEvent id="x"/> a->x[=ok]`, "a_e", "has no condition"},
		{"condition without =", a("task", "") + `<endEvent id="x"/> a->x[ok]`, "a_x", "starts with ="},
		{"condition with a syntax error", a("task", "") + `<endEvent id="x"/> a->x[=1 +]`, "a_x", "FEEL syntax error in its condition"},
		{"condition after a parallel gateway", a("parallelGateway", "") + `<endEvent id="x"/> a->x[=ok]`, "a_x", "no notice of conditions"},
		{"condition after an event", a("task", "") + `s->e[=ok]`, "s_e", "no notice of conditions"},
		{"foreign default", around(`<exclusiveGateway id="a" default="s_a"/>`), "a", "not one of its outgoing flows"},
		{"one event", strings.Replace(race(timer), "g->a", "", 1), "g", "two or more"},
		{"task after", race(`<task id="a"/>`), "g", "leads to the task a"},
		{"second way in", race(timer + `s->a`), "a", "no other flow"},
		{"same message twice", race(`<receiveTask id="a" messageRef="paid"/>`), "a", `catches the message "paid", as m`},
		{"receive task with a boundary event", race(`<receiveTask id="a" messageRef="paid"/>` + on("b", "", hour)), "a", "no boundary event"},
		{"parallel", strings.Replace(race(timer), `id="g"`, `id="g" eventGatewayType="Parallel"`, 1), "g", "parallel event-based"},
		{"instantiating", strings.Replace(race(timer), `id="g"`, `id="g" instantiate="true"`, 1), "g", "only start events"},
	})
}

func TestRefusesBrokenEvents(t *testing.T) {
	task, sub := a("task", ""), a("subProcess", inside)
	catch := func(definition string) string { return a("intermediateCatchEvent", definition) }
	timer := func(content string) string { return `<timerEventDefinition>` + content + `</timerEventDefinition>` }
	end := func(definition string) string { return task + element("endEvent", "x", "", definition) }
	start := func(id, definition string) string { return element("startEvent", id, "", definition) }
	link := func(tag, id string) string { return element(tag, id, "", `<linkEventDefinition name="L"/>`) }
	jump := task + link("intermediateThrowEvent", "from")
	checkRules(t, bpmn.Problems.Errors, []rule{
		{"several definitions", catch(hour + signal), "a", "has 2 event definitions"},
		{"unknown definition", catch(`<magicEventDefinition/>`), "a", "<magicEventDefinition>"},
		{"missing definition", catch(`<eventDefinitionRef>gone</eventDefinitionRef>`), "a", "<eventDefinitionRef>"},
		{"catch without type", catch(""), "a", "cannot be of the type none"},
		{"thrown timer", a("intermediateThrowEvent", hour), "a", "cannot be of the type timer"},
		{"error start of a process", task + start("x", late), "x", "cannot be of the type error"},
		{"none start of an event subprocess", task + when("w", "", ""), "ws", "cannot be of the type none"},
		{"non-interrupting error boundary", task + on("b", `cancelActivity="false"`, late), "b", "always interrupt"},
		{"non-interrupting error start", task + when("w", `isInterrupting="false"`, late), "ws", "always interrupt"},
		{"no message", catch(`<messageEventDefinition/>`), "a", "refers to no message"},
		{"missing message", around(`<receiveTask id="a" messageRef="gone"/>`), "a", `message "gone", which is not in this file`},
		{"no message name", around(`<receiveTask id="a" messageRef="nameless"/>`), "a", "has no message name"},
		{"no correlation key", around(`<receiveTask id="a" messageRef="keyless"/>`), "a", "has no correlation key"},
		{"static correlation key", around(`<receiveTask id="a" messageRef="staticKey"/>`), "a", "starts with ="},
		{"message throw without job", end(message), "x", "has no job type"},
		{"no signal", catch(`<signalEventDefinition/>`), "a", "refers to no signal"},
		{"no signal name", catch(`<signalEventDefinition signalRef="unnamed"/>`), "a", "has no signal name"},
		{"throws no error", end(anyError), "x", "refers to no error"},
		{"throws no code", end(`<errorEventDefinition errorRef="codeless"/>`), "x", "has no error code"},
		{"throws no escalation", end(`<escalationEventDefinition/>`), "x", "refers to no escalation"},
		{"catches an expression", task + on("b", "", `<errorEventDefinition errorRef="computed"/>`), "b", "only a thrown code"},
		{"same code twice", task + on("b", "", late) + on("c", "", late), "c", `catches the error "LATE", as b`},
		{"two catch-alls", task + on("b", "", anyError) + on("c", "", `<errorEventDefinition errorRef="codeless"/>`), "c", "catches every error"},
		{"same code in event subprocesses", task + when("v", "", late) + when("w", "", late), "ws", "as vs"},
		{"same escalation twice", sub + on("b", "", escalation) + on("c", "", escalation), "c", `"HELP"`},
		{"same signal twice", task + on("b", "", signal) + on("c", "", signal), "c", `catches the signal "stop"`},
		{"same start message twice", task + start("x", message) + start("y", message), "y", "as x"},
		{"receive task's own message", around(`<receiveTask id="a" messageRef="paid"/>`) + on("b", "", message), "b", "as a"},
		{"escalation on a task", task + on("b", "", escalation), "b", "cannot escalate"},
		{"no timer value", catch(timer("")), "a", "has no timer value"},
		{"two timer values", catch(timer(`<timeDate>=d</timeDate><timeDuration>PT1H</timeDuration>`)), "a", "has 2 timer values"},
		{"duration start", task + start("x", hour), "x", "nothing to count from"},
		{"intermediate cycle", catch(hourly), "a", "only once"},
		{"interrupting cycle", task + on("b", "", hourly), "b", "only once"},
		{"bad duration", catch(timer(`<timeDuration>5 minutes</timeDuration>`)), "a", "expected an ISO 8601 duration"},
		{"bad date", catch(timer(`<timeDate>2026-03-01T09:00:00</timeDate>`)), "a", "with Z or an offset"},
		{"bad cycle", task + start("x", timer(`<timeCycle>0 9 * * *</timeCycle>`)), "x", "six fields"},
		{"no condition", catch(`<conditionalEventDefinition/>`), "a", "has no condition"},
		{"bad filter", catch(`<conditionalEventDefinition><condition>=x</condition>{<z:conditionalFilter variableEvents="delete"/>}</conditionalEventDefinition>`), "a", "variableEvents"},
		{"link without catch", jump, "from", "add a link catch event"},
		{"link caught twice", jump + link("intermediateCatchEvent", "x") + link("intermediateCatchEvent", "y"), "y", "as x already does"},
		{"link without name", a("task", "") + element("intermediateCatchEvent", "x", "", `<linkEventDefinition/>`), "x", "has no link name"},
		{"flow out of a link throw", jump + link("intermediateCatchEvent", "x") + `from->e`, "from", "outgoing flow"},
		{"flow into a link catch", jump + link("intermediateCatchEvent", "x") + `s->x`, "x", "incoming flow"},
		{"cancel outside a transaction", end(cancel), "x", "not directly in a transaction"},
		{"cancel on a subprocess", sub + on("b", "", cancel), "b", "attach it to a transaction"},
		{"uncaught cancel", a("transaction", inside+element("endEvent", "x", "", cancel)), "x", "no cancel boundary event"},
		{"two cancel catchers", a("transaction", inside) + on("b", "", cancel) + on("c", "", cancel), "c", "catches every cancel"},
	})
}

func TestRefusesBrokenCompensation(t *testing.T) {
	task, handler := a("task", ""), `<task id="h" isForCompensation="true"/>`
	undo := func(id string) string {
		return element("endEvent", "x", "", `<compensateEventDefinition activityRef="`+id+`"/>`)
	}
	checkRules(t, bpmn.Problems.Errors, []rule{
		{"no handler", task + undoneBy("gone"), "for_gone", "has no compensation handler"},
		{"handler of the wrong kind", task + undoneBy("h") + `<parallelGateway id="h"/>`, "for_h", "cannot be a compensation handler"},
		{"handler in another scope", a("subProcess", inside+handler) + undoneBy("h"), "for_h", "move the handler"},
		{"two associations", task + undoneBy("h") + handler + `<task id="i"/><association sourceRef="for_h" targetRef="i"/>`, "for_h", "both h and i"},
		{"two handlers", task + undoneBy("h") + handler + undoneBy("i") + `<task id="i"/>`, "a", "two compensation handlers"},
		{"flow into a handler", task + undoneBy("h") + handler + `s->h`, "h", "incoming flow"},
		{"flow out of a handler", task + undoneBy("h") + handler + `h->e`, "h", "outgoing flow"},
		{"flow out of the boundary event", task + undoneBy("h") + handler + `for_h->e`, "for_h", "needs an association"},
		{"boundary event on a handler", task + undoneBy("h") + handler + element("boundaryEvent", "b", `attachedToRef="h"`, hour), "h", "boundary event b"},
		{"event subprocess in a process", task + when("w", "", compensate), "w", "directly in the process p"},
		{"activityRef without handler", task + undo("a"), "x", "has no compensation handler"},
		{"activityRef in an inner scope", a("subProcess", inside) + undo("s2"), "x", "not in its own process"},
		{"activityRef to nothing", task + undo("gone"), "x", `compensates "gone"`},
	})
}

func TestRefusesBrokenActivities(t *testing.T) {
	mapped := func(m string) string { return a("task", `{<z:ioMapping>`+m+`</z:ioMapping>}`) }
	multi := func(attributes string) string {
		return `<multiInstanceLoopCharacteristics>{<z:loopCharacteristics ` + attributes + `/>}</multiInstanceLoopCharacteristics>`
	}
	listen := func(event string) string {
		return `{<z:executionListeners><z:executionListener eventType="` + event + `" type="l"/></z:executionListeners>}`
	}
	checkRules(t, bpmn.Problems.Errors, []rule{
		{"service task without job type", a("serviceTask", ""), "a", "has no job type"},
		{"send task with blank job type", a("sendTask", `{<z:taskDefinition type=" "/>}`), "a", "has no job type"},
		{"bad retries", a("serviceTask", `{<z:taskDefinition type="t" retries="many"/>}`), "a", "whole number"},
		{"linked resource without id", a("serviceTask", job+`{<z:linkedResources><z:linkedResource/></z:linkedResources>}`), "a", "resourceId"},
		{"script task without script", a("scriptTask", ""), "a", "has no implementation"},
		{"script and job", a("scriptTask", job+`{<z:script expression="=1" resultVariable="r"/>}`), "a", "has both"},
		{"script without expression", a("scriptTask", `{<z:script resultVariable="r"/>}`), "a", "has no script"},
		{"script without result", a("scriptTask", `{<z:script expression="=1"/>}`), "a", "has no result variable"},
		{"result that is an expression", a("scriptTask", `{<z:script expression="=1" resultVariable="=r"/>}`), "a", "without ="},
		{"rule task without decision", a("businessRuleTask", `{<z:calledDecision resultVariable="r"/>}`), "a", "has no decision id"},
		{"call without process", a("callActivity", ""), "a", "has no process to call"},
		{"bad binding", a("callActivity", `{<z:calledElement processId="c" bindingType="lastest"/>}`), "a", `did you mean "latest"`},
		{"binding without tag", a("callActivity", `{<z:calledElement processId="c" bindingType="versionTag"/>}`), "a", "has no version tag"},
		{"bad priority", a("userTask", `{<z:priorityDefinition priority="101"/>}`), "a", "from 0 to 100"},
		{"bad due date", a("userTask", `{<z:taskSchedule dueDate="tomorrow"/>}`), "a", "bad due date"},
		{"bad follow-up date", a("userTask", `{<z:taskSchedule followUpDate="tomorrow"/>}`), "a", "bad follow-up date"},
		{"two forms", a("userTask", `{<z:formDefinition formId="f" externalReference="g"/>}`), "a", "more than one form"},
		{"no form", a("userTask", `{<z:formDefinition/>}`), "a", "names no form"},
		{"no target", mapped(`<z:input source="=1"/>`), "a", "has no input mapping target"},
		{"bad target", mapped(`<z:input source="=1" target="a..b"/>`), "a", "joined by dots"},
		{"static output", mapped(`<z:output source="x" target="y"/>`), "a", "starts with ="},
		{"no input collection", a("task", multi("")), "a", "has no input collection"},
		{"static input collection", a("task", multi(`inputCollection="items"`)), "a", "starts with ="},
		{"half an output", a("task", multi(`inputCollection="=items" outputCollection="out"`)), "a", "both or neither"},
		{"two loops", a("task", multi(`inputCollection="=items"`)+`<standardLoopCharacteristics/>`), "a", "is both"},
		{"bad loop maximum", a("task", `<standardLoopCharacteristics loopMaximum="0"/>`), "a", "whole number from 1"},
		{"looping event subprocess", a("task", "") + strings.Replace(when("w", "", signal), "<startEvent", "<standardLoopCharacteristics/><startEvent", 1), "w", "once for each event"},
		{"empty ad-hoc", a("adHocSubProcess", ""), "a", "has no activity"},
		{"end in ad-hoc", a("adHocSubProcess", `<task id="t"/><endEvent id="x"/>`), "x", "ad-hoc"},
		{"ad-hoc with job and condition", a("adHocSubProcess", job+`<task id="t"/><completionCondition>=done</completionCondition>`), "a", "its worker decides"},
		{"unknown listener event", a("task", listen("begin")), "a", "bad listener"},
		{"listener without type", a("task", strings.Replace(listen("end"), `type="l"`, "", 1)), "a", "no job type for a listener"},
		{"repeated listener", a("task", strings.Replace(listen("end"), "/>", `/><z:executionListener eventType="end" type="l"/>`, 1)), "a", "two listeners"},
		{"start listener on a start event", a("subProcess", element("startEvent", "x", "", listen("start"))), "x", "only end listeners"},
		{"start listener on a boundary event", a("task", "") + on("b", "", hour+listen("start")), "b", "only end listeners"},
		{"cancel listener on a task", a("task", listen("cancel")), "a", "only a process"},
		{"end listener on a gateway", a("parallelGateway", listen("end")), "a", "only start listeners"},
		{"end listener on an error end", a("task", "") + element("endEvent", "x", "", late+listen("end")), "x", "never completes"},
		{"listener on a compensation boundary", a("task", "") + strings.Replace(undoneBy("h"), compensate, compensate+listen("end"), 1) + `<task id="h"/>`, "for_h", "on the handler"},
		{"beforeAll without multi-instance", a("task", listen("beforeAll")), "a", "not multi-instance"},
		{"task listener on a job", a("userTask", `{<z:taskListeners><z:taskListener eventType="creating" type="l"/></z:taskListeners>}`), "a", "zeebe:userTask"},
	})
}

func TestRefusesBrokenPolicies(t *testing.T) {
	set := func(pairs ...string) string { return a("serviceTask", job+properties(pairs...)) }
	checkRules(t, bpmn.Problems.Errors, []rule{
		{"misspelt name", set("belay.retry.dealy=PT1S"), "a", `did you mean "belay.retry.delay"?`},
		{"wrong case", set("Belay.Timeout=PT1S"), "a", `did you mean "belay.timeout"?`},
		{"misspelt kind", set("belay.onFailure.timout=fail"), "a", `did you mean "belay.onFailure.timeout"?`},
		{"misspelt action", set("belay.onFailure=compensat"), "a", `did you mean "compensate"?`},
		{"set twice", set("belay.timeout=PT1S", "belay.timeout=PT2S"), "a", "twice"},
		{"bad delay", set("belay.retry.delay=5s"), "a", "belay.retry.delay: expected an ISO 8601 duration"},
		{"bad maxDelay", set("belay.retry.maxDelay=PT0S"), "a", "positive duration"},
		{"bad factor", set("belay.retry.factor=0.5"), "a", "at least 1"},
		{"bad jitter", set("belay.retry.jitter=2"), "a", "from 0 to 1"},
		{"bad timeout", set("belay.timeout=-PT1S"), "a", "positive duration"},
		{"bad pickup", set("belay.pickup=soon"), "a", "belay.pickup"},
		{"bad deadline", set("belay.deadline=1"), "a", "belay.deadline"},
		{"bad value reported where it is set", properties("belay.timeout=soon") + a("serviceTask", job), "p", "belay.timeout"},
		{"bad undoIfUnknown", set("belay.undoIfUnknown=ture"), "a", `did you mean "true"?`},
		{"bad condition", set("belay.ensure=1 +"), "a", "FEEL syntax error in its belay.ensure"},
		{"bad compensation", a("intermediateThrowEvent", compensate+properties("belay.compensation=paralllel")), "a", `did you mean "parallel"?`},
		{"compensation on a task", set("belay.compensation=parallel"), "a", "no effect here"},
		{"retry without a job", a("task", properties("belay.retry.delay=PT1S")), "a", "no effect here"},
		{"pickup without work", a("manualTask", properties("belay.pickup=PT1S")), "a", "no effect here"},
		{"deadline on a gateway", a("parallelGateway", properties("belay.deadline=PT1S")), "a", "no effect here"},
		{"fallback on a process", properties("belay.fallback=x") + a("task", ""), "p", "no effect here"},
		{"on a flow", a("task", "") + element("sequenceFlow", "f", `sourceRef="s" targetRef="e"`, properties("belay.timeout=PT1S")), "f", "no effect"},
		{"in a second list", a("serviceTask", job+properties("x=1")+properties("belay.timeout=PT1S")), "a", "no effect"},
		{"complete on a gateway", a("exclusiveGateway", properties("belay.onFailure.constraint=complete")), "a", "can never work"},
		{"throw for uncaught", properties("belay.onFailure.uncaught=throw") + a("serviceTask", job), "p", "can never work"},
		{"continue after abort", set("belay.onFailure.abort=continue"), "a", "can never work"},
		{"reallocate to nobody", set("belay.onFailure.timeout=reallocate"), "a", "belay.reallocateTo"},
		{"reoffer with no work inside", a("subProcess", inside+properties("belay.onFailure.timeout=reoffer")), "a", "no job or user task"},
		{"compensate in a handler", a("task", "") + undoneBy("h") + element("serviceTask", "h", "", job+properties("belay.onFailure.abort=compensate")), "h", "already under way"},
	})
}

func TestWarns(t *testing.T) {
	task := a("task", "")
	checkRules(t, bpmn.Problems.Warnings, []rule{
		{"no end", `<startEvent id="s"/>`, "p", "has no end event"},
		{"no end in a subprocess", a("subProcess", `<startEvent id="x"/>`), "a", "has no end event"},
		{"unreachable", task + `<task id="x"/> x->e`, "x", "cannot be reached"},
		{"stray handler", task + `<task id="x" isForCompensation="true"/>`, "x", "marked for compensation"},
		{"self-loop", task + `a->a`, "a", "to itself"},
		{"boundary event without flow", task + element("boundaryEvent", "b", `attachedToRef="a"`, hour), "b", "no outgoing flow"},
		{"uncaught error", task + element("endEvent", "x", "", late) + `a->x`, "x", `"LATE", which nothing`},
		{"error thrown in its own catcher", task + strings.Replace(when("w", "", late), "></endEvent>", ">"+late+"</endEvent>", 1), "we", "which nothing"},
		{"connector", a("serviceTask", `{<z:taskDefinition type="io.camunda:slack:1"/>}`), "a", "run a worker"},
		{"inbound connector", a("intermediateCatchEvent", message+properties("inbound.type=io.camunda:connector-kafka-inbound:1")), "a", "inbound connector"},
		{"job type on a plain task", a("task", job), "a", "zeebe:taskDefinition, which has no effect"},
		{"space around a name", a("serviceTask", `{<z:taskDefinition type="pay "/>}`), "a", `job type "pay "`},
		{"unknown extension", a("task", `{<z:novelty on="true"/>}`), "a", "zeebe:novelty"},
		{"quantity", around(`<task id="a" startQuantity="2"/>`), "a", "startQuantity"},
		{"bare loop marker", a("task", `<standardLoopCharacteristics/>`), "a", "runs once"},
		{"cardinality", a("task", `<multiInstanceLoopCharacteristics><loopCardinality>3</loopCardinality>{<z:loopCharacteristics inputCollection="=x"/>}</multiInstanceLoopCharacteristics>`), "a", "cardinality"},
		{"sequential ad-hoc", around(`<adHocSubProcess id="a" ordering="Sequential"><task id="t"/></adHocSubProcess>`), "a", "ordering"},
		{"throw that would not wait", a("intermediateThrowEvent", `<compensateEventDefinition waitForCompletion="false"/>`), "a", "always waits"},
		{"variable names", a("intermediateCatchEvent", `<conditionalEventDefinition><condition>=x</condition>{<z:conditionalFilter variableNames="y"/>}</conditionalEventDefinition>`), "a", "variableNames"},
		{"missing embedded form", a("userTask", `{<z:formDefinition formKey="camunda-forms:bpmn:f"/>}`), "a", "embedded form"},
		{"cycle that never fires", task + on("b", `cancelActivity="false"`, strings.Replace(hourly, "R/", "R0/", 1)), "b", "never fires"},
	})
}

func TestAccepts(t *testing.T) {
	thrower := `<startEvent id="s2"/> s2->x ` + element("endEvent", "x", "", late)
	for name, body := range map[string]string{
		"an error caught outside":                  a("subProcess", thrower) + on("b", "", anyError),
		"an error caught by an event subprocess":   a("subProcess", thrower) + when("w", "", late),
		"an uncaught error that a policy answers":  properties("belay.onFailure.uncaught=terminate") + a("subProcess", thrower),
		"an exact code beside a catch-all":         a("task", "") + on("b", "", late) + on("c", "", anyError),
		"a loop without a wait":                    a("task", "") + `<task id="x"/> a->x x->a`,
		"a lone unconditional flow from a gateway": a("exclusiveGateway", ""),
		"a general action that never applies":      a("exclusiveGateway", properties("belay.onFailure=complete")),
		"an action that applies inside":            properties("belay.onFailure.timeout=reallocate") + a("userTask", properties("belay.reallocateTo=boss")),
		"limits on a listener's job":               a("task", properties("belay.pickup=PT1M", "belay.timeout=PT1M")+`{<z:executionListeners><z:executionListener eventType="end" type="l"/></z:executionListeners>}`),
		"blank template fields":                    a("task", properties("belay.timeout=", "belay.onFailure=")),
		"a start form":                             `<startEvent id="s">{<z:formDefinition formId="f"/>}</startEvent><endEvent id="e"/> s->e`,
		"what is only drawn":                       a("task", "") + `<laneSet/><dataObject id="d"/><dataStoreReference id="r"/><textAnnotation id="n"/><group id="g"/>`,
		"references with a prefix":                 a("task", "") + element("boundaryEvent", "b", `attachedToRef="tns:a"`, `<errorEventDefinition errorRef="tns:late"/>`) + `b->e`,
	} {
		t.Run(name, func(t *testing.T) { mustRead(t, body) })
	}
}
