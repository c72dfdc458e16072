package rehearse

import (
	"testing"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/sandbox"
	"github.com/belay-bpmn/belay/internal/testkit/pgtest"
	"github.com/belay-bpmn/belay/persistence"
)

func TestADatabaseThatIsInUse(t *testing.T) {
	database := pgtest.Database(t)
	e, last := recordIn(t, engine.Config{Database: database}, order, 10, 2000)
	archive := must(persistence.OpenArchive(t.Context(), persistence.Config{Database: database}))
	defer archive.Close()
	for _, source := range []Source{archive, e} {
		for _, options := range []Options{{}, {Since: sandbox.Epoch}} {
			if report := must(Run(t.Context(), source, edited(), options)); report.Same != 2 {
				t.Errorf("%T: %q", source, report.Lines())
			}
		}
		must(Scenario(t.Context(), source, last, false))
	}
}
