// Package rest serves Camunda 8's REST API under /v2 and Belay's own under
// /belay/v1. It only translates between HTTP and package engine.
package rest

import (
	"log/slog"
	"slices"
	"sync"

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
		e.Add(r.method, r.path, func(c echo.Context) error {
			if err := r.checkURL(c); err != nil {
				return err
			}
			if r.effect == reads {
				c.Set(answersKey, answers)
			}
			return r.handle(a, c)
		})
	}
}

// Reads reports whether a route, named by echo's c.Path(), changes nothing.
func Reads(method, path string) bool {
	return readingRoutes()[[2]string{method, path}]
}

var readingRoutes = sync.OnceValue(func() map[[2]string]bool {
	reading := map[[2]string]bool{}
	for _, r := range allRoutes() {
		reading[[2]string{r.method, r.path}] = r.effect == reads
	}
	return reading
})

func allRoutes() []route {
	return slices.Concat(camundaRoutes, belayRoutes, lackingRoutes())
}
