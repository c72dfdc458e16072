package console

import (
	"context"

	"github.com/belay-bpmn/belay/engine"
)

// pageSize bounds the rows of a list.
const pageSize = 25

// listing is the part of a list that the address asks for.
type listing[T any] struct {
	Items []T
	// First and Next are the addresses of other parts, if there are any.
	First, Next string
}

type searchFor[T any] = func(context.Context, engine.Query) (engine.Page[T], error)

// newestFirst reads a listing, in descending order of a field.
func newestFirst[T any](r *request, search searchFor[T], field string, filter engine.Filter) (listing[T], error) {
	found, err := search(r.ctx, engine.Query{
		Filter: filter, Sort: []engine.Order{{Field: field, Descending: true}},
		Page: engine.Paging{Limit: pageSize, After: r.Query("after"), Uncounted: true},
	})
	list := listing[T]{Items: found.Items}
	if r.Query("after") != "" {
		list.First = r.Here("after", "")
	}
	if len(found.Items) == pageSize {
		list.Next = r.Here("after", found.EndCursor)
	}
	return list, err
}

// first asks for the first few that pass some conditions.
func first(limit int, conditions ...engine.Condition) engine.Query {
	return engine.Query{Filter: conditions, Page: engine.Paging{Limit: limit, Uncounted: true}}
}
