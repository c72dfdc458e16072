package search

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// varied is finished with other times, workers, retries and values for each n, some of which cannot be packed.
func varied(n int) []state.Change {
	changes := finished(state.Key(n)*state.BlockSize, state.Key(1+n%2))
	for i, change := range changes[1:] {
		switch e := change.Entity.(type) {
		case *state.Element:
			e.EndedAt += int64(i * n * n * n % 1013)
			if n%7 == 0 && e.ID == "ship" {
				e.Phase = state.Terminated
			}
		case *state.Job:
			e.Worker, e.Retries = []string{"worker", "work", "", "wörker", "other"}[(i+n)%5], n%3
			e.UpdatedAt += int64(n%11-1) * 40
		case *state.Variable:
			values := []string{`true`, `1.50`, `{"b":1,"a":[2]}`, `"grün"`, `"a\u0041"`, `"` + strings.Repeat("x", 900) + `"`, `"` + strings.Repeat("y", 9000) + `"`}
			if e.Name != "orderId" {
				e.Set([]byte(values[(i+n+i*(n/7))%len(values)]))
			}
		}
	}
	// The first task has a variable that hides one of the instance, and a user task.
	root, scope := changes[0].Entity.(*state.Element), changes[8].Entity.(*state.Element)
	local, task := &state.Variable{Key: root.Key + 100, Name: "note"}, &state.UserTask{Key: root.Key + 101, State: api.TaskIsCompleted}
	local.Own(scope)
	local.Set([]byte(fmt.Sprint(n % 2)))
	task.Own(scope)
	return append(changes, state.Change{Entity: local, New: true}, state.Change{Entity: task, New: true})
}

// pages reads all results a few at a time, and then back again.
func pages[T any](t *testing.T, tables Tables, kind Kind[T], q api.Query) (all []api.Page[T]) {
	q.Page.Limit = 17
	for isBackward := false; ; {
		page, err := kind.Search(tables, q)
		must(t, err)
		switch all = append(all, page); {
		case len(all[0].Items) == 0:
			t.Fatalf("%v finds nothing to compare", q)
		case len(page.Items) < q.Page.Limit && (isBackward || len(page.Items) == 0):
			return all
		case len(page.Items) < q.Page.Limit || isBackward:
			isBackward, q.Page.After, q.Page.Before = true, "", page.StartCursor
		default:
			q.Page.After = page.EndCursor
		}
	}
}

func shown[T any](items []T, err error) func(*testing.T) string {
	return func(t *testing.T) string {
		if must(t, err); len(items) == 0 {
			t.Errorf("there is no %T to compare", items)
		}
		return fmt.Sprint(items)
	}
}

