package neighbours

import (
	"fmt"
	"strings"

	"github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

// numbered joins n pieces of XML, each made by a format from its index.
func numbered(n int, format string) string {
	var all strings.Builder
	for i := range n {
		fmt.Fprintf(&all, format, i)
	}
	return all.String()
}

var lessRoom = []string{"--max-variable-bytes=4000000"}

// In these cases a diagram or a request makes much of one value, or of one list.
var settingCases = []heavyCase{
	{name: "copies", title: "%s input mappings that each copy 1 MB, which get an incident", small: 20, full: 2000, lowered: lessRoom, run: func(t *trial, n int) {
		t.deploy(process("p", task("work", "<zeebe:ioMapping>"+numbered(n, `<zeebe:input source="=s" target="v%d"/>`)+"</zeebe:ioMapping>")))
		t.start("p", `{"s":`+text(1000)+`}`)
		t.awaitIncident("MaxVariableBytes")
	}},
	{name: "fields", title: "%s input mappings to the fields of one object", small: 1000, full: 10_000, run: func(t *trial, n int) {
		t.deploy(process("p", task("work", "<zeebe:ioMapping>"+numbered(n, `<zeebe:input source="=1" target="a.f%d"/>`)+"</zeebe:ioMapping>")))
		t.start("p", "{}")
		t.work("work", 1)
	}},
	{name: "keys", title: "%s boundary events that each have a correlation key of 1 MB, which get an incident", small: 20, full: 1000, lowered: lessRoom, run: func(t *trial, n int) {
		work := task("work")
		work.Beside = numbered(n, `<boundaryEvent id="b%d" attachedToRef="work"><messageEventDefinition messageRef="m%[1]d"/></boundaryEvent>`)
		work.Root = numbered(n, `<message id="m%d" name="m%[1]d">`+extensions(`<zeebe:subscription correlationKey="=key"/>`)+`</message>`)
		t.deploy(process("p", work))
		t.start("p", `{"key":`+text(1000)+`}`)
		t.awaitIncident("MaxVariableBytes")
	}},
	{name: "candidates", title: "%s user tasks that each have 100,000 candidates, which get incidents", small: 10, full: 1000, lowered: lessRoom, run: func(t *trial, n int) {
		t.deploy(process("p", each(userTask("work", `<zeebe:assignmentDefinition candidateUsers="=names"/>`))))
		t.start("p", fmt.Sprintf(`{"n":%d,"names":%s}`, n, list(100_000, `"u%d"`)))
		t.awaitIncident("MaxVariableBytes")
	}},
	{name: "held-results", title: "Jobs of one instance that each bring %s kB under a new name, until that is refused", small: 900, full: 15_000, lowered: lessRoom, run: func(t *trial, n int) {
		t.deploy(process("p", each(task("work"))))
		t.awaitActive(t.start("p", sized(100)), 100)
		var err error
		for i, jobs := 0, t.take("work", 100); err == nil && i < len(jobs); i++ {
			err = t.tryPost("/v2/jobs/"+jobs[i].Key.String()+"/completion", fmt.Sprintf(`{"variables":{"v%d":%s}}`, i, text(n)))
		}
		t.expectRefusal(err, "MaxVariableBytes")
	}},
	{name: "instructions", title: "Requests with %s elements to activate or to start before, or a long business id, which are refused; and with 5,000", small: 6000, full: 800_000, run: func(t *trial, n int) {
		t.deploy(process("p", element("adHocSubProcess", "pick", task("t").XML)))
		t.start("p", "{}")
		activation := "/v2/element-instances/ad-hoc-activities/" + keyIn(t.post("/v2/element-instances/search", `{"filter":{"elementId":"pick"}}`), "elementInstanceKey") + "/activation"
		t.expectRefusal(t.tryPost(activation, `{"elements":`+repeated(n, `{"elementId":"t"}`)+`}`), "limit")
		t.post(activation, `{"elements":`+repeated(5000, `{"elementId":"t"}`)+`}`)
		t.expectRefusal(t.tryPost("/v2/process-instances", `{"processDefinitionId":"p","startInstructions":`+repeated(n, `{"elementId":"t"}`)+`}`), "the limit is 5000")
		t.post("/v2/process-instances", `{"processDefinitionId":"p","startInstructions":`+repeated(5000, `{"elementId":"t"}`)+`}`)
		t.expectRefusal(t.tryPost("/v2/process-instances", `{"processDefinitionId":"p","businessId":`+text(n/100)+`}`), "but the limit is 4096")
	}},
	{name: "listener-variables", title: "A task listener that is shown %s small variables", small: 3000, full: 100_000, run: func(t *trial, n int) {
		t.deploy(process("p", userTask("work", `<zeebe:taskListeners><zeebe:taskListener eventType="completing" type="listen"/></zeebe:taskListeners>`)))
		t.start("p", "{}")
		completion, done := "/v2/user-tasks/"+keyIn(t.post("/v2/user-tasks/search", "{}"), "userTaskKey")+"/completion", make(chan error, 1)
		go func() { done <- t.tryPost(completion, `{"variables":`+manyNames("v", n)+`}`) }()
		job := keyIn(t.post("/v2/jobs/activation", `{"type":"listen","timeout":60000,"maxJobsToActivate":1,"requestTimeout":60000}`), "jobKey")
		t.post("/v2/jobs/"+job+"/completion", "{}")
		t.check(<-done)
		t.awaitCompleted("p", 1)
	}},
	{name: "joins", title: "%s inclusive joins that all wait for a row of 1,000 elements", small: 20, full: 300, run: func(t *trial, n int) {
		var joins strings.Builder
		for i := range n {
			id := fmt.Sprint("join", i)
			joins.WriteString(element("inclusiveGateway", id, "").XML + enginetest.Flow("fork", id) + enginetest.Flow("last", id))
		}
		fork := step{ID: "fork", XML: `<parallelGateway id="fork"/>`, Beside: joins.String()}
		t.deploy(process("p", append(append([]step{fork}, passes(3*n+100)...), element("parallelGateway", "last", ""))...))
		t.start("p", "{}")
		t.awaitCompleted("p", 1)
	}},
}
