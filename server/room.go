package server

import (
	"io"

	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/internal/room"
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