// answers asks all that can involve a packed row.
func answers(t *testing.T, tables Tables) map[string]string {
	all := map[string]string{}
	by := func(field string, descending bool) api.Query {
		return api.Query{Sort: []api.Order{{Field: field, Descending: descending}}}
	}
	where := func(conditions ...api.Condition) api.Query { return api.Query{Filter: conditions} }
	both := []api.Query{
		{}, by("elementId", true), by("processInstanceKey", false), where(api.Equal("state", "COMPLETED"), api.Equal("elementId", "ship")),
		where(api.Equal("processInstanceKey", 7000)), where(api.Equal("rootProcessInstanceKey", 4000)), where(api.Equal("elementInstanceKey", 4010)),
		where(api.Where("processInstanceKey", api.OneOf, 2000, 14000, 99000)), where(api.Where("elementInstanceKey", api.Gt, 18010)),
		where(api.Where("elementInstanceKey", api.Lte, 3010)), where(api.Where("processInstanceKey", api.Neq, 3000), api.Equal("processDefinitionKey", 2)),
		where(api.Or(api.Filter{api.Equal("processInstanceKey", 5000)}, api.Filter{api.Equal("elementId", "charge")})),
	}
	for i, q := range append(both, by("elementInstanceKey", true), by("endDate", true), where(api.Equal("elementInstanceScopeKey", 6000)), where(api.Equal("state", "TERMINATED"))) {
		all[fmt.Sprint("elements ", i)] = fmt.Sprint(pages(t, tables, ElementInstances, q))
	}
	for i, q := range append(both, by("jobKey", true), by("worker", false), by("endTime", true), where(api.Equal("worker", "work"), api.Equal("retries", 1))) {
		all[fmt.Sprint("jobs ", i)] = fmt.Sprint(pages(t, tables, Jobs, q))
	}
	for i, q := range []api.Query{
		{}, by("name", true), by("value", false), by("variableKey", true), where(api.Equal("processInstanceKey", 7000)), where(api.Equal("rootProcessInstanceKey", 4000)),
		where(api.Where("scopeKey", api.OneOf, 2000, 14008)), where(api.Equal("variableKey", 4003)), where(api.Equal("isTruncated", true)), where(api.Equal("isTruncated", false)),
		where(api.Equal("name", "note"), api.Equal("value", "1.5")), where(api.Equal("value", `{"a":[2.0],"b":1}`)), where(api.Where("value", api.Like, `"aA*`)),
	} {
		all[fmt.Sprint("variables ", i)] = fmt.Sprint(pages(t, tables, Variables, q))
	}
	for _, visible := range []bool{false, true} {
		around, err := tables.VariablesAround(4008, visible)
		must(t, err)
		all[fmt.Sprint("variables around ", visible)] = fmt.Sprint(pages(t, tables, around, api.Query{}))
	}
	all["instances by value"] = fmt.Sprint(pages(t, tables, ProcessInstances, where(api.HasVariable("variables", "note", api.OneOf, "1", `"grün"`))))
	all["tasks by local value"] = fmt.Sprint(pages(t, tables, UserTasks, where(api.HasVariable("localVariables", "note", api.Eq, "1"))))
	all["tasks by value"] = fmt.Sprint(pages(t, tables, UserTasks, where(api.HasVariable("processInstanceVariables", "note", api.OneOf, "1", "1.5"))))
	passed := api.Filter{api.Equal("elementId", "ship"), api.Equal("elementInstanceState", "COMPLETED")}
	all["instances"] = fmt.Sprint(pages(t, tables, ProcessInstances, where(passed...)))
	all["filtered counts"] = shown(tables.FilteredElementCounts(2, passed))(t)
	all["instance's counts"] = shown(tables.InstanceElementCounts(4000))(t)
	all["definition's counts"] = shown(tables.DefinitionElementCounts(1))(t)
	all["flows"] = shown(tables.TakenFlows(4000))(t)
	all["scopes"] = shown(tables.scopes(4008))(t)
	must(t, tables.Outlines(func(o Outline) { all[fmt.Sprint(o)] += "once" }))
	return all
}

func TestPackedRowsGiveTheSameAnswers(t *testing.T) {
	const instances = 20
	found := map[string]map[string]string{}
	for _, packs := range []bool{false, true} {
		onEachDatabase(t, func(name string, db *sqldb.DB) {
			write(t, db, func(c *sqldb.Conn) {
				w := NewWriter()
				for n := 1; n <= instances; n++ {
					changes := varied(n)
					if !packs { // as if it had been indexed while it ran
						must(t, w.Add(c, 1, changes[:1]))
						changes = changes[1:]
					}
					must(t, w.Add(c, 1, changes))
				}
				must(t, w.Flush(c))
				_, err := On(c).DeleteSome(8000, false)
				must(t, err)
				// The clock went back for 11, and 8 is deleted.
				packed, err := sqldb.Column[int](c, `SELECT key FROM belay_packed`)
				if must(t, err); packs && len(packed) != instances-2 || !packs && len(packed) > 0 {
					t.Errorf("%s: these are packed: %v", name, packed)
				}
				if got := answers(t, On(c)); !packs {
					found[name] = got
				} else if diff := cmp.Diff(found[name], got); diff != "" {
					t.Errorf("%s: packed rows differ:\n%s", name, diff)
				}
				must(t, On(c).Choose("note", true))
				for done := false; packs && !done; {
					done, err = On(c).IndexSome("note", 30)
					if must(t, err); !cmp.Equal(found[name], answers(t, On(c))) {
						t.Errorf("%s: the answers differ while a variable gets an index", name)
					}
				}
			})
		})
	}
}

func TestADefinitionKeepsOnlySoManyPaths(t *testing.T) {
	onEachDatabase(t, func(name string, db *sqldb.DB) {
		write(t, db, func(c *sqldb.Conn) {
			for n := 1; n <= 2*maxPaths; n++ {
				w, changes := NewWriter(), finished(state.Key(n)*state.BlockSize, 1)
				changes[len(changes)-2].Entity.(*state.Job).Type = fmt.Sprint("computed-", n)
				must(t, w.Add(c, 1, changes))
				must(t, w.Flush(c))
			}
			paths, err := sqldb.Column[int64](c, `SELECT path FROM belay_path`)
			must(t, err)
			jobs, err := Jobs.Count(On(c), api.Filter{api.Where("type", api.Like, "computed-*")})
			if must(t, err); len(paths) != maxPaths || jobs != 2*maxPaths {
				t.Errorf("%s: there are %d paths and %d jobs", name, len(paths), jobs)
			}
		})
	})
}
