package boundary

import (
	"slices"
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/bpmn"
)

var task = &bpmn.Node{Kind: bpmn.ServiceTask, Job: &bpmn.Job{}}

func TestEveryKindWithEveryAction(t *testing.T) {
	const again = "restart reoffer reallocate "
	node := func(kind bpmn.Kind) Situation { return Situation{Node: &bpmn.Node{Kind: kind}} }
	for name, c := range map[string]struct {
		situation Situation
		refused   string
	}{
		"started and running": {Situation{Node: task, Work: JobWork, Holder: "w", Target: "v", Started: true, Running: true}, ""},
		"stopped":             {Situation{Node: task, Work: JobWork, Holder: "w", Target: "v"}, "continue"},
		"offered":             {Situation{Node: task, Work: UserWork, Running: true}, "restart reallocate"},
		"finished":            {Situation{Node: task, Work: JobWork, Holder: "w", Target: "v", Finished: true}, again + "continue"},
		"compensating":        {Situation{Node: task, Work: JobWork, Holder: "w", Target: "v", Compensating: true}, "continue compensate"},
		"subprocess":          {node(bpmn.Subprocess), again + "continue"},
		"catch event":         {node(bpmn.CatchEvent), again + "continue"},
		"end event with job":  {Situation{Node: &bpmn.Node{Kind: bpmn.EndEvent, Job: &bpmn.Job{}}}, again + "continue"},
		"start event":         {node(bpmn.StartEvent), again + "continue complete"},
		"gateway":             {node(bpmn.ExclusiveGateway), again + "continue complete"},
		"process":             {node(bpmn.ProcessScope), again + "continue complete"},
	} {
		for _, kind := range bpmn.FailureKinds {
			for _, action := range bpmn.Actions {
				s := c.situation
				s.Kind = kind
				refused := slices.Contains(strings.Fields(c.refused), string(action)) || action == bpmn.ActionThrow && kind == bpmn.FailureUncaught
				want := action
				if refused {
					want = bpmn.ActionIncident
				}
				got, reason := Choose(action, s)
				if err := Applies(action, s); got != want || (reason != "") != refused || (err != nil) != refused {
					t.Errorf("%s, %s, %s: got %s (%q, %v), want %s", name, kind, action, got, reason, err, want)
				}
			}
		}
	}
}

func TestAPolicyHandsWorkOutAgainOnlyOnce(t *testing.T) {
	s := Situation{Node: task, Work: JobWork, Holder: "w", Target: "v", Repeated: true}
	for _, action := range []bpmn.Action{bpmn.ActionRestart, bpmn.ActionReoffer, bpmn.ActionReallocate} {
		if got, reason := Choose(action, s); got != bpmn.ActionIncident || !strings.Contains(reason, "already") {
			t.Errorf("%s: got %s (%s)", action, got, reason)
		}
		if err := Applies(action, s); err != nil {
			t.Errorf("an operator may still %s, but got: %v", action, err)
		}
	}
	if got, _ := Choose(bpmn.ActionFail, s); got != bpmn.ActionFail {
		t.Errorf("fail became %s", got)
	}
}

func TestUnknownActionIsAnIncident(t *testing.T) {
	if got, reason := Choose("suspnd", Situation{Node: task}); got != bpmn.ActionIncident || !strings.Contains(reason, `did you mean "suspend"`) {
		t.Errorf("got %s (%s)", got, reason)
	}
}
