package search

import (
	"slices"
	"strconv"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/state"
)

// SubscriptionCounts has an entry for each definition with open subscriptions that pass a filter, by key.
func (t Tables) SubscriptionCounts(q api.Query) (page api.Page[api.SubscriptionCount], err error) {
	if len(q.Sort) > 0 || q.Page.From != 0 || q.Page.Before != "" {
		return page, refuse.Invalid("these statistics come in the order of the definitions' keys, and their page takes only limit and after")
	}
	s, err := t.selection(MessageSubscriptions.describe(new(api.MessageSubscription)), q.With(api.Equal("messageSubscriptionState", "CREATED")).Filter)
	if err != nil {
		return page, err
	}
	w, err := newWindow(s.shape, q)
	if err != nil {
		return page, err
	}
	all, err := collect(t, compose(`SELECT definition, id, count(*), count(DISTINCT instance)
		FROM (%s) members GROUP BY definition, id ORDER BY definition`, s.all("n.definition, d.id, t.instance")),
		func(c *api.SubscriptionCount) []any {
			return []any{&c.DefinitionKey, &c.ProcessID, &c.Subscriptions, &c.Instances}
		})
	page.Total = len(all)
	if q.Page.After != "" {
		after, _ := strconv.ParseInt(readCursor(q.Page.After)[0], 10, 64) // newWindow has checked it
		all = slices.DeleteFunc(all, func(c api.SubscriptionCount) bool { return c.DefinitionKey <= state.Key(after) })
	}
	if page.Items = all[:min(len(all), w.limit)]; len(page.Items) > 0 {
		cursorAt := func(i int) string { return cursor([]any{int64(page.Items[i].DefinitionKey)}) }
		page.StartCursor, page.EndCursor = cursorAt(0), cursorAt(len(page.Items)-1)
	}
	return page, err
}
