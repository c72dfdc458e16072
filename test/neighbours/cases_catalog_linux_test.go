package neighbours

import (
	"fmt"
	"strings"

	"github.com/belay-bpmn/belay/engine"
)

// decisions is a file of so many, whose ids begin with its own.
func decisions(id string, n int) engine.Resource {
	var all strings.Builder
	for i := range n {
		fmt.Fprintf(&all, `<decision id="%s_%d" name="d%[2]d"><variable name="d%[2]d"/><literalExpression><text>1</text></literalExpression></decision>`, id, i)
	}
	return model(id, all.String())
}

func model(id, inside string) engine.Resource {
	return engine.Resource{Name: id + ".dmn", Content: fmt.Appendf(nil,
		`<definitions xmlns="https://www.omg.org/spec/DMN/20191111/MODEL/" id=%q name=%[1]q namespace="urn:%[1]s">%s</definitions>`, id, inside)}
}

// importer requires the first decision of the file library.
func importer(id string) engine.Resource {
	return model(id, `<import name="lib" namespace="urn:library"/><decision id="`+id+`_0" name="d"><variable name="d"/><informationRequirement>`+
		`<requiredDecision href="urn:library#library_0"/></informationRequirement><literalExpression><text>lib.d0 + 1</text></literalExpression></decision>`)
}

func webhookStart(path string) step {
	return element("startEvent", "start", extensions(`<zeebe:properties><zeebe:property name="inbound.type" value="io.camunda:webhook:1"/>`+
		`<zeebe:property name="inbound.context" value="`+path+`"/><zeebe:property name="resultExpression" value="={text: request.body}"/></zeebe:properties>`))
}

func resources(n int, one func(id string) engine.Resource) []engine.Resource {
	files := make([]engine.Resource, n)
	for i := range files {
		files[i] = one(fmt.Sprint("p", i))
	}
	return files
}

func (t *trial) expectRefused(limit string, files ...engine.Resource) {
	t.Helper()
	_, err := t.tryDeploy(files...)
	t.expectRefusal(err, limit)
}

const yearly = `<timerEventDefinition><timeCycle>0 0 0 1 1 *</timeCycle></timerEventDefinition>`

// These cases change what is deployed.
var catalogCases = []heavyCase{
	{name: "unchanged", title: "A deployment of %s diagrams with start timers, and the same again", small: 100, full: 5000, run: func(t *trial, n int) {
		files := resources(n, func(id string) engine.Resource { return process(id, starts(1, yearly, "")) })
		t.equal("the first definition", t.deploy(files...), t.deploy(files...))
	}},
	{name: "paths", title: "A deployment of %s webhooks, and a large diagram that wants one of their paths", small: 100, full: 5000, flags: withConnectors, run: func(t *trial, n int) {
		t.deploy(resources(n, func(id string) engine.Resource { return process(id, webhookStart(id)) })...)
		t.expectRefused(`"p1"`, process("rival", append([]step{webhookStart("p1")}, tasks(10*n)...)...))
	}},
	{name: "models", title: "%s decision files in one deployment, of which 50 are used after a restart", small: 100, full: 2500, run: func(t *trial, n int) {
		t.deploy(resources(n, func(id string) engine.Resource { return decisions(id, 1) })...)
		t.restart()
		for i := range 50 {
			t.post("/v2/decision-definitions/evaluation", fmt.Sprintf(`{"decisionDefinitionId":"p%d_0"}`, i))
		}
	}},
	{name: "imports", title: "200 decision files that each import one of %s decisions; and 1,200, which are refused", small: 500, full: 2500, run: func(t *trial, n int) {
		t.deploy(append(resources(200, importer), decisions("library", n))...)
		t.equal("the result", strings.Contains(string(t.post("/v2/decision-definitions/evaluation", `{"decisionDefinitionId":"p199_0"}`)), `"output":"2"`), true)
		t.expectRefused("counted as often as it is imported", append(resources(1200, importer), decisions("library", n))...)
	}},
	{name: "successor", title: "A deletion, a batch and a repeated start that each need a diagram of %s tasks after a restart", small: 1000, full: 50_000, run: func(t *trial, n int) {
		large := t.deploy(process("p", tasks(n)...))
		t.startOnce(large)
		small := t.deploy(process("p", tasks(1)...))
		t.restart()
		t.post("/v2/resources/"+small+"/deletion", "{}")
		t.restart()
		t.post("/v2/process-instances/migration", `{"filter":{"processDefinitionId":"none"},"migrationPlan":{"targetProcessDefinitionKey":"`+large+
			`","mappingInstructions":[{"sourceElementId":"task0","targetElementId":"task0"}]}}`)
		t.restart()
		t.startOnce(large)
		t.equal("the instances", t.count("process-instances", `{"processDefinitionId":"p"}`), 1)
	}},
	{name: "excess", title: "Deployments of %s decisions, start timers or boundary events, and of costly start timers, which are refused", small: 5001, full: 30_000, run: func(t *trial, n int) {
		t.expectRefused("but the limit is 5000", decisions("d", n))
		t.expectRefused("but the limit is 5000", process("p", starts(n, yearly, "end")))
		work := task("work")
		work.Beside = numbered(n, `<boundaryEvent id="b%d" attachedToRef="work" cancelActivity="false">`+yearly+`</boundaryEvent>`)
		t.expectRefused("but the limit is 1000", process("p", work))
		costly := `<timerEventDefinition><timeCycle>=if count(for i in 1..200000 return i) > 0 then "R/P1Y" else null</timeCycle></timerEventDefinition>`
		t.expectRefused("all start events of a deployment together", process("p", starts(20, costly, "end")))
	}},
}
