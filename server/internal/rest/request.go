package rest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/room"
	"github.com/belay-bpmn/belay/internal/wire"
	"github.com/belay-bpmn/belay/server/internal/access"
)

// commandRequest is a body that, with the key in its path, makes one command.
type commandRequest interface {
	command(target engine.Key, actor string) (engine.Command, error)
}

// do is the handler for a commandRequest.
func do[R commandRequest](a *service, c echo.Context) error {
	var request R
	target, err := a.readKeyed(c, &request)
	if err != nil {
		return err
	}
	ctx := c.Request().Context()
	command, err := request.command(target, access.Actor(ctx))
	if err != nil {
		return err
	}
	outcome, err := a.engine.DoIf(ctx, api.Premise{}, command)
	// Camunda's own resolution of an incident has no answer.
	if _, isRetry := command.(engine.RetryIncident); isRetry && outcome.FailedAgain != nil {
		return reply(c, wire.FailedAgain{Incident: key(outcome.FailedAgain.Key), Message: outcome.FailedAgain.Message})
	}
	return replyNothing(c, err)
}

// act is the handler for a method of the engine that takes only the key in the path.
func act(method func(*engine.Engine, context.Context, engine.Key) error) handler {
	return func(a *service, c echo.Context) error {
		target, err := a.readKeyed(c, &referenced{})
		if err != nil {
			return err
		}
		return replyNothing(c, method(a.engine, c.Request().Context(), target))
	}
}

// readKeyed reads the body, and returns the key in the path.
func (a *service) readKeyed(c echo.Context, request any) (engine.Key, error) {
	if err := a.read(c, request); err != nil {
		return 0, err
	}
	return pathKey(c)
}

// strictly lets half a surrogate pair pass, as U+FFFD: Java and JavaScript cut text in
// the middle of an emoji. The same option would pass any bytes, so read checks those.
var strictly = json.JoinOptions(json.RejectUnknownMembers(true), jsontext.AllowInvalidUTF8(true))

// read decodes the body into request. No body counts as {}.
func (a *service) read(c echo.Context, request any) error {
	body, err := a.limitedBody(c)
	if err != nil {
		return err
	}
	buffer := takeBuffer()
	defer returnBuffer(buffer)
	if _, err := buffer.ReadFrom(body); err != nil {
		return a.unreadable(err)
	}
	text := buffer.Bytes()
	if len(text) > 0 && text[0] != '{' {
		if text, err = engine.ReadText(text); err != nil {
			return a.unreadable(err)
		}
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return nil
	}
	if !utf8.Valid(text) {
		return refuse.Invalid("the body is not valid JSON: it is not in UTF-8")
	}
	if err := room.Decoding(len(text), func() error { return json.Unmarshal(text, request, strictly) }); err != nil {
		return explainJSON(err)
	}
	return nil
}

func (a *service) limitedBody(c echo.Context) (io.ReadCloser, error) {
	request, limit := c.Request(), int64(a.engine.Limits().MaxRequestBytes)
	switch {
	case request.ContentLength > limit:
		return nil, a.unreadable(&http.MaxBytesError{})
	case request.ContentLength < 0:
		return http.MaxBytesReader(c.Response().Writer, request.Body, limit), nil
	}
	return request.Body, nil
}

func (a *service) unreadable(err error) error {
	if refusal, ok := errors.AsType[*engine.Error](err); ok {
		return refusal
	}
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return refuse.Invalid("the request is larger than the limit of %d bytes (MaxRequestBytes)", a.engine.Limits().MaxRequestBytes)
	}
	return refuse.Invalid("the request's body cannot be read: %v", err)
}
