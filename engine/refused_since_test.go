package engine_test

import (
	"testing"

	"github.com/belay-bpmn/belay/engine"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

func TestAStoredDiagramRunsThoughItWouldNowBeRefused(t *testing.T) {
	const settings = ` xmlns:c="http://camunda.org/schema/1.0/bpmn" c:assignee="ann"`
	diagram := func(attributes string) engine.Resource {
		return et.Process("old", et.Step{ID: "sign", XML: `<manualTask id="sign"` + attributes + `/>`})
	}
	r := et.Open(t, engine.Config{Folder: t.TempDir()})
	_, err := r.Deploy(r.Context(), diagram(settings))
	wantFailure(t, err, "camunda:assignee")

	// The first version accepted it.
	r.MustDeploy(diagram(""))
	r.Check(r.Close())
	changed := et.Must(openTables(t, r.Config).Exec(`UPDATE belay_file SET content = ?`, diagram(settings).Content))(t)
	et.Equal(t, "files changed", et.Must(changed.RowsAffected())(t), 1)

	r = et.Open(t, r.Config)
	et.Equal(t, "the result", r.Result(r.MustStart("old", r.Variables(`{"n":1}`))), `{"n":1}`)
}
