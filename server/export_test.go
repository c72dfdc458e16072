package server

import "github.com/labstack/echo/v4"

// Routes lists all that the HTTP listener answers.
func (s *Server) Routes() []*echo.Route { return s.httpHandler().Routes() }
