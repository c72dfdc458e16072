package simulation

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
)

// Verify compares only the keys and states of search rows with history. The
// audit compares what they say of completed elements and jobs, packed or not.

// completed describes those of one root instance, by key.
type completed map[api.Key]string

const (
	elementRow = "element %s of instance %d, from %d to %d"
	jobRow     = "job %s of element %d (%s), by %q with %d retries, from %d to %d"
)

// allPages reads in small pages, whose ends fall inside instances.
func allPages[T any](c *client, search func(*engine.Engine, context.Context, engine.Query) (api.Page[T], error)) (all []T) {
	q := engine.Query{Page: api.Paging{Limit: 200}}.With(api.Equal("state", "COMPLETED"))
	for {
		page, err := ask(c, with(search, q))
		if all = append(all, page.Items...); !c.succeeded(err) || len(page.Items) < q.Page.Limit {
			return all
		}
		q.Page.After = page.EndCursor
	}
}

// searchCompleted gives them by root instance.
func (c *client) searchCompleted() map[api.Key]completed {
	found := map[api.Key]completed{}
	add := func(root, key api.Key, text string) {
		if found[root] == nil {
			found[root] = completed{}
		}
		found[root][key] += text // so that a second row shows
	}
	for _, e := range allPages(c, (*engine.Engine).SearchElementInstances) {
		if e.ElementKey != e.InstanceKey {
			add(e.RootKey, e.ElementKey, fmt.Sprintf(elementRow, e.ElementID, e.InstanceKey, e.StartedAt.UnixMilli(), e.EndedAt.UnixMilli()))
		}
	}
	for _, j := range allPages(c, (*engine.Engine).SearchJobs) {
		add(j.RootKey, j.Key, fmt.Sprintf(jobRow, j.Type, j.ElementKey, j.ElementID, j.Worker, j.Retries, j.CreatedAt.UnixMilli(), j.EndedAt.UnixMilli()))
	}
	return found
}

// checkSearches is for a root instance that had ended before it was searched for.
func (w *world) checkSearches(root api.Key, history []api.Entry, found completed) {
	want, began := completed{}, map[api.Key]int64{}
	for _, e := range history {
		switch at := e.At.UnixMilli(); {
		case e.Type == api.ElementActivated:
			began[e.Element] = at
		case e.Type == api.JobCreated:
			began[e.Key] = at
		case e.Type == api.ElementCompleted && e.Element != e.Instance:
			want[e.Element] = fmt.Sprintf(elementRow, e.ElementID, e.Instance, began[e.Element], at)
		case e.Type == api.JobCompleted:
			want[e.Key] = fmt.Sprintf(jobRow, e.Name, e.Element, e.ElementID, e.Holder, *e.Retries, began[e.Key], at)
		}
	}
	for _, key := range slices.Concat(slices.Sorted(maps.Keys(want)), slices.Sorted(maps.Keys(found))) {
		if want[key] != found[key] {
			w.problem("search: the history of instance %d has %d as %q, but a search has %q", root, key, want[key], found[key])
			return
		}
	}
}
