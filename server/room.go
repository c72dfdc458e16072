package server

import (
	"io"
	"sync"

	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/internal/room"
	"github.com/belay-bpmn/belay/server/internal/console"
)

// countBody has a large body wait for room before it is read, whichever handler reads it.
func (s *Server) countBody(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		request := c.Request()
		if 0 <= request.ContentLength && request.ContentLength <= room.FreeBytes {
			return next(c)
		}
		place := s.requests.Place()
		defer place.Leave()
		counted := request.WithContext(room.WithPlace(request.Context(), place))
		counted.Body = struct {
			io.Reader
			io.Closer
		}{place.Reader(request.Context(), request.Body, int(request.ContentLength), s.engine.Limits().MaxRequestBytes), request.Body}
		c.SetRequest(counted)
		return next(c)
	}
}

// pagesInTurn has few of the console's pages made at once, since one that shows a
// large form or diagram takes a core and much memory. A turn ends when its page is ready to send.
func pagesInTurn() echo.MiddlewareFunc {
	turns := make(chan struct{}, min(max(room.Cores()/2, 2), 4))
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			if !isSafe(c.Request().Method) || !console.IsPage(c.Path()) {
				return next(c)
			}
			select {
			case turns <- struct{}{}:
			case <-c.Request().Context().Done():
				return nil // the browser has gone
			}
			leave := sync.OnceFunc(func() { <-turns })
			defer leave()
			c.Response().Before(leave)
			return next(c)
		}
	}
}
