package engine_test

import (
	"fmt"
	"strings"

	"github.com/belay-bpmn/belay/engine"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

const keptForm = `{"id":"question","components":[{"type":"checkbox","key":"approved"}]}`

const keptDecision = `<definitions xmlns="https://www.omg.org/spec/DMN/20191111/MODEL/" id="sizes" name="Sizes" namespace="urn:test">
<decision id="size" name="Size"><decisionTable><input><inputExpression><text>weight</text></inputExpression></input><output name="size"/>
<rule id="heavy"><inputEntry><text>> 10</text></inputEntry><outputEntry><text>"large"</text></outputEntry></rule>
</decisionTable></decision></definitions>`

// keptResources has a process for each way of waiting, named after it.
func keptResources() []engine.Resource {
	work := et.Task("work")
	undoable := func(id string) et.Step {
		step := et.Task(id)
		step.Beside = strings.Replace(et.Task("undo-"+id).XML, "<serviceTask", `<serviceTask isForCompensation="true"`, 1) + fmt.Sprintf(
			`<boundaryEvent id="%s-undone" attachedToRef=%[1]q><compensateEventDefinition/></boundaryEvent><association id="%[1]s-link" sourceRef="%[1]s-undone" targetRef="undo-%[1]s"/>`, id)
		return step
	}
	first, second, undo := undoable("first"), undoable("second"), keptElement("intermediateThrowEvent", "undo", `<compensateEventDefinition/>`)
	policy := func(name, value string) string {
		return fmt.Sprintf(`<zeebe:properties><zeebe:property name="belay.%s" value=%q/></zeebe:properties>`, name, value)
	}
	decide := func(id string) et.Step {
		return keptExtended("businessRuleTask", id, fmt.Sprintf(`<zeebe:calledDecision decisionId="size" resultVariable=%q/>`, id))
	}
	inTurn, looping := et.EachTask("each"), work
	inTurn.XML = strings.Replace(inTurn.XML, "<multiInstanceLoopCharacteristics", `<multiInstanceLoopCharacteristics isSequential="true"`, 1)
	looping.XML = strings.Replace(work.XML, "</serviceTask>", `<standardLoopCharacteristics loopMaximum="2"/></serviceTask>`, 1)
	race, join, inclusiveJoin := keptElement("eventBasedGateway", "race", ""), keptElement("parallelGateway", "join", ""), keptElement("inclusiveGateway", "join", "")
	loser := et.Message("never", "never")
	race.Beside, race.Root = loser.XML+et.Flow("race", "never"), loser.Root
	join.Beside, inclusiveJoin.Beside = et.Flow("split", "join"), et.Flow("split", "join")
	split := keptElement("parallelGateway", "split", "")
	guarded := keptElement("subProcess", "guarded-part", `<startEvent id="enter"/>`+work.XML+et.Flow("enter", "work")+
		`<subProcess id="reminder" triggeredByEvent="true"><startEvent id="remind" isInterrupting="false">`+
		`<timerEventDefinition><timeCycle>R2/PT1H</timeCycle></timerEventDefinition></startEvent></subProcess>`)
	guarded.Beside = `<boundaryEvent id="late" attachedToRef="guarded-part"><timerEventDefinition><timeDuration>P1D</timeDuration></timerEventDefinition></boundaryEvent>` + et.Flow("late", "end")

	return []engine.Resource{
		{Name: "question.form", Content: []byte(keptForm)},
		{Name: "size.dmn", Content: []byte(keptDecision)},
		et.Process("ended"),
		et.Process("ready", et.Task("work", policy("pickup", "P1D"))),
		et.Process("locked", et.Task("held", policy("timeout", "PT30M"))),
		et.Process("backing-off", et.Task("later", policy("retry.delay", "PT1H"))),
		et.Process("failed", work),
		et.Process("unmet", et.Task("work", policy("require", "=ready"))),
		et.Process("suspended", et.Task("work", policy("deadline", "P1D"))),
		et.Process("asking", keptExtended("userTask", "ask", `<zeebe:userTask/><zeebe:formDefinition formId="question"/><zeebe:assignmentDefinition assignee="ada" candidateGroups="sales"/>`)),
		et.Process("asking-by-job", keptElement("userTask", "ask", "")),
		et.Process("listening", keptExtended("userTask", "ask", `<zeebe:userTask/><zeebe:taskListeners><zeebe:taskListener eventType="completing" type="listen"/></zeebe:taskListeners>`)),
		et.Process("starting", et.Task("work", `<zeebe:executionListeners><zeebe:executionListener eventType="start" type="listen"/></zeebe:executionListeners>`)),
		et.Process("awaiting", et.Message("letter", "letter")),
		et.Process("buffered", work, et.Message("letter", "letter")),
		et.Process("tickets", et.Message("start", "ticket"), work),
		et.Process("sleeping", et.Timer("nap", "PT1H")),
		et.Process("scheduled", et.Timer("start", "R1/PT1H"), work),
		et.Process("signalled", et.Signal("bell", "bell")),
		et.Process("conditional", keptElement("intermediateCatchEvent", "until", `<conditionalEventDefinition><condition>=ready</condition></conditionalEventDefinition>`)),
		et.Process("racing", race, et.Timer("nap", "PT1H")),
		et.Process("joining", split, work, join),
		et.Process("joining-inclusively", split, work, inclusiveJoin),
		et.Process("wide", et.EachTask("each")),
		et.Process("in-turn", inTurn),
		et.Process("looping", looping),
		et.Process("calling", keptExtended("callActivity", "call", `<zeebe:calledElement processId="called"/>`)),
		et.Process("called", work),
		et.Process("ad-hoc", keptElement("adHocSubProcess", "choices", et.Task("extra").XML)),
		et.Process("guarded", guarded),
		et.Process("undoable", first, second, work, undo),
		et.Process("compensating", first, second, undo),
		et.Process("undoing", first, second, et.Task("work", policy("onFailure", "compensate"))),
		et.Process("deciding", decide("before"), work, decide("again")),
	}
}

func keptElement(tag, id, content string) et.Step {
	return et.Step{ID: id, XML: fmt.Sprintf(`<%s id=%q>%s</%[1]s>`, tag, id, content)}
}

func keptExtended(tag, id, extensions string) et.Step {
	return keptElement(tag, id, "<extensionElements>"+extensions+"</extensionElements>")
}
