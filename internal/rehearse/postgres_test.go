package rehearse

import (
	"database/sql"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/sandbox"
	"github.com/belay-bpmn/belay/internal/testkit/pgtest"
	"github.com/belay-bpmn/belay/persistence"
)

func TestADatabaseThatIsInUse(t *testing.T) {
	database := pgtest.Database(t)
	e, last := recordIn(t, engine.Config{Database: database}, order, 10, 2000)
	archive := openArchive(t, persistence.Config{Database: database})
	for _, source := range []Source{archive, e} {
		for _, options := range []Options{{}, {Since: sandbox.Epoch}} {
			if report := must(Run(t.Context(), source, edited(), options)); report.Same != 2 {
				t.Errorf("%T: %q", source, report.Lines())
			}
		}
		must(Scenario(t.Context(), source, last, false))
	}
}

func TestHistoriesOfFormat1OnPostgreSQL(t *testing.T) {
	store := persistence.Config{Database: pgtest.Database(t)}
	db := must(sql.Open("postgres", store.Database))
	defer db.Close()
	must(db.Exec(string(keptStore("postgresql.sql.gz"))))
	replayFormat1(t, openArchive(t, store))
	if page := must(openArchive(t, store).Recordings(t.Context(), api.RecordingQuery{Since: time.Unix(1, 0)})); page.Format != 1 || len(page.Recordings) == 0 {
		t.Errorf("afterwards it has the format %d, and %d histories", page.Format, len(page.Recordings))
	}
}
