package console

import (
	"context"

	"github.com/belay-bpmn/belay/api"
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

type searchFor[T any] = func(context.Context, engine.Query) (api.Page[T], error)

// newestFirst reads a listing, in descending order of a field.
func newestFirst[T any](r *request, search searchFor[T], field string, filter engine.Filter) (listing[T], error) {
	return sortedBy(r, search, api.Order{Field: field, Descending: true}, filter)
}

func sortedBy[T any](r *request, search searchFor[T], order api.Order, filter engine.Filter) (listing[T], error) {
	query := engine.Query{Filter: filter, Sort: []api.Order{order}, Page: api.Paging{Limit: pageSize, After: r.Query("after"), Uncounted: true}}
	found, err := search(r.ctx, query)
	list := listing[T]{Items: found.Items}
	if r.Query("after") != "" {
		list.First = r.Here("after", "")
	}
	if len(found.Items) < pageSize {
		return list, err
	}
	query.Page.Limit, query.Page.After = 1, found.EndCursor
	next, err := search(r.ctx, query)
	if len(next.Items) > 0 {
		list.Next = r.Here("after", found.EndCursor)
	}
	return list, err
}

// total is a count that may have stopped at the limit of searches.
type total struct {
	N       int
	HasMore bool
}

func (t total) String() string {
	if t.HasMore {
		return count(t.N) + "+"
	}
	return count(t.N)
}

func countOf[T any](r *request, search searchFor[T], filter engine.Filter) (total, error) {
	found, err := search(r.ctx, engine.Query{Filter: filter, Page: api.Paging{Limit: 1}})
	return total{found.Total, found.HasMoreTotal}, err
}

// first asks for the first few that pass some conditions.
func first(limit int, conditions ...engine.Condition) engine.Query {
	return engine.Query{Filter: conditions, Page: api.Paging{Limit: limit, Uncounted: true}}
}
