package rest

import (
	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/wire"
)

func (a *service) history(c echo.Context) error {
	instance, err := pathKey(c)
	if err != nil {
		return err
	}
	limit, err := limitParameter(c)
	if err != nil {
		return err
	}
	after, err := count("after", c.QueryParam("after"))
	if err != nil {
		return err
	}
	entries, err := a.engine.History(c.Request().Context(), instance, engine.HistoryQuery{After: after, Limit: limit + 1})
	if err != nil {
		return err
	}
	return reply(c, wire.History[engine.Entry]{Entries: entries[:min(len(entries), limit)], More: len(entries) > limit})
}
