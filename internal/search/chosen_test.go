package search

import (
	"fmt"
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/sqldb"
)

// indexVariable builds an index, and shows between what searches find after each step.
func indexVariable(tb testing.TB, db *sqldb.DB, name string, between func(Tables)) {
	write(tb, db, func(c *sqldb.Conn) { must(tb, On(c).Choose(name, true)) })
	for done := false; !done; {
		write(tb, db, func(c *sqldb.Conn) {
			var err error
			done, err = On(c).IndexSome(name, 5000)
			must(tb, err)
			between(On(c))
		})
	}
}

func hasOrder(value string) api.Condition {
	return api.HasVariable("variables", "orderId", api.Eq, value)
}

func TestASearchByAnIndexedValueReadsFewRows(t *testing.T) {
	const instances = 3000
	process, common := api.Equal("processDefinitionId", "order"), api.HasVariable("variables", "note", api.Eq, `"a value of about thirty bytes"`)
	q := api.Query{Filter: api.Filter{process, common, hasOrder(orderID(2500_000))}, Sort: []api.Order{{Field: "startDate"}}}
	onEachDatabase(t, func(name string, db *sqldb.DB) {
		addFinished(t, db, 1, instances)
		steps := 0
		for _, variable := range []string{"note", "orderId"} {
			indexVariable(t, db, variable, func(tables Tables) {
				page, err := ProcessInstances.Search(tables, q)
				must(t, err)
				all, err := ProcessInstances.Count(tables, api.Filter{common})
				must(t, err)
				if steps++; page.Total != 1 || page.Items[0].Key != 2500_000 || all != instances {
					t.Fatalf("%s, step %d: found %v, and %d with the common value", name, steps, page.Items, all)
				}
			})
		}
		write(t, db, func(c *sqldb.Conn) {
			must(t, c.Exec("ANALYZE"))
			if plan := planOf(t, c, q); steps != 6 || !strings.Contains(plan, "SEARCH t USING INTEGER PRIMARY KEY (rowid=?)") && !strings.Contains(plan, "(key = 2500000)") ||
				strings.Contains(plan, "SCAN t") || strings.Contains(plan, "instance_by") {
				t.Errorf("%s: after %d steps, the plan is\n%s", name, steps, plan)
			}
		})
	})
}

func planOf(t *testing.T, c *sqldb.Conn, q api.Query) (plan string) {
	s, err := On(c).selection(ProcessInstances.describe(new(api.ProcessInstance)), q.Filter)
	must(t, err)
	w, err := newWindow(s.shape, q)
	must(t, err)
	statement, _ := s.page(w, new(int))
	var line string
	explain, into := "EXPLAIN QUERY PLAN ", []any{new(int), new(int), new(int), &line}
	if c.DB().Postgres {
		explain, into = "EXPLAIN ", []any{&line}
	}
	must(t, c.Query(explain+statement.SQL, statement.Args, func(scan sqldb.Scan) error {
		err := scan(into...)
		plan += fmt.Sprintln(line)
		return err
	}))
	return plan
}
