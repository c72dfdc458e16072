package rest

import (
	"time"

	"github.com/labstack/echo/v4"
)

func (a *service) pinClock(c echo.Context) error {
	var request struct {
		Timestamp *int64 `json:"timestamp"`
	}
	if err := a.read(c, &request); err != nil {
		return err
	}
	if request.Timestamp == nil {
		return missing("timestamp")
	}
	return replyNothing(c, a.engine.PinClock(c.Request().Context(), time.UnixMilli(*request.Timestamp)))
}

func (a *service) resetClock(c echo.Context) error {
	if err := a.read(c, &struct{}{}); err != nil {
		return err
	}
	return replyNothing(c, a.engine.ResetClock(c.Request().Context()))
}
