package neighbours

import (
	"fmt"
	"strings"
	"time"

	"github.com/belay-bpmn/belay/engine"
)

var expressionCases = []heavyCase{
	{name: "quadratic", title: "A timer, then %s iterations that each compare 1,200 lines with each other", small: 3, full: 100, run: func(t *trial, n int) {
		t.deploy(process("p", timer("pause", "PT0.1S"), each(script("match", "result", "found", input("found", "count(for a in lines return lines[sku = a.sku])")))))
		instance := t.start("p", fmt.Sprintf(`{"n":%d,"lines":%s}`, n, list(1200, `{"sku":"s%d"}`)))
		t.equal("the results", t.result(instance, "results"), "["+strings.Repeat("1200,", n-1)+"1200]")
	}},
	{name: "shutdown", title: "SIGTERM amid %s such iterations, which go on after the restart", small: 300, full: 300, run: func(t *trial, n int) {
		t.deploy(process("p", timer("pause", "PT0.1S"), each(task("match", input("found", "count(for a in lines return lines[sku = a.sku])")))))
		instance := t.start("p", fmt.Sprintf(`{"n":%d,"lines":%s}`, n, list(1200, `{"sku":"s%d"}`)))
		t.take("match", 1)
		t.restart()
		t.work("match", 2)
		t.post("/v2/process-instances/"+instance+"/cancellation", "{}")
	}},
	{name: "crashes", title: "The server is killed again and again amid %s iterations that are 20 times as long, until their instance is suspended", small: 1000, full: 1000, run: func(t *trial, n int) {
		// A step that ends between two kills clears the count, so it must outlast them on a fast machine too.
		t.deploy(process("p", each(task("match", inputs(20, "found", "count(for a in lines return lines[sku = a.sku])")))))
		t.start("p", fmt.Sprintf(`{"n":%d,"lines":%s}`, n, list(1200, `{"sku":"s%d"}`)))
		t.take("match", 1)
		for t.count("incidents", "{}") == 0 {
			time.Sleep(50 * time.Millisecond) // so that a step is under way as a rule; a crash between two is not counted
			t.crash()
		}
		t.awaitIncident("Belay ended 3 times")
	}},
	{name: "lookups", title: "%s iterations that each look up one of 20,000 customers", small: 50, full: 2000, run: func(t *trial, n int) {
		t.deploy(process("p", each(script("find", "result", "customers[id = loopCounter][1].id")), script("sum", "last", "results[-1]")))
		instance := t.start("p", fmt.Sprintf(`{"n":%d,"customers":%s}`, n, list(20_000, `{"id":%d}`)))
		t.equal("the last result", t.result(instance, "last"), fmt.Sprint(n))
	}},
	{name: "pattern", title: "`matches(s, \"(a{1,30}){1,30}c\")` on %s kB", small: 200, full: 2000, lowered: []string{"--max-expression-steps=500000"}, run: func(t *trial, n int) {
		t.deploy(process("p", script("match", "result", `matches(s, "(a{1,30}){1,30}c")`)))
		t.start("p", `{"s":`+text(n)+`}`)
		t.awaitIncident("MaxExpressionSteps")
	}},
	{name: "decision", title: "A decision table of %s rules, evaluated by 200 iterations and, after a restart, by callers", small: 200, full: 20_000, run: func(t *trial, n int) {
		decide := element("businessRuleTask", "decide", extensions(`<zeebe:calledDecision decisionId="d" resultVariable="result"/>`))
		t.deploy(process("p", each(decide), script("sum", "last", "results[-1]")), table(n))
		t.equal("the last result", t.result(t.start("p", sized(200)), "last"), "400")
		t.restart()
		t.equal("the last result", t.result(t.start("p", sized(1)), "last"), "2")
		t.together(64, 16, func(int) error {
			return t.tryPost("/v2/decision-definitions/evaluation", `{"decisionDefinitionId":"d","variables":{"item":7}}`)
		})
	}},
	{name: "evaluations", title: "%s callers at once who each evaluate an expression that builds a large list", small: 4, full: 64, run: func(t *trial, n int) {
		t.together(n, n, func(int) error {
			return t.tryPost("/v2/expression/evaluation", `{"expression":"=count(for i in 1..100000 return {a: i})"}`)
		})
	}},
}

// table is the decision d, which doubles an item up to n.
func table(n int) engine.Resource {
	var rules strings.Builder
	for i := 1; i <= n; i++ {
		fmt.Fprintf(&rules, `<rule id="r%d"><inputEntry><text>%d</text></inputEntry><outputEntry><text>%d</text></outputEntry></rule>`, i, i, 2*i)
	}
	return engine.Resource{Name: "d.dmn", Content: []byte(`<definitions xmlns="https://www.omg.org/spec/DMN/20191111/MODEL/" id="table" name="table" namespace="urn:test">` +
		`<decision id="d" name="d"><decisionTable><input id="in"><inputExpression><text>item</text></inputExpression></input><output id="out" name="out"/>` +
		rules.String() + `</decisionTable></decision></definitions>`)}
}
