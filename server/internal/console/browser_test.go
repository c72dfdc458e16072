package console_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/testkit/nodetest"
	"github.com/belay-bpmn/belay/server"
	"github.com/belay-bpmn/belay/server/internal/servertest"
)

func TestRepairInABrowser(t *testing.T) {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not installed")
	}
	s := servertest.Start(t, engine.Config{}, server.Config{Credentials: servertest.Credentials})
	file := filepath.Join(t.TempDir(), "refund.bpmn")
	diagram := servertest.Diagram("refund",
		`<scriptTask id="check" name="&lt;img src=x&gt; Check"><extensionElements><zeebe:script expression="=amount" resultVariable="checked"/>`+
			`<zeebe:properties><zeebe:property name="belay.require" value="=amount &gt; 0"/></zeebe:properties></extensionElements></scriptTask>`,
		`<userTask id="approve" name="Approve"><extensionElements><zeebe:userTask/></extensionElements></userTask>`)
	if err := os.WriteFile(file, diagram, 0o600); err != nil {
		t.Fatal(err)
	}
	servertest.Contains(t, nodetest.Run(t, "testdata/repair.mjs", chromium, s.URL(), servertest.WorkerSecret, file), "the instance has completed")
}
