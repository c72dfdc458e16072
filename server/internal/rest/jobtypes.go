package rest

import (
	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/api"
)

func (a *service) listJobTypes(c echo.Context) error {
	types, err := a.engine.JobTypes(c.Request().Context())
	if err != nil {
		return err
	}
	return reply(c, map[string][]api.JobType{"items": types})
}

func (a *service) showJobType(c echo.Context) error {
	jobType, err := a.engine.JobType(c.Request().Context(), pathText(c, "type"), c.QueryParam("host"))
	if err != nil {
		return err
	}
	return reply(c, jobType)
}

func (a *service) setJobType(c echo.Context) error {
	var settings api.JobSettings
	if err := a.read(c, &settings); err != nil {
		return err
	}
	return replyNothing(c, a.engine.SetJobSettings(c.Request().Context(), pathText(c, "type"), c.QueryParam("host"), settings))
}
