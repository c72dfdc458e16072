package engine_test

import (
	"log/slog"
	"testing"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/seam"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

func TestAFailureInAStepBesideTheLoopStartsItsHandler(t *testing.T) {
	everyStepIsHeavy := seam.With(t.Context(), seam.Set{Sizes: seam.Sizes{AwaySteps: 1}})
	e := et.Must(engine.Open(everyStepIsHeavy, engine.Config{DefaultHandler: "handler", Logger: slog.New(slog.DiscardHandler)}))(t)
	defer e.Close()
	r := &et.Rig{Engine: e, T: t}
	r.MustDeploy(et.Process("handler", et.Task("handle")), et.Process("p", et.Step{ID: "script", XML: `<scriptTask id="script"><extensionElements>` +
		`<zeebe:script expression="=assert(n, sum(for i in 1..n return i) = 0)" resultVariable="result"/></extensionElements></scriptTask>`}))
	r.MustStart("p", r.Variables(`{"n":100}`))
	et.Equal(t, "handlers", len(r.Ready("handle")), 1)
	et.Equal(t, "suspended", et.Must(r.SearchProcessInstances(r.Context(), engine.Query{}))(t).Items[0].Suspended, false)
}
