package scenario

import (
	"testing"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/testkit/pgtest"
)

// Mocks, decide steps and Camunda's instructions are not among the fixtures, which run on both stores too.
func TestTheShopOnBothStoresWithRestarts(t *testing.T) {
	scenarios, err := Load(shop)
	if err != nil {
		t.Fatal(err)
	}
	for store, empty := range map[string]func(*testing.T) engine.Config{
		"SQLite":     func(t *testing.T) engine.Config { return engine.Config{Folder: t.TempDir()} },
		"PostgreSQL": func(t *testing.T) engine.Config { return engine.Config{Database: pgtest.Database(t)} },
	} {
		t.Run(store, func(t *testing.T) {
			t.Parallel()
			for _, s := range scenarios {
				if failure := s.Run(t.Context(), Options{Config: empty(t), Restart: true}).Failure; failure != nil {
					t.Errorf("%s: %v", s.Name, failure)
				}
			}
		})
	}
}
