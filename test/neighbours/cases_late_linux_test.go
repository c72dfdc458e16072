package neighbours

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"strings"
)

func conditional(id, condition string) step {
	return element("intermediateCatchEvent", id, `<conditionalEventDefinition><condition>=`+condition+`</condition></conditionalEventDefinition>`)
}

// holdSnapshot keeps one moment of the store open, as a backup does, until the function that it returns is called.
func (t *trial) holdSnapshot() (release func()) {
	var db *sql.DB
	if folder, isSQLite := strings.CutPrefix(t.nodes[0].flags[0], "--data="); isSQLite {
		db = must(sql.Open("sqlite", filepath.Join(folder, "belay.db")))(t)
		t.Cleanup(func() { db.Close() })
	} else {
		db = t.database()
	}
	tx := must(db.BeginTx(t.ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true}))(t)
	t.check(tx.QueryRow(`SELECT count(*) FROM belay_root`).Scan(new(int)))
	return func() { t.check(tx.Rollback()) }
}

// In these cases the cost comes later than its cause: with a small command, or by piling up.
var lateCases = []heavyCase{
	{name: "cold-conditions", title: "Two conditions and a repair that each read a list of %s objects, after a restart", small: 150_000, full: 1_150_000, run: func(t *trial, n int) {
		t.deploy(process("p", conditional("first", "go and count(x) > 0"), task("work", input("found", "count(x) + more")), conditional("second", "count(x) > 0")))
		instance := t.start("p", `{"go":false,"more":0,"x":`+list(n, `{"a":%d}`)+`}`)
		t.restart()
		t.set(instance, `{"go":true}`)
		t.post("/v2/jobs/"+t.take("work", 1)[0].Key.String()+"/failure", `{"retries":0}`)
		t.restart()
		t.post("/belay/v1/incidents/"+keyIn(t.post("/v2/incidents/search", "{}"), "incidentKey")+"/retry", `{"variables":{"more":1}}`)
		jobs := t.take("work", 1)
		t.restart()
		t.complete(jobs)
		t.awaitCompleted("p", 1)
	}},
	{name: "dense-condition", title: "A condition that reads four variables of %s empty objects, which gets an incident", small: 100_000, full: 2_500_000, lowered: []string{"--max-expression-bytes=4000000"}, run: func(t *trial, n int) {
		t.deploy(process("p", conditional("wait", "if go then count(v0) + count(v1) + count(v2) + count(v3) > 0 else false")))
		instance := t.start("p", `{"go":false}`)
		for i := range 4 {
			t.set(instance, fmt.Sprintf(`{"v%d":%s}`, i, repeated(n, "{}")))
		}
		t.set(instance, `{"go":true}`)
		t.awaitIncident("four times MaxExpressionBytes")
	}},
	{name: "held-messages", title: "Messages for one instance that each bring %s kB under a new name, until that is refused", small: 900, full: 15_000, lowered: lessRoom, run: func(t *trial, n int) {
		t.deploy(process("p", each(within(message("wait", "m")))))
		t.awaitActive(t.start("p", `{"n":100,"key":"k"}`), 100)
		var err error
		for i := 0; err == nil && i < 100; i++ {
			err = t.tryPost("/v2/messages/publication", fmt.Sprintf(`{"name":"m","correlationKey":"k","variables":{"v%d":%s}}`, i, text(n)))
		}
		t.expectRefusal(err, "MaxVariableBytes")
	}},
	{name: "held-signal", title: "A signal with 3 MB for %s iterations of a suspended instance, which get incidents", small: 10, full: 1000, lowered: lessRoom, run: func(t *trial, n int) {
		t.deploy(process("p", each(within(signal("wait", "go")))))
		instance := t.start("p", sized(n))
		t.awaitActive(instance, n)
		t.post("/belay/v1/process-instances/"+instance+"/intervention", `{"action":"suspend"}`)
		t.post("/v2/signals/broadcast", `{"signalName":"go","variables":{"x":`+text(3000)+`}}`)
		t.awaitIncident("MaxVariableBytes")
		t.restart()
		t.post("/belay/v1/process-instances/"+instance+"/intervention", `{"action":"resume"}`)
	}},
	{name: "endings", title: "%s instances of 1 MB that a worker ends after a restart", small: 20, full: 1500, run: func(t *trial, n int) {
		t.deploy(process("p", task("work")))
		body := creation("p", `{"x":`+text(1000)+`}`)
		t.together(n, 2, func(int) error { return t.tryPost("/v2/process-instances", body) })
		t.restart()
		for range n {
			t.complete(t.take("work", 1))
		}
		t.awaitCompleted("p", n)
	}},
	{name: "left-behind", title: "A search after eight restarts, each just after %s starts", small: 100, full: 4000, run: func(t *trial, n int) {
		t.deploy(process("p", task("work")))
		for range 8 {
			t.startMany(n, "p", manyNames("v", 5))
			t.restart()
		}
		t.equal("the instances", t.count("process-instances", `{"processDefinitionId":"p"}`), min(8*n, 10_000))
	}},
	{name: "used-before", title: "An instance that waits for a kept message behind %s that its process had before a restart", small: 600, full: 120_000, run: func(t *trial, n int) {
		t.deploy(process("p", while("taken < n", message("wait", "m"), script("count", "taken", "taken + 1"))...))
		publish := func(int) error {
			return t.tryPost("/v2/messages/publication", `{"name":"m","correlationKey":"k","timeToLive":3600000}`)
		}
		for range 6 {
			instance := t.start("p", fmt.Sprintf(`{"key":"k","taken":0,"n":%d}`, n/6))
			t.together(n/6, 32, publish)
			t.result(instance, "taken")
		}
		t.check(publish(0))
		t.restart()
		t.equal("the messages taken", t.result(t.start("p", `{"key":"k","taken":0,"n":1}`), "taken"), "1")
	}},
	{name: "backup", title: "%s messages of 100 kB during one long read of the store, such as a backup, and as many after it", small: 300, full: 5000, run: func(t *trial, n int) {
		body := `{"name":"m","correlationKey":"k","timeToLive":3600000,"variables":{"text":` + noise(100) + `}}`
		publish := func(int) error { return t.tryPost("/v2/messages/publication", body) }
		release := t.holdSnapshot()
		t.together(n, 1, publish)
		release()
		t.together(n, 1, publish)
	}},
	{name: "dump", title: "%s instances with a job and a timer, through two nodes during one long read of the store", small: 1000, full: 50_000, twoNodes: true, run: func(t *trial, n int) {
		t.deploy(process("p", task("work"), timer("pause", "PT0.1S")))
		defer t.holdSnapshot()()
		for range n / 1000 {
			t.startMany(1000, "p", "{}")
			t.work("work", 1000)
		}
		t.awaitCompleted("p", n)
	}},
	{name: "long-ends", title: "%s instances of 400 elements that end together, by jobs and then by a signal", small: 10, full: 200, run: func(t *trial, n int) {
		t.deploy(process("job", append(passes(400), task("work"))...), process("signal", append(passes(400), signal("wait", "go"))...))
		t.startMany(n, "job", "{}")
		for left := n; left > 0; {
			jobs := t.take("work", left)
			t.together(len(jobs), len(jobs), func(i int) error { return t.tryPost("/v2/jobs/"+jobs[i].Key.String()+"/completion", "{}") })
			left -= len(jobs)
		}
		t.startMany(n, "signal", "{}")
		t.post("/v2/signals/broadcast", `{"signalName":"go"}`)
		t.awaitCompleted("job", n)
		t.awaitCompleted("signal", n)
	}},
	{name: "cold-cycle", title: "A timer's cycle that reads a list of %s objects, after a restart", small: 150_000, full: 1_150_000, run: func(t *trial, n int) {
		work, remind := task("work"), task("remind")
		work.Beside = `<boundaryEvent id="b" attachedToRef="work" cancelActivity="false"><timerEventDefinition>` +
			`<timeCycle>=if count(x) > 0 then "R4/PT1S" else null</timeCycle></timerEventDefinition></boundaryEvent>` +
			remind.XML + `<sequenceFlow id="late" sourceRef="b" targetRef="remind"/>`
		t.deploy(process("p", work))
		t.start("p", `{"x":`+list(n, `{"a":%d}`)+`}`)
		t.work("remind", 1)
		t.restart()
		t.work("remind", 3)
		t.work("work", 1)
		t.awaitCompleted("p", 1)
	}},
}
