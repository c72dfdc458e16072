package rest

import (
	"context"

	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/wire"
)

func replyPage[T, View any](c echo.Context, found api.Page[T], view func(T) View) error {
	bounds := wire.PageBounds{Total: found.Total, HasMoreTotal: found.HasMoreTotal, StartCursor: optional(found.StartCursor), EndCursor: optional(found.EndCursor)}
	return reply(c, wire.Page[View]{Items: convert(found.Items, view), Page: bounds})
}

type searcher[T any] = func(*engine.Engine, context.Context, engine.Query) (api.Page[T], error)

// search is the handler for one of the engine's searches.
func search[T, View any](run searcher[T], view func(T) View) handler {
	return func(a *service, c echo.Context) error {
		var q engine.Query
		if err := a.read(c, &q); err != nil {
			return err
		}
		found, err := run(a.engine, c.Request().Context(), q)
		if err != nil {
			return err
		}
		return replyPage(c, found, view)
	}
}

// finder looks up what a key names.
type finder[T any] = func(*engine.Engine, context.Context, engine.Key) (T, error)

func findByPath[T any](a *service, c echo.Context, find finder[T]) (found T, err error) {
	wanted, err := pathKey(c)
	if err != nil {
		return found, err
	}
	return find(a.engine, c.Request().Context(), wanted)
}

// show is the handler that answers with what the key in the path names.
func show[T, View any](find finder[T], view func(T) View) handler {
	return func(a *service, c echo.Context) error {
		found, err := findByPath(a, c, find)
		if err != nil {
			return err
		}
		return reply(c, view(found))
	}
}
