package neighbours

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

// within is a subprocess around a step.
func within(s step) step {
	inside := `<startEvent id="in"/>` + s.XML + s.Beside + enginetest.Flow("in", s.ID)
	return step{ID: "within", XML: `<subProcess id="within">` + inside + `</subProcess>`, Root: s.Root}
}

func (t *trial) set(instance, variables string) {
	must(t.call(http.MethodPut, "/v2/element-instances/"+instance+"/variables", jsonType, `{"variables":`+variables+`}`))(t)
}

// deployAlike deploys the processes p0, p1 and so on, a hundred at a time.
func (t *trial) deployAlike(n int, steps ...step) {
	files := resources(n, func(id string) engine.Resource { return process(id, steps...) })
	for some := range slices.Chunk(files, 100) {
		t.deploy(some...)
	}
}

// In these cases one small request reaches very many things.
var crowdCases = []heavyCase{
	{name: "activation", title: "A worker asks for all of %s jobs at once", small: 1000, full: 100_000, run: func(t *trial, n int) {
		t.wide(n)
		for left := n; left > 0; {
			left -= len(t.take("work", n))
		}
	}},
	{name: "listeners", title: "A signal for %s iterations of one instance", small: 1000, full: 50_000, run: func(t *trial, n int) {
		t.deploy(process("p", each(within(signal("wait", "go")))))
		t.awaitActive(t.start("p", sized(n)), n)
		t.post("/v2/signals/broadcast", `{"signalName":"go"}`)
		t.awaitCompleted("p", 1)
	}},
	{name: "audience", title: "A signal for %s iterations of 20 instances", small: 2000, full: 400_000, run: func(t *trial, n int) {
		t.deploy(process("p", each(within(signal("wait", "go")))))
		for range 20 {
			t.awaitActive(t.start("p", sized(n/20)), n/20)
		}
		t.post("/v2/signals/broadcast", `{"signalName":"go"}`)
		t.awaitCompleted("p", 20)
	}},
	{name: "conditions", title: "A variable that meets the conditions of %s iterations", small: 1000, full: 50_000, run: func(t *trial, n int) {
		t.deploy(process("p", each(within(conditional("wait", "go = 2")))))
		instance := t.start("p", sized(n))
		t.awaitActive(instance, n)
		for value := range 3 {
			t.set(instance, fmt.Sprintf(`{"go":%d}`, value))
		}
		t.awaitCompleted("p", 1)
	}},
	{name: "incidents", title: "%s iterations that each get an incident, which a batch retries", small: 500, full: 50_000, run: func(t *trial, n int) {
		t.deploy(process("p", each(script("work", "result", `assert(mended, mended = true)`))))
		instance := t.start("p", sized(n))
		t.awaitElement(instance, "incidents", n)
		t.set(instance, `{"mended":true}`)
		t.post("/v2/process-instances/incident-resolution", `{"filter":{"processDefinitionId":"p"}}`)
		t.awaitCompleted("p", 1)
	}},
	{name: "branches", title: "A gateway with %s branches, and their join", small: 500, full: 20_000, run: func(t *trial, n int) {
		var branches strings.Builder
		for i := range n {
			id := fmt.Sprint("t", i)
			branches.WriteString(element("task", id, "").XML + enginetest.Flow("fork", id) + enginetest.Flow(id, "join"))
		}
		t.deploy(process("p", step{ID: "fork", XML: `<parallelGateway id="fork"/>`, Beside: branches.String()}, element("parallelGateway", "join", "")))
		t.start("p", "{}")
		t.awaitCompleted("p", 1)
	}},
	{name: "modification", title: "A modification that activates an element %s times", small: 500, full: 50_000, run: func(t *trial, n int) {
		t.deploy(process("p", task("first"), task("work")))
		instance := t.start("p", "{}")
		t.post("/v2/process-instances/"+instance+"/modification", activations(n, "work"))
		t.awaitActive(instance, n)
	}},
	{name: "starters", title: "A message that starts %s processes", small: 100, full: 1000, run: func(t *trial, n int) {
		t.deployAlike(n, message("start", "m"), task("work"))
		t.post("/v2/messages/publication", `{"name":"m"}`)
		t.work("work", n)
	}},
	{name: "keyed-starters", title: "Two kept messages with one correlation key that each start %s processes", small: 100, full: 1000, run: func(t *trial, n int) {
		t.deployAlike(n, message("start", "m"), task("work"))
		for range 2 {
			t.post("/v2/messages/publication", `{"name":"m","correlationKey":"k","timeToLive":3600000}`)
		}
		t.work("work", 2*n)
	}},
	{name: "kept-used", title: "%s kept messages with one key, for an instance that takes each at once", small: 500, full: 30_000, run: func(t *trial, n int) {
		t.deploy(process("p", while("i < n", message("wait", "m"), script("count", "i", "i + 1"))...))
		instance := t.start("p", fmt.Sprintf(`{"key":"k","i":0,"n":%d}`, n))
		t.together(n, 32, func(int) error {
			return t.tryPost("/v2/messages/publication", `{"name":"m","correlationKey":"k","timeToLive":3600000}`)
		})
		t.equal("the messages taken", t.result(instance, "i"), fmt.Sprint(n))
	}},
	{name: "expiry", title: "%s messages of 2 MB that expire together", small: 5, full: 256, run: func(t *trial, n int) {
		body := `{"name":"m","correlationKey":"k","timeToLive":1,"variables":{"text":` + noise(2000) + `}}`
		t.together(n, 4, func(int) error { return t.tryPost("/v2/messages/publication", body) })
		t.restart() // after which the server looks for what has expired
		t.deploy(process("p", timer("pause", fmt.Sprintf("PT%gS", float64(n)/100))))
		t.result(t.start("p", "{}"), "none")
	}},
	{name: "receivers", title: "A message for which instances of %s processes wait, after a restart", small: 100, full: 1000, run: func(t *trial, n int) {
		t.deployAlike(n, message("wait", "m"), task("work"))
		t.together(n, 16, func(i int) error {
			return t.tryPost("/v2/process-instances", creation(fmt.Sprint("p", i), `{"key":"k"}`))
		})
		t.restart()
		t.post("/v2/messages/publication", `{"name":"m","correlationKey":"k"}`)
		t.work("work", n)
	}},
	{name: "reach", title: "A message that would start %s processes, and is refused", small: 100, full: 5000, lowered: []string{"--max-reach=99"}, run: func(t *trial, n int) {
		t.deployAlike(n, message("start", "m"), task("work"))
		t.expectRefusal(t.tryPost("/v2/messages/publication", `{"name":"m"}`), "(MaxReach)")
	}},
	{name: "used", title: "%s buffered messages that a process has had, and more instances of it that wait for one", small: 200, full: 30_000, run: func(t *trial, n int) {
		t.deploy(process("p", while("taken < n", message("wait", "m"), script("count", "taken", "taken + 1"))...))
		t.together(n, 32, func(int) error {
			return t.tryPost("/v2/messages/publication", `{"name":"m","correlationKey":"k","timeToLive":3600000}`)
		})
		t.result(t.start("p", fmt.Sprintf(`{"key":"k","taken":0,"n":%d}`, n)), "taken")
		t.startMany(20, "p", `{"key":"k","taken":0,"n":1}`)
		t.equal("the instances that wait", t.count("process-instances", `{"processDefinitionId":"p","state":"ACTIVE"}`), 20)
	}},
	{name: "fetch", title: "A worker that fetches %s variables by name", small: 1000, full: 50_000, run: func(t *trial, n int) {
		t.deploy(process("p", task("work")))
		t.start("p", manyNames("v", n))
		jobs := t.post("/v2/jobs/activation", `{"type":"work","timeout":60000,"maxJobsToActivate":1,"fetchVariable":`+list(n, `"v%d"`)+`}`)
		t.equal("the last is among them", strings.Contains(string(jobs), fmt.Sprintf(`"v%d":1`, n-1)), true)
	}},
	{name: "compensation", title: "Compensating %s iterations", small: 500, full: 50_000, run: func(t *trial, n int) {
		t.deploy(process("p", each(within(undoable())), element("intermediateThrowEvent", "back", "<compensateEventDefinition/>")))
		t.start("p", sized(n))
		t.awaitCompleted("p", 1)
	}},
	{name: "saga-end", title: "Completing a saga of %s iterations", small: 500, full: 50_000, run: func(t *trial, n int) {
		t.deploy(process("p", each(within(undoable()))))
		t.start("p", sized(n))
		t.awaitCompleted("p", 1)
	}},
}

func undoable() step {
	work := script("work", "result", "item")
	work.Beside = `<boundaryEvent id="b" attachedToRef="work"><compensateEventDefinition/></boundaryEvent><task id="undo" isForCompensation="true"/><association id="a" sourceRef="b" targetRef="undo"/>`
	return work
}
