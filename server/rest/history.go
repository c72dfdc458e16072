package rest

import (
	"context"

	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/server/internal/camunda"
)

type history struct {
	Entries []engine.Entry `json:"entries"`
	More    bool           `json:"more"`
}

func (a *api) history(c echo.Context) error {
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
	return reply(c, history{entries[:min(len(entries), limit)], len(entries) > limit})
}

func (a *api) result(c echo.Context) error {
	instance, err := pathKey(c)
	if err != nil {
		return err
	}
	timeout, err := count("requestTimeout", c.QueryParam("requestTimeout"))
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(c.Request().Context(), camunda.RequestTimeout(int64(timeout)))
	defer cancel()
	result, err := a.engine.Await(ctx, instance)
	if err != nil {
		return err
	}
	return reply(c, instanceResultOf(result))
}

type incidentGroup struct {
	ProcessID   string `json:"processDefinitionId"`
	ElementID   string `json:"elementId"`
	ElementName string `json:"elementName,omitzero"`
	Kind        string `json:"failureKind"`
	Type        string `json:"errorType"`
	Message     string `json:"errorMessage"`
	JobType     string `json:"jobType,omitzero"`
	Count       int    `json:"count"`
	FirstKey    key    `json:"firstIncidentKey"`
	First       date   `json:"firstTime"`
	Last        date   `json:"lastTime"`
}

var incidentGroupFilters = []string{"processDefinitionId", "elementId", "failureKind", "jobType"}

func (a *api) incidentGroups(c echo.Context) error {
	limit, err := limitParameter(c)
	if err != nil {
		return err
	}
	var filter engine.Filter
	for _, field := range incidentGroupFilters {
		if values, ok := c.QueryParams()[field]; ok {
			filter = append(filter, engine.In(field, values...))
		}
	}
	groups, err := a.engine.IncidentGroups(c.Request().Context(), filter, limit)
	if err != nil {
		return err
	}
	return reply(c, items[incidentGroup]{convert(groups, func(g engine.IncidentGroup) incidentGroup {
		return incidentGroup{
			ProcessID: g.ProcessID, ElementID: g.ElementID, ElementName: g.ElementName, Kind: g.FailureKind, Type: g.ErrorType, Message: g.Message,
			JobType: g.JobType, Count: g.Count, FirstKey: key(g.FirstKey), First: dateOf(g.FirstAt), Last: dateOf(g.LastAt),
		}
	})})
}
