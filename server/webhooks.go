package server

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/server/internal/access"
	"github.com/belay-bpmn/belay/server/internal/rest"
)

// SetWebhooks has a handler, that of package connectors, answer /inbound/. It comes before Serve.
// The server's credentials do not apply there: a webhook has its own.
func (s *Server) SetWebhooks(handler http.Handler) { s.webhooks = handler }

// RequiresCredentials reports whether callers of the APIs must say who they are.
func (s *Server) RequiresCredentials() bool { return s.gate != nil }

func (s *Server) mountWebhooks(e *echo.Echo) {
	answer := func(c echo.Context) error {
		return rest.Problem(c, http.StatusNotFound, "NOT_FOUND", "this server has no webhooks, since it was started without --connectors")
	}
	if s.webhooks != nil {
		answer = echo.WrapHandler(s.webhooks)
	}
	for _, route := range e.Match([]string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}, "/inbound/*", answer) {
		access.Public.Guards(route)
	}
}
