package rest

import (
	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/wire"
)

var incidentGroupFilters = []string{"processDefinitionId", "elementId", "failureKind", "jobType"}

func (a *service) incidentGroups(c echo.Context) error {
	limit, err := limitParameter(c)
	if err != nil {
		return err
	}
	var filter engine.Filter
	for _, field := range incidentGroupFilters {
		if values, ok := c.QueryParams()[field]; ok {
			filter = append(filter, api.In(field, values...))
		}
	}
	groups, err := a.engine.IncidentGroups(c.Request().Context(), filter, limit)
	if err != nil {
		return err
	}
	return reply(c, wire.Items[wire.IncidentGroup]{Items: convert(groups, func(g api.IncidentGroup) wire.IncidentGroup {
		return wire.IncidentGroup{
			ProcessID: g.ProcessID, ElementID: g.ElementID, ElementName: g.ElementName, Kind: g.FailureKind, Type: g.ErrorType, Message: g.Message, Cause: g.Cause,
			JobType: g.JobType, Count: g.Count, FirstKey: key(g.FirstKey), First: dateOf(g.FirstAt), Last: dateOf(g.LastAt),
		}
	})})
}

// incidentsIn is the handler for the incidents at or inside an instance or an element.
func incidentsIn[T any](find finder[T]) handler {
	return func(a *service, c echo.Context) error {
		var q engine.Query
		owner, err := a.readKeyed(c, &q)
		if err != nil {
			return err
		}
		ctx := c.Request().Context()
		if _, err := find(a.engine, ctx, owner); err != nil {
			return err
		}
		found, err := a.engine.SearchIncidents(ctx, q.With(api.Equal("enclosingKey", owner)))
		if err != nil {
			return err
		}
		return replyPage(c, found, incidentOf)
	}
}

type resolution struct{ referenced }

func (resolution) command(incident engine.Key, actor string) (engine.Command, error) {
	return engine.ResolveIncident{Incident: incident, Actor: actor}, nil
}
