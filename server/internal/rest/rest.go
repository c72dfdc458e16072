// Package rest serves Camunda 8's REST API under /v2 and Belay's own under
// /belay/v1. It only translates between HTTP and package engine.
package rest

import (
	"log/slog"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/room"
)

type service struct {
	engine  *engine.Engine
	answers *room.Room
	logger  *slog.Logger
}

// Mount adds the routes to e, and has e answer every error as problem+json.
// The logger gets those that are not the caller's fault.
func Mount(e *echo.Echo, eng *engine.Engine, answers *room.Room, logger *slog.Logger) {
	a := &service{engine: eng, answers: answers, logger: logger}
	e.HTTPErrorHandler = a.answerError
	for _, r := range allRoutes() {
		r.need.Guards(e.Add(r.method, r.path, func(c echo.Context) error {
			if err := r.checkURL(c); err != nil {
				return err
			}
			if err := a.keepToOwnTasks(c, r.need); err != nil {
				return err
			}
			if r.effect == reads {
				c.Set(answersKey, answers)
			}
			return r.handle(a, c)
		}))
	}
}

func allRoutes() []route {
	return slices.Concat(camundaRoutes, belayRoutes, lackingRoutes())
}
