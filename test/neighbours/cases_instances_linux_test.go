package neighbours

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/belay-bpmn/belay/internal/client"
)

// wide starts an instance of the process p with n parallel jobs of the type work, and waits until all are there.
func (t *trial) wide(n int) string {
	t.deploy(process("p", each(task("work"))))
	instance := t.start("p", sized(n))
	t.awaitActive(instance, n)
	return instance
}

// awaitActive waits until an element of an instance is active so many times.
func (t *trial) awaitActive(instance string, n int) { t.awaitElement(instance, "active", n) }

// awaitElement waits until a figure of one of an instance's elements is n.
func (t *trial) awaitElement(instance, figure string, n int) {
	t.until(func() bool {
		return strings.Contains(string(t.get("/v2/process-instances/"+instance+"/statistics/element-instances")), fmt.Sprintf(`%q:%d,`, figure, n))
	})
}

// finished runs an instance of the process p through n iterations of a step, to its end.
func (t *trial) finished(n int, s step) string {
	t.deploy(process("p", each(s), script("count", "done", "count(results)")))
	instance := t.start("p", sized(n))
	t.equal("the iterations", t.result(instance, "done"), fmt.Sprint(n))
	return instance
}

// expectDeleted expects no trace of the process p at once, and waits until the statistics have let go of it too.
func (t *trial) expectDeleted(instance string) {
	for _, kind := range []string{"process-instances", "element-instances", "variables"} {
		t.equal("the "+kind+" left", t.count(kind, `{"processInstanceKey":"`+instance+`"}`), 0)
	}
	_, err := t.call(http.MethodGet, "/belay/v1/process-instances/"+instance+"/history", "", "")
	t.equal("the status of its history", client.Status(err), http.StatusNotFound)
	definition := keyIn(t.post("/v2/process-definitions/search", `{"filter":{"processDefinitionId":"p"}}`), "processDefinitionKey")
	t.until(func() bool {
		return !strings.Contains(string(t.post("/v2/process-definitions/"+definition+"/statistics/element-instances", "{}")), "elementId")
	})
}

