package neighbours

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/belay-bpmn/belay/internal/wire"
)

func (t *trial) setJobType(jobType, settings string) {
	_, err := t.call(http.MethodPut, "/belay/v1/job-types/"+jobType, jsonType, settings)
	t.check(err)
}

var heldCases = []heavyCase{
	{name: "metrics", title: "Eight scrapes of the metrics with %s waiting jobs, each of a type of its own", small: 1100, full: 100_000, reads: true, run: func(t *trial, n int) {
		work := task("work")
		work.XML = strings.Replace(work.XML, `type="work"`, `type="=string(item)"`, 1)
		t.deploy(process("p", each(work)))
		t.awaitActive(t.start("p", sized(n)), n)
		t.readTogether(8, "/metrics", "belay_gauges_age_seconds")
		t.until(func() bool {
			return strings.Contains(string(t.get("/metrics")), fmt.Sprintf(`belay_jobs_waiting{job_type="(other)"} %d`, n-1000))
		})
	}},
	{name: "hosts", title: "Three REST jobs for each of %s hosts, under a limit for each that is then changed", small: 100, full: 5000, run: func(t *trial, n int) {
		// The connectors are off and the case is their worker, so no host is called.
		const jobType = "io.camunda:http-json:1"
		t.deploy(process("p", each(element("serviceTask", "call", extensions(`<zeebe:taskDefinition type="`+jobType+`"/>`+
			input("url", `"http://host" + string(modulo(item, n / 3)) + ".invalid"`))))))
		t.setJobType(jobType, `{"maxActive":1}`)
		t.awaitActive(t.start("p", sized(3*n)), 3*n)
		var held []wire.JobKey
		for len(held) < n {
			held = append(held, t.take(jobType, 200)...)
		}
		t.setJobType(jobType, `{"maxActive":2}`)
		t.work(jobType, 2*n)
		t.complete(held)
		t.awaitCompleted("p", 1)
	}},
	{name: "held", title: "%s jobs of a paused type, listed and then let out under a limit", small: 300, full: 100_000, run: func(t *trial, n int) {
		t.deploy(process("p", task("work")))
		t.setJobType("work", `{"paused":true}`)
		t.startMany(n, "p", "{}")
		t.equal("the backlog is listed", strings.Contains(string(t.get("/belay/v1/job-types")), fmt.Sprintf(`"backlog":%d,`, n)), true)
		t.setJobType("work", `{"maxActive":100,"breakAfter":5}`)
		t.work("work", n)
		t.awaitCompleted("p", n)
	}},
}
