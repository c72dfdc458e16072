package rest

import (
	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/engine"
)

type message struct {
	Name           string           `json:"name"`
	CorrelationKey string           `json:"correlationKey"`
	Variables      engine.Variables `json:"variables"`
	Tenant         tenant           `json:"tenantId"`
}

type sentMessage struct {
	Key      key    `json:"messageKey"`
	Tenant   tenant `json:"tenantId"`
	Instance key    `json:"processInstanceKey,omitzero"`
}

func (a *service) publishMessage(c echo.Context) error {
	var r struct {
		message
		TimeToLive millis `json:"timeToLive"`
		ID         string `json:"messageId"`
	}
	if err := a.read(c, &r); err != nil {
		return err
	}
	sent, err := a.engine.Publish(c.Request().Context(), engine.Message{
		Name: r.Name, CorrelationKey: r.CorrelationKey, Variables: r.Variables, TimeToLive: r.TimeToLive.duration(), ID: r.ID,
	})
	if err != nil {
		return err
	}
	return reply(c, sentMessage{Key: key(sent.Message)})
}

func (a *service) correlateMessage(c echo.Context) error {
	var r message
	if err := a.read(c, &r); err != nil {
		return err
	}
	sent, err := a.engine.Correlate(c.Request().Context(), engine.Message{Name: r.Name, CorrelationKey: r.CorrelationKey, Variables: r.Variables})
	if err != nil {
		return err
	}
	return reply(c, sentMessage{Key: key(sent.Message), Instance: key(sent.Instance)})
}
