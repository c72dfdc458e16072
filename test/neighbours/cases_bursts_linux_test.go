package neighbours

import (
	"fmt"
	"net/http"
)

// In these cases each request is within its own budget, and there are many of them.
var burstCases = []heavyCase{
	{name: "long-starts", title: "%s starts at once, each of 1,500 elements that do not wait", small: 10, full: 500, run: func(t *trial, n int) {
		t.deploy(process("p", passes(1500)...))
		t.together(n, n, func(int) error { return t.tryPost("/v2/process-instances", creation("p", "{}")) })
		t.awaitCompleted("p", n)
	}},
	{name: "wide-starts", title: "%s starts at once, each with 500 parallel jobs", small: 10, full: 500, run: func(t *trial, n int) {
		t.deploy(process("p", each(task("work"))))
		t.together(n, n, func(int) error { return t.tryPost("/v2/process-instances", creation("p", sized(500))) })
		t.work("work", 1000)
	}},
	{name: "long-answers", title: "%s jobs and as many messages at once, each before 1,500 such elements", small: 10, full: 500, run: func(t *trial, n int) {
		t.deploy(process("job", append([]step{task("work")}, passes(1500)...)...), process("message", append([]step{message("start", "m")}, passes(1500)...)...))
		t.startMany(n, "job", "{}")
		for left := n; left > 0; {
			jobs := t.take("work", left)
			t.together(len(jobs), len(jobs), func(i int) error { return t.tryPost("/v2/jobs/"+jobs[i].Key.String()+"/completion", "{}") })
			left -= len(jobs)
		}
		t.together(n, n, func(int) error { return t.tryPost("/v2/messages/publication", `{"name":"m"}`) })
		t.awaitCompleted("job", n)
		t.awaitCompleted("message", n)
	}},
	{name: "various-starts", title: "Starts of %s different processes at once, each with 500 parallel jobs", small: 10, full: 500, run: func(t *trial, n int) {
		t.deployAlike(n, each(task("work")))
		t.together(n, n, func(i int) error { return t.tryPost("/v2/process-instances", creation(fmt.Sprint("p", i), sized(500))) })
		t.work("work", 1000)
	}},
	{name: "computing-starts", title: "%s starts at once, each with an expression of a few milliseconds", small: 10, full: 1000, run: func(t *trial, n int) {
		t.deploy(process("p", script("count", "found", "count(for i in 1..20000 return i * 2)")))
		t.together(n, n, func(int) error { return t.tryPost("/v2/process-instances", creation("p", "{}")) })
		t.awaitCompleted("p", n)
	}},
	{name: "many-deployments", title: "%s small deployments at once, and their deletion", small: 10, full: 1000, run: func(t *trial, n int) {
		keys := make([]string, n)
		t.together(n, n, func(i int) error {
			answer, err := t.tryDeploy(process(fmt.Sprint("p", i), tasks(20)...))
			keys[i] = keyIn(answer, "processDefinitionKey")
			return err
		})
		t.equal("the definitions, with those of the neighbours", t.count("process-definitions", "{}"), n+2)
		t.postEach("/v2/resources/%s/deletion", keys)
	}},
	{name: "many-removals", title: "%s instances of 200 jobs that are inspected, cancelled and deleted, each at once", small: 5, full: 500, run: func(t *trial, n int) {
		t.deploy(process("p", each(task("work"))))
		keys := make([]string, n)
		for i := range keys {
			keys[i] = t.start("p", sized(200))
		}
		t.together(n, n, func(i int) error {
			_, err := t.call(http.MethodGet, "/belay/v1/process-instances/"+keys[i]+"/position", "", "")
			return err
		})
		t.postEach("/v2/process-instances/%s/cancellation", keys)
		t.until(func() bool {
			return t.count("process-instances", `{"processDefinitionId":"p","state":"TERMINATED"}`) == n
		})
		t.postEach("/v2/process-instances/%s/deletion", keys)
		t.equal("the instances left", t.count("process-instances", `{"processDefinitionId":"p"}`), 0)
	}},
	{name: "many-positions", title: "%s callers at once who ask where an instance with 20,000 tokens stands", small: 4, full: 500, run: func(t *trial, n int) {
		t.readTogether(n, "/belay/v1/process-instances/"+t.wide(40*n)+"/position", "work")
	}},
	{name: "many-batches", title: "%s batches at once, each of which cancels one instance", small: 10, full: 1000, run: func(t *trial, n int) {
		t.deploy(process("p", task("work")))
		keys := make([]string, n)
		for i := range keys {
			keys[i] = t.start("p", "{}")
		}
		t.together(n, n, func(i int) error {
			return t.tryPost("/v2/process-instances/cancellation", `{"filter":{"processInstanceKey":"`+keys[i]+`"}}`)
		})
		t.until(func() bool { return t.count("process-instances", `{"processDefinitionId":"p","state":"ACTIVE"}`) == 0 })
	}},
	{name: "many-documents", title: "%s small documents that are uploaded, downloaded and deleted at once", small: 10, full: 1000, run: func(t *trial, n int) {
		t.passDocuments(n, 1)
	}},
	{name: "kept-large", title: "Ten kept messages and ten signals of %s kB, and such a message for two processes, which is refused", small: 900, full: 15_000, lowered: lessRoom, run: func(t *trial, n int) {
		t.deployAlike(2, message("wait", "m"), signal("more", "go"))
		variables := `"variables":{"x":` + noise(n) + `}}`
		publish := func(key string) error {
			return t.tryPost("/v2/messages/publication", `{"name":"m","timeToLive":3600000,"correlationKey":"`+key+`",`+variables)
		}
		for i := range 10 {
			key := fmt.Sprint("k", i)
			t.start("p0", `{"key":"`+key+`"}`)
			t.check(publish(key))
			t.start("p1", `{"key":"`+key+`"}`)
			t.until(func() bool { return t.count("element-instances", `{"elementId":"more","state":"ACTIVE"}`) == 2 })
			t.post("/v2/signals/broadcast", `{"signalName":"go",`+variables)
			t.awaitCompleted("p0", i+1)
			t.awaitCompleted("p1", i+1)
		}
		t.start("p0", `{"key":"both"}`)
		t.start("p1", `{"key":"both"}`)
		t.expectRefusal(publish("both"), "MaxVariableBytes")
	}},
}

// postEach posts to a path for each key, all at once.
func (t *trial) postEach(path string, keys []string) {
	t.Helper()
	t.together(len(keys), len(keys), func(i int) error { return t.tryPost(fmt.Sprintf(path, keys[i]), "{}") })
}
