package rest

import (
	"github.com/go-json-experiment/json/jsontext"
	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/wire"
)

type expressionResult struct {
	Expression string              `json:"expression"`
	Result     jsontext.Value      `json:"result"`
	Warnings   []expressionWarning `json:"warnings"`
	// Secrets is empty, since Belay resolves none while it evaluates.
	Secrets []struct{} `json:"referencedSecrets"`
}

type expressionWarning struct {
	Message string `json:"message"`
}

func (a *service) evaluateExpression(c echo.Context) error {
	var r struct {
		Expression string           `json:"expression"`
		Variables  engine.Variables `json:"variables"`
		Tenant     tenant           `json:"tenantId"`
		Scope      wire.Unused      `json:"scopeKey"`
	}
	if err := a.read(c, &r); err != nil {
		return err
	}
	result, err := a.engine.EvaluateExpression(c.Request().Context(), r.Expression, r.Variables)
	if err != nil {
		return err
	}
	warnings := convert(result.Warnings, func(message string) expressionWarning { return expressionWarning{message} })
	return reply(c, expressionResult{Expression: r.Expression, Result: result.Value, Warnings: warnings})
}
