package rest

import (
	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/api"
)

func (a *service) listVariableIndexes(c echo.Context) error {
	indexes, err := a.engine.VariableIndexes(c.Request().Context())
	if err != nil {
		return err
	}
	return reply(c, map[string][]api.VariableIndex{"items": indexes})
}

func (a *service) indexVariable(c echo.Context) error {
	return replyNothing(c, a.engine.IndexVariable(c.Request().Context(), pathText(c, "name")))
}

func (a *service) removeVariableIndex(c echo.Context) error {
	return replyNothing(c, a.engine.RemoveVariableIndex(c.Request().Context(), pathText(c, "name")))
}
