package search

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/internal/testkit/pgtest"
)

// onEachDatabase gives a database with two versions of a process, whose keys are 1 and 2.
func onEachDatabase(tb testing.TB, run func(name string, db *sqldb.DB)) {
	sqlite, err := sqldb.OpenSQLite(filepath.Join(tb.TempDir(), "belay.db"))
	must(tb, err)
	prepare := func(db *sqldb.DB) *sqldb.DB {
		createTables(tb, db)
		process := &bpmn.Process{Root: &bpmn.Node{ID: "order", Kind: bpmn.ProcessScope}}
		process.Flows = map[string]*bpmn.Flow{"flow": {ID: "flow"}}
		process.Nodes = map[string]*bpmn.Node{"order": process.Root}
		for _, id := range []string{"start", "reserve", "charge", "ship", "end"} {
			process.Nodes[id] = &bpmn.Node{ID: id, Kind: bpmn.PlainTask}
		}
		write(tb, db, func(c *sqldb.Conn) {
			for key := state.Key(1); key <= 2; key++ {
				must(tb, c.Exec(`INSERT INTO belay_definition VALUES (?, 'process', 'order', ?, '', '', 0, '', '', 0, 0, 0, '', 0)`, key, key))
				must(tb, On(c).AddNodes(NodesOf(map[state.Key]*bpmn.Process{key: process})))
			}
		})
		return db
	}
	run("SQLite", prepare(sqlite))
	postgres, err := sqldb.OpenPostgres(tb.Context(), pgtest.Database(tb))
	must(tb, err)
	run("PostgreSQL", prepare(postgres))
}

func write(tb testing.TB, db *sqldb.DB, change func(*sqldb.Conn)) {
	c, err := db.Write()
	must(tb, err)
	isDone := false
	defer func() {
		if !isDone {
			c.Rollback()
		}
	}()
	change(c)
	isDone = true
	must(tb, c.Commit())
}

func addFinished(tb testing.TB, db *sqldb.DB, first, last int) {
	for w := NewWriter(); first <= last; {
		write(tb, db, func(c *sqldb.Conn) {
			must(tb, w.LearnChosen(c))
			for end := min(first+1000, last+1); first < end; first++ {
				must(tb, w.Add(c, 1, finished(state.Key(first)*state.BlockSize, state.Key(1+first%2))))
			}
			must(tb, w.Flush(c))
		})
	}
}

func TestDeleteRootRemovesItsRowsAndCounts(t *testing.T) {
	onEachDatabase(t, func(name string, db *sqldb.DB) {
		addFinished(t, db, 1, 3)
		write(t, db, func(c *sqldb.Conn) {
			first, err := On(c).DeleteSome(1000, false)
			must(t, err)
			second, err := On(c).LockEnded(1000)
			must(t, err)
			counts, err := On(c).DefinitionElementCounts(2)
			must(t, err)
			variables, err := Variables.Count(On(c), nil)
			must(t, err)
			keys, err := ProcessInstances.Keys(On(c), api.Filter{api.Equal("processDefinitionId", "order")})
			must(t, err)
			left, err := sqldb.Column[int64](c, "SELECT key FROM ("+keys.SQL+") kept ORDER BY key", keys.Args...)
			must(t, err)
			if got, want := fmt.Sprint(first, second, counts[0], variables, left), "true false {charge 0 0 1 0} 12 [2000 3000]"; got != want {
				t.Errorf("%s: got %s, want %s", name, got, want)
			}
		})
	})
}

// BenchmarkScale reports how many times longer a first page takes with 1,000,000
// finished instances than with 100,000, and how long that is. -short divides both by ten.
func BenchmarkScale(b *testing.B) {
	size := 100_000
	if testing.Short() {
		size /= 10
	}
	newest, process := []api.Order{{Field: "startDate", Descending: true}}, api.Equal("processDefinitionId", "order")
	reads := map[string]func(Tables) error{
		"counts":     func(t Tables) error { _, err := t.InstanceCounts(""); return err },
		"statistics": func(t Tables) error { _, err := t.DefinitionElementCounts(1); return err },
		"elements": func(t Tables) error {
			_, err := ElementInstances.Search(t, api.Query{}.With(api.Equal("processInstanceKey", 5000)))
			return err
		},
	}
	for name, q := range map[string]api.Query{
		"key": {Filter: api.Filter{api.Equal("processInstanceKey", 5000)}}, "incident": {Filter: api.Filter{api.Equal("hasIncident", true), process}},
		"active": {Filter: api.Filter{api.Equal("state", "ACTIVE")}, Sort: newest}, "completed": {Filter: api.Filter{api.Equal("state", "COMPLETED")}},
		"variable": {Filter: api.Filter{hasOrder(orderID(5000))}}, "process-variable-newest": {Filter: api.Filter{process, hasOrder(orderID(5000))}, Sort: newest},
		"process": {Filter: api.Filter{process}}, "newest": {Sort: newest}, "process-newest": {Filter: api.Filter{process}, Sort: newest},
	} {
		reads[name] = func(t Tables) error { _, err := ProcessInstances.Search(t, q); return err }
	}
	for name, q := range map[string]api.Query{
		"first": {}, "last": {Sort: []api.Order{{Field: "elementInstanceKey", Descending: true}}}, "key": {Filter: api.Filter{api.Equal("elementInstanceKey", 5008)}},
		"active": {Filter: api.Filter{api.Equal("state", "ACTIVE")}},
	} {
		reads["elements-"+name] = func(t Tables) error { _, err := ElementInstances.Search(t, q); return err }
	}
	for name, filter := range map[string]api.Filter{"first": {}, "root": {api.Equal("rootProcessInstanceKey", 5000)}, "failed": {api.Equal("state", "FAILED")}} {
		reads["jobs-"+name] = func(t Tables) error { _, err := Jobs.Search(t, api.Query{Filter: filter}); return err }
	}
	reads["passed"] = func(t Tables) error {
		_, err := ProcessInstances.Search(t, api.Query{Filter: api.Filter{api.Equal("elementId", "ship")}, Sort: newest})
		return err
	}
	onEachDatabase(b, func(database string, db *sqldb.DB) {
		addFinished(b, db, 1, size)
		indexVariable(b, db, "orderId", func(Tables) {})
		small := fastest(b, db, reads)
		addFinished(b, db, size+1, 10*size)
		for name, large := range fastest(b, db, reads) {
			b.ReportMetric(float64(large)/float64(small[name]), database+"-"+name+"-ratio")
			b.ReportMetric(large.Seconds()*1000, database+"-"+name+"-ms")
		}
	})
}

func fastest(b *testing.B, db *sqldb.DB, reads map[string]func(Tables) error) map[string]time.Duration {
	if db.Postgres {
		_, err := db.SQL.Exec("ANALYZE") // as autovacuum would have
		must(b, err)
	}
	times := map[string]time.Duration{}
	for name, read := range reads {
		times[name] = time.Hour
		for range 10 {
			start := time.Now()
			must(b, db.Read(b.Context(), func(c *sqldb.Conn) error { return read(On(c)) }))
			times[name] = min(times[name], time.Since(start))
		}
	}
	return times
}
