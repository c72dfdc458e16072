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

// wideDiagram has more iterations than one step starts or stops, which the random diagrams never have.
const wideDiagram = `<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:zeebe="http://camunda.org/schema/zeebe/1.0">
<process id="p" isExecutable="true">
  <startEvent id="start"/>
  <sequenceFlow id="f1" sourceRef="start" targetRef="each"/>
  <subProcess id="each">
    <multiInstanceLoopCharacteristics><extensionElements>
      <zeebe:loopCharacteristics inputCollection="=for i in 1..%d return i"/>
    </extensionElements></multiInstanceLoopCharacteristics>
    <startEvent id="inner"/><task id="book"/><userTask id="wait"/>
    <sequenceFlow id="f2" sourceRef="inner" targetRef="book"/>
    <sequenceFlow id="f3" sourceRef="book" targetRef="wait"/>
    <boundaryEvent id="undoable" attachedToRef="book"><compensateEventDefinition/></boundaryEvent>
    <task id="undo" isForCompensation="true"/>
    <association id="a" sourceRef="undoable" targetRef="undo"/>
  </subProcess>
</process></definitions>`

func TestCompensateUndoesEveryIterationOfAWideActivity(t *testing.T) {
	const iterations = 2*childrenPerStep + 1
	c := &catalog{}
	c.deploy(t, fmt.Appendf(nil, wideDiagram, iterations))
	d := newDriver(t, 1, c)
	limits := &d.interpreter.x.Limits
	limits.StepsPerCommand, limits.MaxItems, limits.MaxEntities, limits.MaxHops = 200, iterations, 100*iterations, 100*iterations

	d.do(Start{Definition: c.definitions[0]})
	for d.live.NextTurn() != nil {
		d.do(Tick{})
	}
	d.do(api.InterveneInstance{Instance: rootKey, Action: bpmn.ActionCompensate})
	// Workers' replies overtake the steps that would have stopped their jobs.
	for _, e := range d.elements() {
		if e.Job != nil && d.oneIn(20) {
			d.do(api.CompleteJob{Job: e.Job.Key})
		}
	}
	d.finish()
	if undone := len(d.history.undoneBy); undone != iterations || d.live.Root().Phase != state.Terminated {
		t.Errorf("%d of %d bookings were undone, and the instance is in phase %d", undone, iterations, d.live.Root().Phase)
	}
}

// recursiveDiagram copies its variables at every level, and never waits.
const recursiveDiagram = `<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:zeebe="http://camunda.org/schema/zeebe/1.0">
<process id="p" isExecutable="true">
  <startEvent id="start"/>
  <sequenceFlow id="f" sourceRef="start" targetRef="again"/>
  <callActivity id="again"><extensionElements><zeebe:calledElement processId="p"/></extensionElements></callActivity>
</process></definitions>`

func TestACommandThatWritesLargeVariablesLeavesTheRestForLater(t *testing.T) {
	const size = bytesPerCommand / 8
	c := &catalog{}
	c.deploy(t, []byte(recursiveDiagram))
	i, s := newInterpreter(c, 1000), state.New(rootKey)
	i.x.Limits.MaxVariableBytes, i.x.Limits.MaxCallDepth = 4*bytesPerCommand, 1000

	result, err := i.Execute(s, Start{Definition: c.definitions[0], Variables: variables(`{"text":"` + strings.Repeat("x", size) + `"}`)}, 1)
	if err != nil || len(result.Stored) > bytesPerCommand+2*size || s.NextTurn() == nil {
		t.Errorf("the command stored %d bytes, and left steps: %t (error: %v)", len(result.Stored), s.NextTurn() != nil, err)
	}
}

// crowdedDiagram gets its many tokens by start instructions.
const crowdedDiagram = `<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:zeebe="http://camunda.org/schema/zeebe/1.0">
<process id="p" isExecutable="true">
  <startEvent id="start"/><userTask id="work"/><userTask id="other"/><userTask id="stop"/>
  <sequenceFlow id="f" sourceRef="stop" targetRef="end"/>
  <endEvent id="end"><terminateEventDefinition/></endEvent>
</process></definitions>`

func TestTokensThatAnInterruptionHasYetToReachCannotBeMovedOrFailed(t *testing.T) {
	work := api.Selection{ElementID: "work"}
	for _, modify := range []api.Modify{{Move: []api.Move{{From: work, To: api.Activation{ElementID: "other"}}}}, {Terminate: []api.Selection{work}}} {
		c := &catalog{}
		c.deploy(t, []byte(crowdedDiagram))
		i, s := newInterpreter(c, 50), state.New(rootKey)
		i.x.Limits.MaxEntities, i.x.Limits.MaxHops = 10_000, 10_000
		do := func(command Command) {
			if _, err := i.Execute(s, command, 1); err != nil {
				t.Fatalf("%T: %v", command, err)
			}
		}
		settle := func() {
			for !s.Ended() && s.NextTurn() != nil {
				do(Tick{})
			}
		}
		do(Start{Definition: c.definitions[0], Before: append([]string{"stop"}, slices.Repeat([]string{"work"}, 3*childrenPerStep)...)})
		settle()
		do(api.CompleteJob{Job: s.Root().FirstChild().Job.Key})
		if modify.Instance = rootKey; s.Root().Ousts == 0 {
			t.Fatal("all tokens were stopped at once")
		}
		do(modify)
		if settle(); s.Root().Phase != state.Completed {
			t.Errorf("after %+v the instance is in phase %d, with %d children", modify, s.Root().Phase, s.Root().ChildCount())
		}
	}
}
