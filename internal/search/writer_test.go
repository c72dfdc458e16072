package search

import (
	"context"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// finished is the changes of one run through start, three service tasks and end.
func finished(root, definition state.Key) []state.Change {
	now := 1_800_000_000_000 + int64(root/state.BlockSize)
	process := &state.Element{Key: root, Definition: definition, ID: "order", Process: &state.Process{}, Entered: true, Phase: state.Completed, StartedAt: now, EndedAt: now + 9}
	process.Instance = process
	changes := []state.Change{{Entity: process, New: true}}
	add := func(entity state.Entity) { changes = append(changes, state.Change{Entity: entity, New: true}) }
	next := func() state.Key { return root + state.Key(len(changes)) }
	for _, name := range []string{"orderId", "customer", "note", "reserved", "charged", "shipped"} {
		v := &state.Variable{Key: next(), Name: name}
		v.Own(process)
		if v.Set([]byte(`"a value of about thirty bytes"`)); name == "orderId" {
			v.Set([]byte(orderID(root)))
		}
		add(v)
	}
	for i, id := range []string{"start", "reserve", "charge", "ship", "end"} {
		e := &state.Element{Key: next(), ScopeKey: root, Definition: definition, ID: id, Via: "flow", Entered: true, Phase: state.Completed, StartedAt: now, EndedAt: now + 3}
		e.Scope, e.Instance = process, process
		add(e)
		if i%4 != 0 {
			job := &state.Job{Key: next(), Type: id, Worker: "worker", Retries: 3, State: api.JobEnded, Last: state.JobCompleted, CreatedAt: now, UpdatedAt: now + 3}
			job.Own(e)
			add(job)
		}
	}
	return changes
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func createTables(tb testing.TB, db *sqldb.DB) {
	tb.Cleanup(func() { must(tb, db.Close()) })
	_, err := Migrate(tb.Context(), db)
	must(tb, err)
}

// Migrate is persistence.Migrate, which only the external tests of this package can import.
var Migrate func(context.Context, *sqldb.DB) (bool, error)

// BenchmarkWriter gives the cost of one instance's rows on SQLite, commits included.
func BenchmarkWriter(b *testing.B) {
	db, err := sqldb.OpenSQLite(filepath.Join(b.TempDir(), "belay.db"))
	must(b, err)
	createTables(b, db)
	w := NewWriter()
	b.ResetTimer()
	for n := 1; n <= b.N; {
		c, err := db.Write()
		must(b, err)
		for end := n + 128; n < end; n++ {
			must(b, w.Add(c, 1, finished(state.Key(n)*state.BlockSize, 1)))
		}
		must(b, w.Flush(c))
		must(b, c.Commit())
	}
}

// orderID is the JSON of a variable that no two instances share.
func orderID(root state.Key) string { return fmt.Sprintf(`"order %023d"`, root) }
