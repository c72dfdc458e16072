package rest

import (
	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/wire"
)

var reportParameters = []string{"processDefinitionId", "processDefinitionVersion", "from", "to"}

func (a *service) report(c echo.Context) (err error) {
	q := api.ReportQuery{ProcessID: c.QueryParam("processDefinitionId")}
	if q.ProcessID == "" {
		return refuse.Invalid(`the query parameter "processDefinitionId" is required`)
	}
	if q.Version, err = count("processDefinitionVersion", c.QueryParam("processDefinitionVersion")); err != nil {
		return err
	}
	if q.From, q.To, err = parsePeriod(c.QueryParam("from"), c.QueryParam("to")); err != nil {
		return err
	}
	report, err := a.engine.Report(c.Request().Context(), q)
	if err != nil {
		return err
	}
	return reply(c, wire.ReportOf(report))
}
