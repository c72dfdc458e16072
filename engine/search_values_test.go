package engine_test

import (
	"bytes"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/engine"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
	"github.com/belay-bpmn/belay/internal/testkit/pgtest"
)

// spelled holds values as Python, Go and Java write them.
var spelled = [][2]string{
	{"python", `"M\u00fcller"`}, {"go", `"R\u0026D"`}, {"java", `100.0`}, {"object", `{"to":"Zo\u00eb","amount":1.50}`}, {"other", `"100"`},
}

func wantFoundByValue(t *testing.T, r *et.Rig) {
	t.Helper()
	for test, want := range map[string]string{
		`"\"Müller\""`: `"Müller"`, `"\"M\\u00fcller\""`: `"Müller"`, `{"$like":"*ül*"}`: `"Müller"`, `{"$like":"*\\u00fcl*"}`: `"Müller"`,
		`"100"`: `100.0`, `{"$in":["1e2","\"R&D\""]}`: `"R&D" 100.0`, `"100.01"`: ``,
		`"{\"amount\": 1.5, \"to\": \"Zoë\"}"`:       `{"to":"Zoë","amount":1.50}`,
		`{"$neq":"100","$notIn":["\"Müller\"","1"]}`: `"R&D" {"to":"Zoë","amount":1.50} "100"`,
	} {
		var got []string
		for _, v := range searched(t, r.SearchVariables, `{"filter":{"name":{"$like":"from-*"},"value":%s}}`, test).Items {
			got = append(got, v.Value)
		}
		et.Equal(t, test, strings.Join(got, " "), want)
	}
}

func TestSearchFindsVariablesByValue(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		r.MustDeploy(et.Process("p", et.Task("work")))
		var members []string
		for _, v := range spelled {
			members = append(members, `"from-`+v[0]+`":`+v[1])
		}
		r.MustStart("p", r.Variables("{%s}", strings.Join(members, ",")))
		wantFoundByValue(t, r)

		const filter = `{"filter":{"variables":[{"name":"from-java","value":"100"},{"name":"from-go","value":"\"R&D\""}]}}`
		et.Equal(t, "instances", searched(t, r.SearchProcessInstances, filter).Total, 1)
		r.Check(r.Do(t.Context(), engine.CompleteJob{Job: r.Take("work").Key, Variables: r.Variables(`{"from-java":7}`)}))
		et.Equal(t, "instances with the former value", searched(t, r.SearchProcessInstances, filter).Total, 0)
	})
}

func TestSearchRefusesAValueThatIsTooLongToCompare(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		r.MustDeploy(et.Process("p", et.Task("work")))
		longest, tooLong := `"`+strings.Repeat("a", 8189)+`"`, `"`+strings.Repeat("a", 8190)+`"`
		r.MustStart("p", r.Variables(`{"v":%s}`, longest))
		r.MustStart("p", r.Variables(`{"v":%s}`, tooLong))
		const filter = `{"filter":{"variables":[{"name":"v","value":{%q:%q}}]}}`
		for _, operator := range []string{"$eq", "$neq"} {
			et.Equal(t, operator, searched(t, r.SearchProcessInstances, filter, operator, longest).Total, 1)
			var q engine.Query
			r.Check(q.UnmarshalJSON(fmt.Appendf(nil, filter, operator, tooLong)))
			_, err := r.SearchProcessInstances(t.Context(), q)
			et.Equal(t, operator+" with a longer value", engine.CodeOf(err), engine.InvalidArgument)
		}
	})
}

func TestSearchFindsTheVariablesOfFormat1ByValue(t *testing.T) {
	upgrade := func(t *testing.T, config engine.Config) {
		tables := openTables(t, config)
		for i, v := range spelled {
			const insert = `INSERT INTO variable (key, instance, scope, name, value) SELECT key + 900 + $1, key, key, $2, $3 FROM instance ORDER BY key LIMIT 1`
			et.Must(tables.Exec(insert, i, "from-"+v[0], v[1]))(t)
		}
		long := storeEscapedVariable(t, tables)
		r := et.Open(t, config)
		wantFoundByValue(t, r)
		et.Equal(t, "long variables", searched(t, r.SearchVariables, `{"filter":{"value":%q}}`, long).Total, 1)
	}
	t.Run("SQLite", func(t *testing.T) {
		config := engine.Config{Folder: t.TempDir()}
		et.Must(0, os.WriteFile(filepath.Join(config.Folder, "belay.db"), readKept(t, 1, keptSQLite), 0o600))(t)
		upgrade(t, config)
	})
	t.Run("PostgreSQL", func(t *testing.T) {
		config := engine.Config{Database: pgtest.Database(t)}
		et.Must(openTables(t, config).Exec(string(readKept(t, 1, keptPostgreSQL))))(t)
		upgrade(t, config)
	})
}

// storeEscapedVariable gives an ended instance of format 1 a variable that only its escapes make too long for its row.
// It returns the value without them.
func storeEscapedVariable(t *testing.T, tables *sql.DB) string {
	escaped, standIn := `"`+strings.Repeat(`\u00fc`, 2000)+`"`, `"`+strings.Repeat("x", 12000)+`"`
	// Records hold their keys as distances from the root's, and so fit any instance.
	source := et.Open(t, engine.Config{Folder: t.TempDir()})
	source.MustDeploy(et.Process("p"))
	from := source.MustStart("p", source.Variables(`{"long":%s}`, standIn))
	distance := searched(t, source.SearchVariables, `{}`).Items[0].Key - from
	source.Check(source.Close())
	var records []byte
	var root engine.Key
	source.Check(openTables(t, source.Config).QueryRow(`SELECT records FROM belay_history`).Scan(&records))
	source.Check(tables.QueryRow(`SELECT min(key) FROM instance WHERE ended IS NOT NULL AND root IS NULL`).Scan(&root))
	et.Must(tables.Exec(`INSERT INTO history (root, version, records) VALUES ($1, 1000, $2)`, root, bytes.ReplaceAll(records, []byte(standIn), []byte(escaped))))(t)
	et.Must(tables.Exec(`DELETE FROM variable WHERE key = $1`, root+distance))(t)
	const insert = `INSERT INTO variable (key, instance, scope, name, value, size) VALUES ($1, $2, $2, 'long', $3, $4)`
	et.Must(tables.Exec(insert, root+distance, root, escaped[:8191], len(escaped)))(t)
	return `"` + strings.Repeat("ü", 2000) + `"`
}

func TestSubscriptionCounts(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		r.MustDeploy(et.Process("a", et.Message("wait", "letter")), et.Process("b", et.Message("wait", "letter")))
		for _, process := range []string{"a", "a", "a", "b"} {
			r.MustStart(process, r.Variables(`{"key":"k"}`))
		}
		r.Check(r.Do(t.Context(), engine.Cancel{Instance: searched(t, r.SearchProcessInstances, `{}`).Items[0].Key}))
		var got []any
		for after := ""; ; {
			page := searched(t, r.SubscriptionCounts, `{"page":{"limit":1,"after":%q}}`, after)
			et.Equal(t, "total", page.Total, 2)
			if after = page.EndCursor; after == "" {
				break
			}
			got = append(got, page.Items[0].ProcessID, page.Items[0].Subscriptions, page.Items[0].Instances)
		}
		printed[[]any](t, "counts", "[a 2 2 b 1 1]")(got, nil)
		et.Equal(t, "filtered", searched(t, r.SubscriptionCounts, `{"filter":{"processDefinitionId":"b"}}`).Total, 1)
	})
}
