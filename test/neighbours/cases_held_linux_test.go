package neighbours

import (
	"database/sql"
	"fmt"
	"net/http"
	"strings"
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
	{name: "held", title: "%s jobs of a paused type, listed and then let out under a limit", small: 300, full: 100_000, run: func(t *trial, n int) {
		t.deploy(process("p", task("work")))
		t.setJobType("work", `{"paused":true}`)
		t.startMany(n, "p", "{}")
		t.equal("the backlog is listed", strings.Contains(string(t.get("/belay/v1/job-types")), fmt.Sprintf(`"backlog":%d,`, n)), true)
		t.setJobType("work", `{"maxActive":100,"breakAfter":5}`)
		t.work("work", n)
		t.awaitCompleted("p", n)
	}},
	{name: "transaction", title: "%s starts in one transaction of an application's, while another stays open", small: 500, full: 100_000, twoNodes: true, run: func(t *trial, n int) {
		t.deploy(process("p", script("count", "done", "1")))
		db := must(sql.Open("postgres", strings.TrimPrefix(t.nodes[0].flags[0], "--database=")))(t)
		defer db.Close()
		open := must(db.BeginTx(t.ctx, nil))(t)
		must(open.Exec(`SELECT belay_start('p')`))(t)
		must(db.ExecContext(t.ctx, `SELECT count(belay_start('p')) FROM generate_series(1, $1)`, n))(t)
		t.awaitCompleted("p", n)
		t.check(open.Commit())
		t.awaitCompleted("p", n+1)
	}},
}
