package persistence

import (
	"os"
	"testing"

	"github.com/belay-bpmn/belay/internal/sqldb"
)

func TestAnUpgradeFindsTheWebhooksThatAreDeployed(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	diagram, err := os.ReadFile("../fixtures/examples/web-order/shop.bpmn")
	check(err)
	db, err := sqldb.OpenMemory()
	check(err)
	defer db.Close()
	_, err = Migrate(t.Context(), db)
	check(err)
	_, err = db.SQL.Exec(`INSERT INTO belay_file (key, content) VALUES (1, ?);
		INSERT INTO belay_definition (`+definitionColumns+`) VALUES (2, 'process', 'shop', 1, '', '', 1, 'shop.bpmn', '', 3, 0, 0)`, diagram)
	check(err)
	check(migration{t.Context(), db, db.SQL}.findWebhooks())
	check(db.Read(t.Context(), func(c *sqldb.Conn) error {
		found, err := Reader{c}.Webhooks("shop")
		if len(found) != 1 || found[0].Definition != 2 || found[0].ElementID != "call-received" || !found[0].IsLatest {
			t.Errorf("found %+v", found)
		}
		return err
	}))
}
