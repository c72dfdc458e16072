package rest

import (
	"cmp"
	"context"

	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/wire"
)

func variableOf(v api.Variable) wire.Variable {
	return wire.Variable{Key: key(v.Key), Scope: key(v.ScopeKey), Instance: key(v.InstanceKey), Root: key(v.RootKey), Name: v.Name, Value: v.Value}
}

type foundVariable struct {
	wire.Variable
	IsTruncated bool `json:"isTruncated"`
}

const truncateValues = "truncateValues"

func (a *service) searchVariables(c echo.Context) error {
	var q engine.Query
	if err := a.read(c, &q); err != nil {
		return err
	}
	found, err := a.engine.SearchVariables(c.Request().Context(), q)
	if err != nil {
		return err
	}
	return a.replyVariables(c, found)
}

// taskVariables is the handler for a search around the element of the user task in the path.
func taskVariables(run func(*engine.Engine, context.Context, engine.Key, engine.Query) (api.Page[api.Variable], error)) handler {
	return func(a *service, c echo.Context) error {
		var q engine.Query
		if err := a.read(c, &q); err != nil {
			return err
		}
		task, err := findByPath(a, c, (*engine.Engine).UserTask)
		if err == nil {
			err = checkVariablesAreOwn(c.Request().Context(), task)
		}
		if err != nil {
			return err
		}
		found, err := run(a.engine, c.Request().Context(), task.ElementKey, q)
		if err != nil {
			return err
		}
		return a.replyVariables(c, found)
	}
}

func (a *service) replyVariables(c echo.Context, found api.Page[api.Variable]) error {
	truncate := cmp.Or(c.QueryParam(truncateValues), "true")
	if err := checkOneOf(truncateValues, truncate, "true", "false"); err != nil {
		return err
	}
	if truncate == "false" {
		if err := a.engine.CompleteValues(c.Request().Context(), found.Items); err != nil {
			return err
		}
	}
	return replyPage(c, found, func(v api.Variable) foundVariable { return foundVariable{variableOf(v), v.IsTruncated} })
}
