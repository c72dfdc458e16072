package console_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/testkit/nodetest"
	"github.com/belay-bpmn/belay/internal/testkit/pgtest"
	"github.com/belay-bpmn/belay/server"
	"github.com/belay-bpmn/belay/server/internal/servertest"
)

func TestTheRulesOfEveryPageInABrowser(t *testing.T) {
	chromium := nodetest.Chromium(t)
	try := func(t *testing.T, config engine.Config) {
		t.Parallel()
		s := servertest.Start(t, config, server.Config{})
		servertest.Contains(t, nodetest.Run(t, "testdata/trust.mjs", chromium, s.URL(), t.TempDir()), "OK: a phone")
	}
	t.Run("SQLite", func(t *testing.T) { try(t, engine.Config{Folder: t.TempDir()}) })
	t.Run("PostgreSQL", func(t *testing.T) { try(t, engine.Config{Database: pgtest.Database(t)}) })
}

func TestRepairInABrowser(t *testing.T) {
	chromium := nodetest.Chromium(t)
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

func TestMigrationAndMovingATokenInABrowser(t *testing.T) {
	chromium := nodetest.Chromium(t)
	s := servertest.Start(t, engine.Config{}, server.Config{})
	s.Deploy(t, "parcel", "pick", "pack", "post")
	for _, step := range []string{"pick", "pack"} {
		servertest.Must(s.Engine.Start(t.Context(), engine.NewInstance{ProcessID: "parcel", StartBefore: []string{step}}))(t)
	}
	s.Deploy(t, "parcel", "pick", "wrap", "post")
	servertest.Contains(t, nodetest.Run(t, "testdata/migrate.mjs", chromium, s.URL()), "OK: migrated and moved")
}
