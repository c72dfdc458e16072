package neighbours

import (
	"fmt"
	"net/http"
	"strings"
)

// manyNames is an object of n small variables.
func manyNames(prefix string, n int) string {
	pairs := list(n, `"`+prefix+`%d":1`)
	return "{" + pairs[1:len(pairs)-1] + "}"
}

func (t *trial) expectVariable(name string, count int) {
	t.equal("the variables named "+name, t.count("variables", fmt.Sprintf(`{"name":%q}`, name)), count)
}

// These cases have very many variables, each of which is small.
var nameCases = []heavyCase{
	{name: "variables", title: "A start with %s small variables", small: 8000, full: 200_000, run: func(t *trial, n int) {
		t.deploy(process("p", task("work")))
		instance := t.start("p", manyNames("v", n))
		t.equal("the last variable", t.count("variables", fmt.Sprintf(`{"processInstanceKey":%q,"name":"v%d"}`, instance, n-1)), 1)
	}},
	{name: "last-variables", title: "Two jobs that each bring %s small variables, after which their instance ends", small: 8000, full: 100_000, run: func(t *trial, n int) {
		t.deploy(process("p", task("first"), task("second")))
		instance := t.start("p", "{}")
		for _, job := range []string{"first", "second"} {
			t.post("/v2/jobs/"+t.take(job, 1)[0].Key.String()+"/completion", `{"variables":`+manyNames(job, n)+`}`)
		}
		t.awaitCompleted("p", 1)
		t.equal("the last variable", t.count("variables", fmt.Sprintf(`{"processInstanceKey":%q,"name":"second%d"}`, instance, n-1)), 1)
	}},
	{name: "message-variables", title: "A message with %s small variables for a waiting instance", small: 8000, full: 200_000, run: func(t *trial, n int) {
		t.deploy(process("p", message("wait", "m")))
		t.start("p", `{"key":"k"}`)
		t.post("/v2/messages/publication", `{"name":"m","correlationKey":"k","variables":`+manyNames("v", n)+`}`)
		t.awaitCompleted("p", 1)
		t.expectVariable(fmt.Sprint("v", n-1), 1)
	}},
	{name: "signal-variables", title: "A signal with %s small variables, which one instance awaits and which starts another", small: 8000, full: 200_000, run: func(t *trial, n int) {
		t.deploy(process("p", signal("wait", "s")), process("q", signal("start", "s")))
		t.start("p", "{}")
		t.post("/v2/signals/broadcast", `{"signalName":"s","variables":`+manyNames("v", n)+`}`)
		t.awaitCompleted("p", 1)
		t.awaitCompleted("q", 1)
		t.expectVariable(fmt.Sprint("v", n-1), 2)
	}},
	{name: "call-variables", title: "A call that passes on %s small variables, and a job that gets them", small: 8000, full: 200_000, run: func(t *trial, n int) {
		t.deploy(process("p", call("call", "q", true)), process("q", task("work")))
		t.start("p", manyNames("v", n))
		t.work("work", 1)
		t.awaitCompleted("p", 1)
		t.expectVariable(fmt.Sprint("v", n-1), 2)
	}},
	{name: "many-variables", title: "20 starts at once, each with %s small variables", small: 3000, full: 200_000, run: func(t *trial, n int) {
		t.deploy(process("p"))
		body := creation("p", manyNames("v", n))
		t.together(20, 20, func(int) error { return t.tryPost("/v2/process-instances", body) })
		t.awaitCompleted("p", 20)
	}},
	{name: "some-variables", title: "%s starts, 32 at once, each with 2,000 small variables", small: 32, full: 500, run: func(t *trial, n int) {
		t.deploy(process("p", task("work")))
		body := creation("p", manyNames("v", 2000))
		t.together(n, 32, func(int) error { return t.tryPost("/v2/process-instances", body) })
		t.expectVariable("v1999", n)
	}},
	{name: "most-variables", title: "An instance is given %s more small variables again and again, until that is refused", small: 5000, full: 250_000, lowered: []string{"--max-variables=21000"}, run: func(t *trial, n int) {
		t.deploy(process("p", task("work")))
		instance := t.start("p", "{}")
		for i := range 5 {
			_, err := t.call(http.MethodPut, "/v2/element-instances/"+instance+"/variables", jsonType, `{"variables":`+manyNames(fmt.Sprint("v", i, "_"), n)+`}`)
			t.equal(fmt.Sprint("a refusal by name, given ", err), strings.Contains(fmt.Sprint(err), "(MaxVariables)"), i == 4)
		}
		t.post("/v2/process-instances/"+instance+"/cancellation", "{}")
	}},
}
