package neighbours

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/belay-bpmn/belay/engine"
)

// In these cases one long text is copied for each of many things.
var textCases = []heavyCase{
	{name: "stack-traces", title: "%s jobs of one instance that each fail with a message of 40 kB, and its history", small: 300, full: 30_000, lowered: lessRoom, run: func(t *trial, n int) {
		t.deploy(process("p", each(task("work"))))
		instance, trace := t.start("p", sized(n)), strings.Repeat("𝄞", 10_000)
		for left := n; left > 0; {
			jobs := t.take("work", 200)
			t.together(len(jobs), 16, func(i int) error {
				return t.tryPost("/v2/jobs/"+jobs[i].Key.String()+"/failure", fmt.Sprintf(`{"retries":0,"errorMessage":"%s %s"}`, jobs[i].Key, trace))
			})
			left -= len(jobs)
		}
		t.equal("the incidents", t.count("incidents", "{}"), min(n, 10_000))
		t.equal("a first message in full", strings.Contains(string(t.post("/v2/incidents/search", `{"sort":[{"field":"creationTime"}],"page":{"limit":1}}`)), trace[:39_000]), true)
		t.equal("a last one in full", strings.Contains(string(t.post("/v2/incidents/search", `{"sort":[{"field":"creationTime","order":"DESC"}],"page":{"limit":1}}`)), trace[:1000]), false)
		t.get("/belay/v1/process-instances/" + instance + "/history?limit=10000")
	}},
	{name: "codes", title: "%s iterations that each throw an error and a signal whose names have 1 MB, which get incidents", small: 10, full: 1000, run: func(t *trial, n int) {
		end := element("endEvent", "fail", `<errorEventDefinition errorRef="e"/>`)
		inside := element("subProcess", "sub", `<startEvent id="in"/><sequenceFlow id="a" sourceRef="in" targetRef="fail"/><sequenceFlow id="b" sourceRef="in" targetRef="tell"/>`+end.XML+throw("tell", "=s").XML)
		inside.Root = `<error id="e" errorCode="=s"/>` + throw("tell", "=s").Root
		t.deploy(process("p", each(inside)))
		t.start("p", fmt.Sprintf(`{"n":%d,"s":%s}`, n, text(1000)))
		t.until(func() bool { return t.count("incidents", "{}") == 2*n })
		t.awaitIncident("the limit is 4096")
	}},
	{name: "long-names", title: "Commands with %s variables whose names have 4 kB, until that is refused; and one name of 15 MB", small: 200, full: 3000, lowered: lessRoom, run: func(t *trial, n int) {
		t.deploy(process("p", task("work")))
		instance := t.start("p", "{}")
		set := func(variables string) error {
			_, err := t.call(http.MethodPut, "/v2/element-instances/"+instance+"/variables", jsonType, `{"variables":`+variables+`}`)
			return err
		}
		t.expectRefusal(set(`{`+text(5*n)+`:1}`), "but the limit is 4096")
		var err error
		for i := 0; err == nil && i < 100; i++ {
			err = set(manyNames(fmt.Sprint(i, strings.Repeat("a", 4000)), n))
		}
		t.expectRefusal(err, "MaxVariableBytes")
	}},
	{name: "readers", title: "%s iterations that each wait for a condition on 1,000 variables, which get incidents", small: 200, full: 50_000, lowered: lessRoom, run: func(t *trial, n int) {
		wait := conditional("wait", "false and ["+numbered(999, "v%d,")+"v] = []")
		t.deploy(process("p", each(within(wait))))
		t.start("p", sized(n))
		t.awaitIncident("MaxVariableBytes")
	}},
	{name: "reports", title: "A table of %s rules that all give 10 kB, under a label of 1 MB", small: 200, full: 2000, run: func(t *trial, n int) {
		table := model("m", `<decision id="d" name="d"><decisionTable hitPolicy="COLLECT" aggregation="COUNT"><output name="o" label=`+text(1000)+`/>`+
			numbered(n, `<rule id="r%d"><outputEntry><text>s</text></outputEntry></rule>`)+`</decisionTable></decision>`)
		t.deploy(table, process("p", element("businessRuleTask", "decide", extensions(`<zeebe:calledDecision decisionId="d" resultVariable="count"/>`))))
		t.equal("the count", t.result(t.start("p", `{"s":`+text(10)+`}`), "count"), fmt.Sprint(n))
		t.equal("a short answer", len(t.post("/v2/decision-definitions/evaluation", `{"decisionDefinitionId":"d","variables":{"s":`+text(10)+`}}`)) < 4<<20, true)
	}},
	{name: "labels", title: "Deployments with a long name of a file or a task, %s listeners that get 1 MB of headers, or as many faults, which are refused", small: 2000, full: 20_000, run: func(t *trial, n int) {
		t.expectRefused("but the limit is 1024", engine.Resource{Name: strings.Repeat("a", 400_000) + ".dmn", Content: decisions("d", 1000).Content})
		t.expectRefused("but the limit is 4096", process("p", step{ID: "work", XML: `<task id="work" name=` + text(1000) + `/>`}))
		headers := `<zeebe:taskHeaders><zeebe:header key="k" value=` + text(1000) + `/></zeebe:taskHeaders>`
		t.expectRefused("the headers that listeners get", process("p", task("work", headers, "<zeebe:executionListeners>"+numbered(n, `<zeebe:executionListener eventType="start" type="l%d"/>`)+"</zeebe:executionListeners>")))
		_, err := t.tryDeploy(process("p", task(strings.Repeat("a", 100_000), strings.Repeat(`<zeebe:x a="1"/>`, n))))
		t.expectRefusal(err, "but the limit is 4096")
	}},
}
