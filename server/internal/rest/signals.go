package rest

import (
	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/engine"
)

type sentSignal struct {
	Key    key    `json:"signalKey"`
	Tenant tenant `json:"tenantId"`
}

func (a *service) broadcastSignal(c echo.Context) error {
	var r struct {
		Name      string           `json:"signalName"`
		Variables engine.Variables `json:"variables"`
		Tenant    tenant           `json:"tenantId"`
	}
	if err := a.read(c, &r); err != nil {
		return err
	}
	signal, err := a.engine.Broadcast(c.Request().Context(), r.Name, r.Variables)
	if err != nil {
		return err
	}
	return reply(c, sentSignal{Key: key(signal)})
}
