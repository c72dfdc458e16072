package server

import (
	"cmp"
	"log/slog"
	"net/http"
	"net/http/pprof"
	"runtime/debug"
	"strconv"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/server/internal/access"
	"github.com/belay-bpmn/belay/server/internal/console"
	"github.com/belay-bpmn/belay/server/internal/rest"
)

func (s *Server) httpHandler() *echo.Echo {
	e := s.newEcho(s.http)
	access.Public.Guards(e.GET(healthPath, func(c echo.Context) error { return c.String(http.StatusOK, "ok\n") }))
	access.Public.Guards(e.GET(readyPath, s.readiness))
	access.Reading.Guards(e.GET("/metrics", echo.WrapHandler(s.metrics.handler())))
	if s.desk != nil {
		s.desk.Mount(e)
	}
	if s.gate != nil && s.gate.HasSecrets() {
		access.Public.Guards(e.POST(tokenPath, s.issueToken))
	}
	e.Use(s.countBody, joinTrace)
	s.mountWebhooks(e)
	rest.Mount(e, s.engine, s.answers, s.log)
	console.Mount(e, s.engine, s.log, s.config.FormSites)
	return e
}

func (s *Server) pprofHandler() http.Handler {
	e := s.newEcho(s.pprof)
	for path, handler := range map[string]http.HandlerFunc{"*": pprof.Index, "profile": pprof.Profile, "trace": pprof.Trace} {
		access.Reading.Guards(e.GET("/debug/pprof/"+path, echo.WrapHandler(handler)))
	}
	return e
}

// newEcho returns a router whose routes are all guarded and counted.
func (s *Server) newEcho(l *listener) *echo.Echo {
	e, guard := echo.New(), s.newGuard(l)
	e.Logger.SetOutput(slog.NewLogLogger(s.log.Handler(), slog.LevelDebug).Writer())
	e.Use(func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			defer s.finishRequest(c, time.Now())
			if err := guard.admit(c, next); err != nil {
				c.Error(err)
			}
			return nil
		}
	})
	return e
}

// finishRequest, deferred, counts a request and answers one that panicked.
func (s *Server) finishRequest(c echo.Context, began time.Time) {
	if fault := recover(); fault == http.ErrAbortHandler { //nolint:errorlint // a panic's value, which net/http compares likewise
		panic(fault)
	} else if fault != nil {
		s.log.Error("an HTTP request panicked", "route", c.Path(), "fault", fault, "stack", string(debug.Stack()))
		if c.Response().Committed {
			panic(http.ErrAbortHandler) // so that the client does not take a part of the answer for the whole
		}
		_ = rest.Problem(c, http.StatusInternalServerError, "INTERNAL", "the server failed; its log says why")
	}
	// The route, unlike the path, is one of a fixed set.
	s.observe("http", cmp.Or(c.Path(), "unknown"), strconv.Itoa(c.Response().Status), time.Since(began))
}

func (s *Server) readiness(c echo.Context) error {
	if !s.isReady() {
		return c.String(http.StatusServiceUnavailable, "not ready\n")
	}
	return c.String(http.StatusOK, "ready\n")
}