var instanceCases = []heavyCase{
	{name: "million", title: "%s parallel iterations with jobs, which get an incident; then a restart, and cancellation", small: 5000, full: 1_000_000, lowered: []string{"--max-entities=3000"}, run: func(t *trial, n int) {
		t.deploy(process("p", each(task("work"))))
		instance := t.start("p", sized(n))
		t.awaitIncident("MaxEntities")
		t.restart()
		t.cancel(instance)
	}},
	{name: "wide", title: "%s parallel iterations with jobs, loaded after a restart and worked to the end", small: 1000, full: 100_000, run: func(t *trial, n int) {
		instance := t.wide(n)
		t.restart()
		t.work("work", n)
		t.equal("the results", len(t.result(instance, "results")), 2*n+1)
	}},
	{name: "nodes", title: "3,000 jobs of %s parallel iterations, worked through two nodes", small: 3000, full: 100_000, twoNodes: true, run: func(t *trial, n int) {
		instance := t.wide(n)
		t.work("work", n*3/100)
		t.awaitActive(instance, n-n*3/100)
		t.compareNodes("work", n/5) // so many that one run of the collector does not decide
	}},
	{name: "turns", title: "Five instances of %s open tasks, worked by turns", small: 300, full: 10_000, lowered: []string{"--cache-bytes=1000000"}, run: func(t *trial, n int) {
		var instances []string
		for i := range 5 {
			t.deploy(process(fmt.Sprint("p", i), each(task(fmt.Sprint("work", i)))))
			instances = append(instances, t.start(fmt.Sprint("p", i), sized(n)))
			t.awaitActive(instances[i], n)
		}
		for i := range n / 10 * 5 {
			t.work(fmt.Sprint("work", i%5), 1)
		}
		t.awaitActive(instances[4], n-n/10)
	}},
	{name: "suspension", title: "Suspending and resuming %s iterations", small: 5000, full: 100_000, run: func(t *trial, n int) {
		instance := t.wide(n)
		t.post("/belay/v1/process-instances/"+instance+"/intervention", `{"action":"suspend"}`)
		t.equal("the job while suspended", keyIn(t.post("/v2/jobs/activation", `{"type":"work","timeout":1000,"maxJobsToActivate":1,"requestTimeout":-1}`), "jobKey"), "")
		t.post("/belay/v1/process-instances/"+instance+"/intervention", `{"action":"resume"}`)
		for left := n; left > 0; {
			left -= len(t.take("work", 1000))
		}
	}},
	{name: "migration", title: "Migrating %s iterations", small: 2000, full: 100_000, run: func(t *trial, n int) {
		instance := t.wide(n)
		target := t.deploy(process("q", each(task("work"))))
		t.post("/v2/process-instances/"+instance+"/migration",
			`{"targetProcessDefinitionKey":"`+target+`","mappingInstructions":[{"sourceElementId":"work","targetElementId":"work"}]}`)
		t.equal("the jobs left behind", t.count("jobs", `{"processDefinitionId":"p"}`), 0)
		t.work("work", 10)
	}},
	{name: "batch-migration", title: "A batch migrates %s iterations, and the server is killed meanwhile", small: 11_000, full: 100_000, run: func(t *trial, n int) {
		t.wide(n)
		target := t.deploy(process("q", each(task("work"))))
		t.post("/v2/process-instances/migration", `{"filter":{"processDefinitionId":"p"},"migrationPlan":{"targetProcessDefinitionKey":"`+target+
			`","mappingInstructions":[{"sourceElementId":"work","targetElementId":"work"}]}}`)
		t.crash()
		t.until(func() bool { return t.count("batch-operations", `{"state":"COMPLETED"}`) == 1 })
		t.equal("the jobs left behind", t.count("jobs", `{"processDefinitionId":"p"}`), 0)
		t.work("work", 10)
	}},
	{name: "preview", title: "Four previews at once of migrating %s iterations", small: 2000, full: 100_000, run: func(t *trial, n int) {
		t.wide(n)
		t.deploy(process("p", each(task("work")), task("more")))
		t.together(4, 4, func(int) error {
			return t.tryPost("/belay/v1/migrations/preview", `{"filter":{"processDefinitionId":"p"}}`)
		})
		t.expectMovable(1)
	}},
	{name: "migrations", title: "Previewing and migrating %s instances", small: 300, full: 30_000, run: func(t *trial, n int) {
		t.deploy(process("p", task("work")))
		t.startMany(n, "p", "{}")
		t.deploy(process("p", task("labor")))
		t.expectMovable(0)
		t.post("/belay/v1/migrations", `{"filter":{"processDefinitionId":"p"},"mapping":{"work":"labor"},"renewJobs":true}`)
		t.until(func() bool {
			return t.count("process-instances", `{"processDefinitionId":"p","processDefinitionVersion":1}`) == 0
		})
		t.work("labor", 10)
	}},
	{name: "cancellation", title: "Cancelling %s iterations", small: 2000, full: 100_000, run: func(t *trial, n int) { t.cancel(t.wide(n)) }},
	{name: "deletion", title: "Running and deleting an instance of %s iterations", small: 5000, full: 1_000_000, run: func(t *trial, n int) {
		instance := t.finished(n, script("work", "result", "item"))
		t.post("/v2/process-instances/"+instance+"/deletion", "{}")
		t.expectDeleted(instance)
	}},
	{name: "called", title: "A batch deletes an instance that called %s others, across a restart", small: 300, full: 20_000, run: func(t *trial, n int) {
		t.deploy(process("child"))
		instance := t.finished(n, call("work", "child", false))
		t.post("/v2/process-instances/deletion", `{"filter":{"processDefinitionId":"p"}}`)
		t.until(func() bool { return t.count("process-instances", `{"processDefinitionId":"p"}`) == 0 })
		t.equal("the called instances left", t.count("process-instances", `{"processDefinitionId":"child"}`), 0)
		t.restart()
		t.expectDeleted(instance)
	}},
	{name: "retention", title: "Retention deletes an instance of %s iterations", small: 3000, full: 200_000, flags: []string{"--retain=1s"}, run: func(t *trial, n int) {
		t.deploy(process("p", each(script("work", "result", "item"))))
		instance := t.start("p", sized(n))
		t.until(func() bool { return t.count("process-instances", `{"processDefinitionId":"p"}`) == 0 })
		t.expectDeleted(instance)
	}},
	{name: "batch", title: "A batch cancels %s instances", small: 300, full: 30_000, run: func(t *trial, n int) {
		t.deploy(process("p", task("work")))
		t.startMany(n, "p", "{}")
		t.post("/v2/process-instances/cancellation", `{"filter":{"processDefinitionId":"p"}}`)
		t.until(func() bool { return t.count("process-instances", `{"processDefinitionId":"p","state":"ACTIVE"}`) == 0 })
	}},
}

// expectMovable previews the migration of the process p to its latest version.
func (t *trial) expectMovable(n int) {
	preview := t.post("/belay/v1/migrations/preview", `{"filter":{"processDefinitionId":"p"}}`)
	t.equal("the instances that can move", regexp.MustCompile(`"canMove":\d+`).FindString(string(preview)), fmt.Sprint(`"canMove":`, n))
}

func (t *trial) cancel(instance string) {
	t.post("/v2/process-instances/"+instance+"/cancellation", "{}")
	t.until(func() bool {
		return t.count("process-instances", `{"processInstanceKey":"`+instance+`","state":"TERMINATED"}`) == 1
	})
}
