package rest

import (
	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/wire"
)

func (a *service) recordings(c echo.Context) error {
	var q api.RecordingQuery
	if err := a.read(c, &q); err != nil {
		return err
	}
	page, err := a.engine.Recordings(c.Request().Context(), q)
	if err != nil {
		return err
	}
	return reply(c, page)
}

func (a *service) recordedFile(c echo.Context) error {
	key, err := pathKey(c)
	if err != nil {
		return err
	}
	content, err := a.engine.RecordedFile(c.Request().Context(), key)
	if err != nil {
		return err
	}
	return reply(c, wire.RecordedFile{Content: content})
}
