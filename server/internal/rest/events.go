package rest

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/engine"
)

// heartbeat is the time between comments, which keep proxies from closing a quiet stream.
const heartbeat = 15 * time.Second

// events streams server-sent events. However the stream ends, its reader resumes with Last-Event-ID.
func (a *service) events(c echo.Context) error {
	after, err := a.lastEventSeen(c)
	if err != nil {
		return err
	}
	header := c.Response().Header()
	header.Set(echo.HeaderContentType, "text/event-stream")
	header.Set(echo.HeaderCacheControl, "no-store")
	header.Set("X-Accel-Buffering", "no")
	// An id by itself is no event, but lets a reader who has had none resume without a gap.
	err = push(c, fmt.Sprintf("id: %d\n\n", after))
	for err == nil && c.Request().Context().Err() == nil {
		if after, err = a.followUntilHeartbeat(c, after); err == nil {
			err = push(c, ":\n\n")
		}
	}
	return err
}

func (a *service) lastEventSeen(c echo.Context) (int, error) {
	// A browser repeats its URL when it reconnects, so the header comes first.
	if given := cmp.Or(c.Request().Header.Get("Last-Event-ID"), c.QueryParam("after")); given != "" {
		return count("Last-Event-ID or after", given)
	}
	return a.engine.LastEvent(c.Request().Context())
}

func (a *service) followUntilHeartbeat(c echo.Context, after int) (int, error) {
	ctx, cancel := context.WithTimeout(c.Request().Context(), heartbeat)
	defer cancel()
	err := a.engine.FollowEvents(ctx, after, func(event engine.Entry) error {
		text, err := json.Marshal(&event, leniently)
		if err != nil {
			return err
		}
		after = event.Number
		return push(c, fmt.Sprintf("id: %d\ndata: %s\n\n", event.Number, text))
	})
	return after, err
}

func push(c echo.Context, text string) error {
	if _, err := c.Response().Write([]byte(text)); err != nil {
		return err
	}
	return flush(c)
}
