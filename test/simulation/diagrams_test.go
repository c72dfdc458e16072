package simulation

import (
	"bytes"
	"context"
	"regexp"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
	"github.com/belay-bpmn/belay/internal/testkit/randommodel"
)

// chore is the job type of the fixed diagrams. Its jobs are only ever completed.
const chore = "chore"

// clearsTag lets the same tag show again in a history, if it comes twice.
const clearsTag = `<zeebe:ioMapping><zeebe:output source="=null" target="tag"/></zeebe:ioMapping>`

// backTo closes a loop that never ends.
func backTo(id string) et.Step {
	return et.Step{
		ID: "again", XML: `<exclusiveGateway id="again" default="again-end"/>`,
		Beside: `<sequenceFlow id="back" sourceRef="again" targetRef="` + id + `"><conditionExpression>=true</conditionExpression></sequenceFlow>`,
	}
}

// fixedDiagrams are left alone by operators, so it is known what each message and signal must do in them.
// Each gets the variable tag.
var fixedDiagrams = []engine.Resource{
	et.Process("letter", et.Message("start", "letter"), et.Task(chore)),
	et.Process("booking", et.Message("booked", "booked")),
	et.Process("bell", et.Signal("start", "ring")),
	et.Process("ticker", et.Timer("start", "R4/PT20S")),
	et.Process("sensor", et.Step{ID: "start", XML: `<startEvent id="start"><conditionalEventDefinition><condition>=tag != null</condition></conditionalEventDefinition></startEvent>`}),
	// The inbox takes one note after another, so others are buffered meanwhile.
	et.Process("inbox", et.Message("note", "note"), et.Task(chore, clearsTag), backTo("note")),
	et.Process("reader", et.Message("item", "item"), backTo("item")),
	et.Process("handled", et.Task("handle")),
	et.Process("call", et.Step{ID: "get", XML: `<serviceTask id="get"><extensionElements><zeebe:taskDefinition type="` + bpmn.RESTConnector + `"/>` +
		`<zeebe:ioMapping><zeebe:input source="=address" target="url"/><zeebe:input source="GET" target="method"/></zeebe:ioMapping></extensionElements></serviceTask>`}),
	et.Process("listener", et.Step{
		ID: "wait", XML: `<userTask id="wait"><extensionElements><zeebe:userTask/></extensionElements></userTask>`, Root: `<signal id="ring" name="ring"/>`,
		Beside: `<boundaryEvent id="heard" attachedToRef="wait" cancelActivity="false"><signalEventDefinition signalRef="ring"/></boundaryEvent>` +
			`<scriptTask id="clear"><extensionElements><zeebe:script expression="=null" resultVariable="tag"/></extensionElements></scriptTask>` + et.Flow("heard", "clear"),
	}),
	{Name: "decision.dmn", Content: []byte(`<definitions xmlns="https://www.omg.org/spec/DMN/20191111/MODEL/" id="decisions" name="decisions" namespace="urn:test">` +
		`<decision id="decision" name="decision"><variable name="result"/><literalExpression><text>1</text></literalExpression></decision></definitions>`)},
}

var waitState = regexp.MustCompile(`<(?:userTask|serviceTask|receiveTask|callActivity|adHocSubProcess) id="(\w+)"`)

func isRandom(process string) bool {
	return process == randommodel.ProcessID || process == "child" || process == "leaf"
}

// prepare deploys the diagrams and starts the instances that last, before any fault.
func (c *client) prepare() bool {
	c.operation = "preparing"
	main, _, _ := bytes.Cut(randommodel.XML(c.seed, 0), []byte("</process>"))
	for _, match := range waitState.FindAllSubmatch(main, -1) {
		c.waitStates = append(c.waitStates, match[1])
	}
	_, err := ask(c, func(e *engine.Engine, ctx context.Context) (engine.Deployment, error) {
		return e.Deploy(ctx, fixedDiagrams...)
	})
	if !c.succeeded(err) || !c.succeeded(c.deploy(0)) {
		return false
	}
	inbox, err := ask(c, with((*engine.Engine).Start, engine.NewInstance{ProcessID: "inbox", Variables: variables(`{"key":"inbox"}`)}))
	c.inbox = inbox.Key
	for i := 0; err == nil && i < 3; i++ {
		var listener engine.Instance
		listener, err = ask(c, with((*engine.Engine).Start, engine.NewInstance{ProcessID: "listener"}))
		c.listeners = append(c.listeners, listener.Key)
	}
	return c.succeeded(err) && c.limitChores() && c.succeeded(c.setHostSettings(hosts[0], api.JobSettings{Paused: true})) &&
		c.succeeded(tell(c, (*engine.Engine).Settle))
}
