package engine_test

import (
	"testing"

	"github.com/belay-bpmn/belay/engine"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

func TestAChangeIsRefusedIfAPolicyWithdrawsItsTaskAtOnce(t *testing.T) {
	r := et.Open(t, engine.Config{})
	r.MustDeploy(et.Process("review", et.Step{ID: "check", XML: `<userTask id="check"><extensionElements><zeebe:userTask/>
		<zeebe:taskListeners><zeebe:taskListener eventType="assigning" type="=missing"/></zeebe:taskListeners>
		<zeebe:properties><zeebe:property name="belay.onFailure" value="terminate"/></zeebe:properties>
		</extensionElements></userTask>`}))
	instance := r.MustStart("review", nil)
	task := et.Must(r.Position(r.Context(), instance, 0))(t).Tokens[1].Task.Key
	err := r.Do(r.Context(), engine.AssignTask{Task: task, Assignee: "ann"})
	et.Equal(t, "the code", engine.CodeOf(err), engine.NotFound)
}
