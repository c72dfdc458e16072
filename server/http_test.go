package server

import (
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/labstack/echo/v4"
)

// This test is inside the package so that it can add a route that panics.
func TestAPanicNeverPassesForAnAnswer(t *testing.T) {
	s := &Server{log: slog.New(slog.DiscardHandler), metrics: newMetrics(t.Context(), nil, nil)}
	e := s.newEcho(&listener{isLoopback: true})
	e.GET("/:when", func(c echo.Context) error {
		if c.Param("when") == "late" {
			_ = c.String(http.StatusOK, "the first half")
		}
		panic("a fault")
	})
	site := httptest.NewServer(e)
	defer site.Close()
	get := func(path string) (status int, err error) {
		response, err := site.Client().Get(site.URL + path)
		if err != nil {
			return 0, err
		}
		defer response.Body.Close()
		_, err = io.ReadAll(response.Body)
		return response.StatusCode, err
	}
	if status, err := get("/early"); status != http.StatusInternalServerError || err != nil {
		t.Errorf("before any answer: the status %d, and the error %v", status, err)
	}
	if status, err := get("/late"); err == nil {
		t.Errorf("half an answer came as a whole one, with the status %d", status)
	}
}
