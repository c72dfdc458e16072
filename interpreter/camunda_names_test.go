package interpreter

import (
	"slices"
	"testing"

	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/state"
)

// Deployment warns of every other name under camunda.
func TestInstancesProvideExactlyTheKnownCamundaNames(t *testing.T) {
	root := &state.Element{Process: &state.Process{}}
	root.Instance = root
	var provided []string
	var collect func(path string, value expressions.Value)
	collect = func(path string, value expressions.Value) {
		context, isContext := value.(*expressions.Context)
		if !isContext {
			provided = append(provided, path)
		}
		for name, entry := range context.All() {
			collect(path+"."+name, entry)
		}
	}
	camunda, _ := visible{root}.Lookup("camunda")
	collect("camunda", camunda)
	if known := expressions.CamundaNames(); !slices.Equal(provided, known) {
		t.Errorf("an instance provides %v, but the known names are %v", provided, known)
	}
}
