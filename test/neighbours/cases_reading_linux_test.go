package neighbours

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/belay-bpmn/belay/engine"
)

var readingCases = []heavyCase{
	{name: "variable", title: "Eight readers of a 10 kB variable after %s updates", small: 100, full: 5000, reads: true, run: func(t *trial, n int) {
		t.deploy(process("p", task("work")))
		instance, value := t.start("p", `{"early":`+text(10)+`}`), text(10)
		for i := range n {
			_, err := t.call(http.MethodPut, "/v2/element-instances/"+instance+"/variables", jsonType, fmt.Sprintf(`{"variables":{"late":[%s,%d]}}`, value, i))
			t.check(err)
		}
		for name, end := range map[string]string{"early": strings.Trim(value, `"`), "late": fmt.Sprintf(",%d]", n-1)} {
			variable := keyIn(t.post("/v2/variables/search", `{"filter":{"name":"`+name+`"}}`), "variableKey")
			for range 10 {
				t.readTogether(8, "/v2/variables/"+variable, end)
			}
		}
	}},
	{name: "history", title: "Eight readers of the end of the history, and of the result, of %s iterations", small: 2000, full: 100_000, reads: true, run: func(t *trial, n int) {
		instance := t.finished(n, script("work", "result", "item"))
		t.readTogether(8, fmt.Sprintf("/belay/v1/process-instances/%s/history?after=%d", instance, 2*n), `"work"`)
		t.readTogether(8, "/belay/v1/process-instances/"+instance+"/result", fmt.Sprint(n, "]"))
	}},
	{name: "recordings", title: "Four rehearsals that read the stored history of %s iterations", small: 2000, full: 100_000, reads: true, run: func(t *trial, n int) {
		instance := t.finished(n, script("work", "result", "item"))
		t.together(4, 4, func(int) error {
			answer, err := t.call(http.MethodPost, "/belay/v1/recordings/search", jsonType, `{"instance":"`+instance+`"}`)
			if err == nil && len(answer) < 10*n {
				err = fmt.Errorf("the page has only %d bytes", len(answer))
			}
			return err
		})
	}},
	{name: "rehearsed-loop", title: "A rehearsal in the console of %s instances, through a loop that never ends", small: 1, full: 40, run: func(t *trial, n int) {
		t.deploy(process("p", while("false", element("task", "pass", ""))...))
		t.startMany(n, "p", "{}")
		contentType, body := upload("files", []engine.Resource{process("p", while("true", element("task", "pass", ""))...)}, "do", "deploy", "rehearse", "yes")
		response, err := t.http.Post(t.nodes[0].url+"/deploy", contentType, strings.NewReader(body)) //nolint:noctx // the case's time cap ends the server
		t.check(err)
		t.check(response.Body.Close())
		t.until(func() bool {
			return strings.Contains(string(t.get(response.Request.URL.Path)), fmt.Sprint(n, " failed"))
		})
	}},
	{name: "pages", title: "Eight people on the console's pages for %s open user tasks of one instance", small: 1000, full: 100_000, reads: true, run: func(t *trial, n int) {
		t.deploy(process("p", each(userTask("fill", ""))))
		instance := t.start("p", sized(n))
		t.awaitActive(instance, n)
		for _, path := range []string{"/", "/processes/p", "/processes/p/report", "/instances/" + instance, "/instances/" + instance + "/repair", "/tasks"} {
			t.readTogether(8, path, "</html>")
		}
	}},
	{name: "searches", title: "Sixteen searches at once that sort %s variables of 5 kB, for pages of 5,000", small: 300, full: 10_000, reads: true, run: func(t *trial, n int) {
		t.deploy(process("p", each(script("work", "result", "item", input("copy", "x + string(item)")))))
		t.result(t.start("p", fmt.Sprintf(`{"n":%d,"x":%s}`, n, text(5))), "n")
		t.together(16, 16, func(int) error {
			answer, err := t.call(http.MethodPost, "/v2/variables/search", jsonType, `{"filter":{"name":"copy"},"sort":[{"field":"value"}],"page":{"limit":5000}}`)
			if err == nil && len(answer) < min(n, 5000)*5000 {
				err = fmt.Errorf("the page has only %d bytes", len(answer))
			}
			return err
		})
	}},
}
