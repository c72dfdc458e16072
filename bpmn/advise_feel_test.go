package bpmn_test

import (
	"strings"
	"testing"
)

func TestUnknownFEELIsWarnedOfAtEachElement(t *testing.T) {
	const mapping = `{<z:taskDefinition type="work"/><z:ioMapping><z:input source="=size(items)" target="n"/></z:ioMapping>}`
	_, problems := read(`<startEvent id="s"/><endEvent id="e"/> s->a a->b b->e ` +
		element("serviceTask", "a", "", mapping) + element("serviceTask", "b", "", mapping))
	if problems.HasErrors() || len(problems) != 2 {
		t.Fatalf("got %s", problems)
	}
	for i, id := range []string{"a", "b"} {
		if problems[i].ElementID != id || !strings.Contains(problems[i].Message, `calls the unknown function "size"`) {
			t.Errorf("got %s", problems[i])
		}
	}
}
