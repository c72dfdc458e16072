package rest

import (
	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/wire"
)

func (a *service) publishMessage(c echo.Context) error {
	var r wire.Publication
	if err := a.read(c, &r); err != nil {
		return err
	}
	sent, err := a.engine.Publish(c.Request().Context(), engine.Message{
		Name: r.Name, CorrelationKey: r.CorrelationKey, Variables: r.Variables, TimeToLive: r.TimeToLive.Duration(), ID: r.ID,
	})
	if err != nil {
		return err
	}
	return reply(c, wire.SentMessage{Key: key(sent.Message)})
}

func (a *service) correlateMessage(c echo.Context) error {
	var r wire.Message
	if err := a.read(c, &r); err != nil {
		return err
	}
	sent, err := a.engine.Correlate(c.Request().Context(), engine.Message{Name: r.Name, CorrelationKey: r.CorrelationKey, Variables: r.Variables})
	if err != nil {
		return err
	}
	return reply(c, wire.SentMessage{Key: key(sent.Message), Instance: key(sent.Instance)})
}
