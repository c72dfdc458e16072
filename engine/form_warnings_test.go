package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/engine"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

func TestDeployingWarnsOfAFormsSettingsWithoutEffect(t *testing.T) {
	const form = `{"id":"f","components":[
		{"type":"datetime","key":"at","subtype":"time","use24h":true},
		{"type":"datetime","key":"day","subtype":"date","use24h":true},
		{"type":"datetime","key":"plain","subtype":"time","use24h":false,"timeInterval":15},
		{"type":"group","components":[{"type":"select","key":"city","searchable":true}]}]}`
	diagram := et.Process("p")
	diagram.Content = []byte(strings.Replace(string(diagram.Content), "<startEvent",
		`<extensionElements><zeebe:userTaskForm id="own">`+form+`</zeebe:userTaskForm></extensionElements><startEvent`, 1))
	r := et.Open(t, engine.Config{})
	for _, file := range []engine.Resource{{Name: "f.form", Content: []byte("\ufeff" + form)}, diagram} {
		warnings := et.Must(r.Deploy(r.Context(), file))(t).Warnings
		text := fmt.Sprint(warnings)
		if len(warnings) != 2 || !strings.Contains(text, `"at" sets use24h`) || !strings.Contains(text, `"city" sets searchable`) {
			t.Errorf("the warnings for %s: %s", file.Name, text)
		}
	}
}
