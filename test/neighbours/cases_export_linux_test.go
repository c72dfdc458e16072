package neighbours

import (
	"bytes"
	"fmt"
	"net/http"
)

var exportCases = []heavyCase{
	{name: "export", title: "Four exports of %s finished instances", small: 600, full: 100_000, reads: true, run: func(t *trial, n int) {
		t.deploy(process("p", script("work", "result", "1")))
		t.startMany(n, "p", `{"order":1}`)
		t.awaitCompleted("p", n)
		t.exportTogether(`"elementId":"work"`, n)
	}},
	{name: "exportLarge", title: "Four exports of an instance with %s iterations", small: 6000, full: 100_000, reads: true, run: func(t *trial, n int) {
		t.finished(n, script("work", "result", "item"))
		t.exportTogether(`"elementId":"work","type":"SCRIPT_TASK"`, n)
	}},
	{name: "index", title: "Building an index for %s variables, and removing it", small: 3000, full: 200_000, run: func(t *trial, n int) {
		t.finished(n, script("work", "result", "item", input("order", "item")))
		for _, step := range [][2]string{{http.MethodPut, `"READY"`}, {http.MethodDelete, `[]`}} {
			_, err := t.call(step[0], "/belay/v1/variable-indexes/order", jsonType, "")
			t.check(err)
			t.until(func() bool { return bytes.Contains(t.get("/belay/v1/variable-indexes"), []byte(step[1])) })
			t.equal("variables with the last value", t.count("variables", fmt.Sprintf(`{"name":"order","value":"%d"}`, n)), 1)
		}
	}},
}

// exportTogether wants a text n times in each of four exports.
func (t *trial) exportTogether(text string, n int) {
	t.together(4, 4, func(int) error {
		answer, err := t.call(http.MethodGet, "/belay/v1/export?processDefinitionId=p", "", "")
		if count := bytes.Count(answer, []byte(text)); err == nil && count != n {
			err = fmt.Errorf("the export has %s %d times, not %d", text, count, n)
		}
		return err
	})
}
