package rest

import (
	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/engine"
)

type evaluatedConditionals struct {
	Key       key                 `json:"conditionalEvaluationKey"`
	Tenant    tenant              `json:"tenantId"`
	Instances []instanceReference `json:"processInstances"`
}

func (a *service) evaluateConditionals(c echo.Context) error {
	var r struct {
		Definition key              `json:"processDefinitionKey"`
		Variables  engine.Variables `json:"variables"`
		Tenant     tenant           `json:"tenantId"`
	}
	if err := a.read(c, &r); err != nil {
		return err
	}
	evaluation, started, err := a.engine.EvaluateConditions(c.Request().Context(), r.Definition.Given(), r.Variables)
	if err != nil {
		return err
	}
	return reply(c, evaluatedConditionals{Key: key(evaluation), Instances: convert(started, func(i engine.Instance) instanceReference {
		return instanceReference{key(i.Key), key(i.Definition)}
	})})
}
