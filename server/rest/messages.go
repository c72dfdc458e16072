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

func (a *api) publishMessage(c echo.Context) error {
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

func (a *api) correlateMessage(c echo.Context) error {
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

type sentSignal struct {
	Key    key    `json:"signalKey"`
	Tenant tenant `json:"tenantId"`
}

func (a *api) broadcastSignal(c echo.Context) error {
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

type evaluatedConditionals struct {
	Key       key                 `json:"conditionalEvaluationKey"`
	Tenant    tenant              `json:"tenantId"`
	Instances []instanceReference `json:"processInstances"`
}

type instanceReference struct {
	Key        key `json:"processInstanceKey"`
	Definition key `json:"processDefinitionKey"`
}

func (a *api) evaluateConditionals(c echo.Context) error {
	var r struct {
		Definition key              `json:"processDefinitionKey"`
		Variables  engine.Variables `json:"variables"`
		Tenant     tenant           `json:"tenantId"`
	}
	if err := a.read(c, &r); err != nil {
		return err
	}
	evaluation, started, err := a.engine.EvaluateConditions(c.Request().Context(), r.Definition.given(), r.Variables)
	if err != nil {
		return err
	}
	return reply(c, evaluatedConditionals{Key: key(evaluation), Instances: convert(started, func(i engine.Instance) instanceReference {
		return instanceReference{key(i.Key), key(i.Definition)}
	})})
}
