package neighbours

import (
	"fmt"
	"strings"
	"time"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

// passes is a row of elements that do not wait.
func passes(n int) []step {
	steps := make([]step, n)
	for i := range steps {
		steps[i] = element("task", fmt.Sprint("pass", i), "")
	}
	return steps
}

// starts is n start events with one definition, all before the step with the id next.
func starts(n int, definition, next string) step {
	first := element("startEvent", "start", definition)
	var others strings.Builder
	for i := range n - 1 {
		id := fmt.Sprint("start", i)
		others.WriteString(element("startEvent", id, definition).XML + enginetest.Flow(id, next))
	}
	first.Beside = others.String()
	return first
}

func (t *trial) expectRefusal(err error, limit string) {
	t.Helper()
	t.equal(fmt.Sprintf("a refusal that says %q, given %.300v", limit, err), strings.Contains(fmt.Sprint(err), limit), true)
}

func activations(n int, element string) string {
	return `{"activateInstructions":` + repeated(n, `{"elementId":"`+element+`"}`) + `}`
}

const longRow = 500

// In these cases two moderate sizes multiply.
var productCases = []heavyCase{
	{name: "throws", title: "A row of %s signals that each start 100 processes", small: 40, full: 500, run: func(t *trial, n int) {
		t.deployAlike(100, signal("start", "s"))
		throws := make([]step, n)
		for i := range throws {
			throws[i] = throw(fmt.Sprint("throw", i), "s")
		}
		t.deploy(process("p", throws...))
		t.start("p", "{}")
		t.awaitCompleted("p99", n)
	}},
	{name: "long-starters", title: "A message that starts %s processes, each of 200 elements that do not wait", small: 100, full: 1000, run: func(t *trial, n int) {
		t.deployAlike(n, append([]step{message("start", "m")}, append(passes(n/5), task("work"))...)...)
		t.post("/v2/messages/publication", `{"name":"m"}`)
		t.work("work", n)
	}},
	{name: "large-starters", title: "A message for %s processes of 500 tasks, which do not fit in memory together and is refused", small: 50, full: 1000, lowered: []string{"--memory-bytes=67108864", "--max-request-bytes=9000000"}, run: func(t *trial, n int) {
		t.deployAlike(n, append([]step{message("start", "m")}, tasks(longRow)...)...)
		t.expectRefusal(t.tryPost("/v2/messages/publication", `{"name":"m"}`), "MemoryBytes")
	}},
	{name: "new-events", title: "Migrating %s iterations to a version in which each has 1,000 timers, which is refused, and to one with 50", small: 300, full: 3000, run: func(t *trial, n int) {
		withTimers := func(timers int) engine.Resource {
			work := task("work")
			work.Beside = numbered(timers, `<boundaryEvent id="b%d" attachedToRef="work" cancelActivity="false">`+yearly+`</boundaryEvent>`)
			return process("p", each(within(work)))
		}
		t.deploy(withTimers(0))
		instance := t.start("p", sized(n))
		t.awaitActive(instance, n)
		migrate := func(timers int) error {
			return t.tryPost("/v2/process-instances/"+instance+"/migration", `{"targetProcessDefinitionKey":"`+t.deploy(withTimers(timers))+
				`","mappingInstructions":[{"sourceElementId":"within","targetElementId":"within"},{"sourceElementId":"work","targetElementId":"work"}]}`)
		}
		t.expectRefusal(migrate(1000), "MaxEntities")
		t.check(migrate(50))
	}},
	{name: "deleting-beside", title: "A batch that deletes 2,000 instances while one with %s small variables starts", small: 8000, full: 200_000, run: func(t *trial, n int) {
		t.deploy(process("old"), process("p", task("work")))
		t.startMany(n/100, "old", "{}")
		body := creation("p", manyNames("v", n))
		t.post("/v2/process-instances/deletion", `{"filter":{"processDefinitionId":"old"}}`)
		t.post("/v2/process-instances", body)
		t.until(func() bool { return t.count("process-instances", `{"processDefinitionId":"old"}`) == 0 })
	}},
	{name: "condition-starts", title: "%s conditional start events that hold, before 500 such elements; and the same with 4 MB, which is refused", small: 50, full: 1000, run: func(t *trial, n int) {
		t.deploy(process("p", append([]step{starts(n, `<conditionalEventDefinition><condition>=true</condition></conditionalEventDefinition>`, "pass0")}, passes(longRow)...)...))
		t.post("/v2/conditionals/evaluation", `{"variables":{}}`)
		t.awaitCompleted("p", n)
		t.expectRefusal(t.tryPost("/v2/conditionals/evaluation", `{"variables":{"text":`+text(4000)+`}}`), "MaxVariableBytes")
	}},
	{name: "start-timers", title: "%s start timers that are due together, before 500 such elements", small: 50, full: 1000, run: func(t *trial, n int) {
		due := fmt.Sprintf(`<timerEventDefinition><timeDate>%s</timeDate></timerEventDefinition>`, time.Now().Add(time.Second).Format(time.RFC3339))
		t.deploy(process("p", append([]step{starts(n, due, "pass0")}, passes(longRow)...)...))
		t.awaitCompleted("p", n)
	}},
	{name: "moves", title: "A modification that moves each of %s tokens 50 times", small: 20, full: 1000, run: func(t *trial, n int) {
		t.deploy(process("p", task("first"), task("work")))
		instance := t.start("p", "{}")
		t.post("/v2/process-instances/"+instance+"/modification", activations(n-1, "first"))
		move := `{"sourceElementInstruction":{"sourceType":"byId","sourceElementId":"first"},"targetElementId":"work"}`
		t.post("/v2/process-instances/"+instance+"/modification", `{"moveInstructions":`+repeated(50, move)+`}`)
		t.until(func() bool { return t.count("jobs", `{"type":"work"}`) == min(50*n, 10_000) })
	}},
	{name: "interruption", title: "A message that interrupts a process with %s tokens", small: 1000, full: 99_000, run: func(t *trial, n int) {
		start, work := message("stop", "m"), task("work")
		work.Root = start.Root
		work.Beside = `<subProcess id="sub" triggeredByEvent="true">` + strings.ReplaceAll(start.XML, "intermediateCatchEvent", "startEvent") + `</subProcess>`
		t.deploy(process("p", work))
		instance := t.start("p", `{"key":"k"}`)
		t.post("/v2/process-instances/"+instance+"/modification", activations(n-1, "work"))
		t.awaitActive(instance, n)
		t.post("/v2/messages/publication", `{"name":"m","correlationKey":"k"}`)
		t.awaitCompleted("p", 1)
	}},
	{name: "deadlines", title: "Suspending and resuming %s iterations that each have a deadline", small: 1000, full: 60_000, run: func(t *trial, n int) {
		t.deploy(process("p", each(within(task("work", `<zeebe:properties><zeebe:property name="belay.deadline" value="PT1H"/></zeebe:properties>`)))))
		instance := t.start("p", sized(n))
		t.awaitActive(instance, n)
		for _, action := range []string{"suspend", "resume"} {
			t.post("/belay/v1/process-instances/"+instance+"/intervention", fmt.Sprintf(`{"action":%q}`, action))
		}
		t.work("work", 1)
	}},
}
