package rest

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/text/excerpt"
)

// orders holds a comparison for each field that a list can be sorted by.
type orders[T any] map[string]func(a, b T) int

func by[T any, V cmp.Ordered](value func(T) V) func(a, b T) int {
	return func(a, b T) int { return cmp.Compare(value(a), value(b)) }
}

// counts is the handler for a list that the engine gives whole, so it is sorted and cut here. F is its filter.
func counts[F, T any](list func(*engine.Engine, context.Context, F) ([]T, error), fields orders[T]) handler {
	return func(a *service, c echo.Context) error {
		var request struct {
			Filter F           `json:"filter"`
			Sort   []api.Order `json:"sort"`
			Page   struct {
				From  int `json:"from"`
				Limit int `json:"limit"`
			} `json:"page"`
		}
		if err := a.read(c, &request); err != nil {
			return err
		}
		from, limit := request.Page.From, cmp.Or(request.Page.Limit, api.DefaultLimit)
		if from < 0 || limit < 0 || limit > api.MaxLimit {
			return refuse.Invalid("from must not be negative, and limit must be between 1 and %d", api.MaxLimit)
		}
		items, err := list(a.engine, c.Request().Context(), request.Filter)
		if err == nil {
			err = fields.sort(items, request.Sort)
		}
		if err != nil {
			return err
		}
		rest := items[min(from, len(items)):]
		return replyPage(c, api.Page[T]{Items: rest[:min(limit, len(rest))], Total: len(items)}, func(item T) T { return item })
	}
}

func (o orders[T]) sort(items []T, wanted []api.Order) error {
	for _, order := range wanted {
		if o[order.Field] == nil {
			return refuse.Invalid("these statistics cannot be sorted by %.60q; supported are %s", order.Field, excerpt.List(slices.Sorted(maps.Keys(o))))
		}
	}
	// A field that is named again decides nothing, so the work is bounded by the number of fields.
	seen := map[string]bool{}
	wanted = slices.DeleteFunc(wanted, func(order api.Order) (isRepeated bool) {
		isRepeated, seen[order.Field] = seen[order.Field], true
		return isRepeated
	})
	for _, order := range slices.Backward(wanted) {
		slices.SortStableFunc(items, func(a, b T) int {
			if order.Descending {
				a, b = b, a
			}
			return o[order.Field](a, b)
		})
	}
	return nil
}
