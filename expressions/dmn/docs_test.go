package dmn_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/expressions"
)

func TestTheManualsExample(t *testing.T) {
	_, page, _ := strings.Cut(string(readFile(t, "../../docs/decisions.md").Data), "```xml")
	xml, page, _ := strings.Cut(page, "```")
	rows := regexp.MustCompile("\\| `(\\{.*?)` \\| `(.*)` \\|").FindAllStringSubmatch(page, -1)
	if len(rows) == 0 {
		t.Fatal("the page has no results")
	}
	for _, row := range rows {
		result, err := read(t, xml).Decision("fee").Evaluate(variables(t, row[1]))
		got := expressions.Format(result.Output)
		if err != nil {
			got = err.Error()
		}
		if got != row[2] {
			t.Errorf("%s:\ngot  %s\nwant %s", row[1], got, row[2])
		}
	}
}
