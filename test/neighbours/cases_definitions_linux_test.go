package neighbours

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/belay-bpmn/belay/engine"
)

var definitionCases = []heavyCase{
	{name: "versions", title: "%s live versions of a 300-task diagram, worked by turns", small: 10, full: 500, run: func(t *trial, n int) {
		for version := range n {
			t.deploy(process("p", append(tasks(300), element("task", fmt.Sprint("version", version), ""))...))
			t.start("p", `{"x":1}`)
		}
		t.restart()
		t.work("work", 20*n)
	}},
	{name: "diagram", title: "A diagram of %s tasks, deployed, and then started and shown after a restart", small: 1000, full: 50_000, run: func(t *trial, n int) {
		t.deploy(process("p", tasks(n)...))
		t.start("p", `{"x":1}`)
		t.restart()
		t.work("work", 1)
		t.restart()
		t.get("/instances/" + t.start("p", `{"x":1}`))
	}},
	{name: "cold", title: "A message, a signal and a migration that each need a diagram of %s tasks after a restart", small: 1000, full: 20_000, run: func(t *trial, n int) {
		t.deploy(process("m", append([]step{message("start", "m")}, tasks(n)...)...))
		t.deploy(process("s", append([]step{signal("start", "s")}, tasks(n)...)...))
		target := t.deploy(process("large", tasks(n)...))
		t.deploy(process("small", tasks(1)...))
		t.restart()
		t.post("/v2/messages/publication", `{"name":"m","variables":{"x":1}}`)
		t.post("/v2/signals/broadcast", `{"signalName":"s","variables":{"x":1}}`)
		t.post("/v2/process-instances/"+t.start("small", `{"x":1}`)+"/migration",
			`{"targetProcessDefinitionKey":"`+target+`","mappingInstructions":[{"sourceElementId":"task0","targetElementId":"task0"}]}`)
		for _, id := range []string{"m", "s", "large"} {
			t.until(func() bool { return t.count("jobs", `{"processDefinitionId":"`+id+`"}`) == 1 })
		}
	}},
	{name: "deployments", title: "%s diagrams of 10,000 tasks at once, half of them through the console", small: 2, full: 24, run: func(t *trial, n int) {
		steps := tasks(10_000)
		t.together(n, n, func(i int) error {
			files, path := []engine.Resource{process(fmt.Sprint("p", i), steps...)}, "/v2/deployments"
			contentType, body := upload("resources", files)
			if i%2 == 1 {
				path = "/deploy"
				contentType, body = upload("files", files, "do", "deploy")
			}
			_, err := t.call(http.MethodPost, path, contentType, body)
			return err
		})
		t.equal("the definitions, with those of the neighbours", t.count("process-definitions", "{}"), n+2)
	}},
	{name: "files", title: "One deployment of %s diagrams", small: 100, full: 5000, run: func(t *trial, n int) {
		t.deploy(resources(n, func(id string) engine.Resource { return process(id, task("work")) })...)
		t.equal("the definitions, with those of the neighbours", t.count("process-definitions", "{}"), n+2)
	}},
	{name: "form-options", title: "A form with a list of %s rows that each have as many options, which asks for JSON, shown and posted by 16 at once", small: 1000, full: 5000, run: func(t *trial, n int) {
		form := `{"id":"f","type":"default","components":[{"type":"dynamiclist","id":"l","path":"rows","isRepeating":true,"components":[{"type":"select","id":"s","key":"k","valuesKey":"options"}]}]}`
		t.deploy(process("p", userTask("fill", `<zeebe:formDefinition formId="f"/>`)), engine.Resource{Name: "f.form", Content: []byte(form)})
		t.start("p", `{"rows":`+repeated(n, "{}")+`,"options":`+list(n, `"o%d"`)+`}`)
		page := "/tasks/" + keyIn(t.post("/v2/user-tasks/search", "{}"), "userTaskKey")
		t.readTogether(16, page, "its options, values and texts take more than")
		t.together(16, 16, func(int) error {
			_, _ = t.call(http.MethodPost, page, "application/x-www-form-urlencoded", "do=complete&edit=x") // a page, whatever its status
			return nil
		})
	}},
	{name: "mapping-page", title: "The page for migrating a diagram of %s tasks whose timers all have new ids, and the diagram with an address of 30 kB", small: 500, full: 4000, run: func(t *trial, n int) {
		for version := range 2 {
			steps := tasks(n)
			for i := range steps {
				steps[i].Beside = fmt.Sprintf(`<boundaryEvent id="b%d_%d" attachedToRef="task%[2]d" cancelActivity="false">%s</boundaryEvent>`, version, i, yearly)
			}
			t.deploy(process("p", steps...))
			t.start("p", `{"x":1}`)
		}
		t.readTogether(4, "/processes/p/migrate?from=1&to=2", "No place")
		t.readTogether(4, "/processes/p?unused="+strings.Repeat("a", 30_000), "")
	}},
	{name: "evicted", title: "Jobs of 100 processes of one large file, after %s diagrams of 20,000 tasks have pushed them out of memory", small: 1, full: 14, run: func(t *trial, n int) {
		one := `<process id="p%d" isExecutable="true"><startEvent id="s%[1]d"/><userTask id="u%[1]d"><documentation>` + strings.Repeat("a ", 100*n) +
			`</documentation></userTask><sequenceFlow id="f%[1]d" sourceRef="s%[1]d" targetRef="u%[1]d"/></process>`
		t.deploy(process("other", step{ID: "work", XML: task("work").XML, Root: numbered(300*n, one)}))
		for i := range 100 {
			t.start(fmt.Sprint("p", i), "{}")
		}
		for i := range n {
			t.deploy(process(fmt.Sprint("large", i), tasks(20_000*n/14)...))
		}
		t.work("io.camunda.zeebe:userTask", 100)
	}},
	{name: "form", title: "A form of %s fields, deployed and shown to eight people at once", small: 200, full: 20_000, run: func(t *trial, n int) {
		form := `{"id":"f","type":"default","components":` + list(n, `{"type":"textfield","id":"f%[1]d","key":"k%[1]d","label":"Field %[1]d"}`) + `}`
		t.deploy(process("p", userTask("fill", `<zeebe:formDefinition formId="f"/>`)), engine.Resource{Name: "f.form", Content: []byte(form)})
		t.start("p", "{}")
		t.readTogether(8, "/tasks/"+keyIn(t.post("/v2/user-tasks/search", "{}"), "userTaskKey"), "fill")
	}},
}

// readTogether has so many callers get a path at once, each of whom must find a text in it.
func (t *trial) readTogether(callers int, path, want string) {
	t.Helper()
	t.together(callers, callers, func(int) error {
		answer, err := t.call(http.MethodGet, path, "", "")
		if err == nil && !strings.Contains(string(answer), want) {
			err = fmt.Errorf("%s lacks %q: %.300s", path, want, answer)
		}
		return err
	})
}
