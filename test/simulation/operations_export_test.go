package simulation

import (
	"context"
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
)

// warehouse is one reader of exports, for whom the clients take turns.
type warehouse struct {
	cursor   string
	isAsking bool
	// hasGap is set from a refusal until the next export that succeeds.
	hasGap bool
	keys   map[api.Key]bool
}

func exportSome(c *client) { _ = c.export(pick(c.dice, 0, 1, 3)) }

func (c *client) export(limit int) error {
	w := &c.warehouse
	if w.isAsking {
		return nil
	}
	w.isAsking = true
	var keys []api.Key
	q := api.ExportQuery{After: w.cursor, SkipExpired: w.hasGap, Limit: limit}
	cursor, err := ask(c, func(e *engine.Engine, ctx context.Context) (string, error) {
		return e.Export(ctx, q, func(line *api.ExportedInstance) error {
			keys = append(keys, line.Key)
			return nil
		})
	})
	w.isAsking = false
	if w.hasGap = api.CodeOf(err) == api.InvalidState || w.hasGap && err != nil; w.hasGap && c.config.Retain == 0 {
		c.problem("lost: an export's cursor was refused, with no retention and no restore: %v", err)
	}
	if cursor == "" {
		return err
	}
	if w.cursor = cursor; w.keys == nil {
		w.keys = map[api.Key]bool{}
	}
	for _, key := range keys {
		if w.keys[key] {
			c.problem("twice: instance %d was exported again", key)
		}
		w.keys[key] = true
	}
	return err
}

// checkExports wants each instance that had ended before a last export, and is still there after it.
func (c *client) checkExports() {
	before := c.instances(api.Where("state", api.Neq, "ACTIVE"))
	if err := c.export(0); c.warehouse.hasGap {
		c.succeeded(c.export(0))
	} else {
		c.succeeded(err)
	}
	for _, in := range c.instances() {
		hadEnded := slices.ContainsFunc(before, func(b api.ProcessInstance) bool { return b.Key == in.Key })
		// If the clock has gone back within an instance, it expires for exports by its end, and is deleted by its start.
		mayLinger := c.config.Retain > 0 && in.EndedAt.Before(in.StartedAt) && c.wall().Sub(in.EndedAt) >= c.config.Retain
		if hadEnded && !mayLinger && in.Key == in.RootKey && !c.warehouse.keys[in.Key] && !c.isOver {
			c.problem("lost: instance %d has ended, but no export has had it", in.Key)
		}
	}
}

// indexedNames has a variable that stays as it is, and some that change.
var indexedNames = []string{"tag", "again", "c"}

func chooseIndex(c *client) {
	name, choose := pick(c.dice, indexedNames...), pick(c.dice, (*engine.Engine).IndexVariable, (*engine.Engine).IndexVariable, (*engine.Engine).RemoveVariableIndex)
	_ = tell(c, func(e *engine.Engine, ctx context.Context) error { return choose(e, ctx, name) })
}

// checkIndexes wants a search by value to find each variable that is there before it and after it.
func (c *client) checkIndexes() {
	search := func(conditions ...engine.Condition) []api.Variable {
		page, err := ask(c, with((*engine.Engine).SearchVariables, everything.With(conditions...)))
		c.succeeded(err)
		return page.Items
	}
	indexes, err := ask(c, (*engine.Engine).VariableIndexes)
	c.succeeded(err)
	for _, index := range indexes {
		if index.State != "READY" {
			c.problem("stuck: the index for %s is still %s", index.Name, index.State)
		}
		named, values := api.Equal("name", index.Name), []string{"null"}
		before := search(named)
		for _, v := range before {
			values = append(values, v.Value)
		}
		slices.Sort(values)
		found := search(named, api.In("value", slices.Compact(values)...))
		for _, v := range search(named) {
			if slices.Contains(before, v) && !slices.Contains(found, v) && !c.isOver {
				c.problem("lost: the index for %s lacks variable %d", index.Name, v.Key)
			}
		}
	}
}
