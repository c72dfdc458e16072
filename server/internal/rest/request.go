package rest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/refuse"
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

func pathKey(c echo.Context) (engine.Key, error) {
	k, err := wire.ParseKey(c.Param("key"))
	if err != nil {
		return 0, refuse.Invalid("the key in the path: %v", err)
	}
	return engine.Key(k), nil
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
	if err := json.Unmarshal(text, request, strictly); err != nil {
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

// explainJSON words a decoding error by the caller's fields, not by Go's types.
func explainJSON(err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return refuse.Invalid("%s is not valid JSON: %v, at byte %d", place(syntax.JSONPointer), syntax.Err, syntax.ByteOffset)
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	switch {
	case !ok:
		return refuse.Invalid("the body is not valid JSON: %v", err)
	case errors.Is(err, json.ErrUnknownName):
		return refuse.Invalid("%s is unknown%s", place(semantic.JSONPointer), choices(fieldNames(semantic.GoType)))
	case errors.Is(err, strconv.ErrRange):
		return refuse.Invalid("%s is out of range", place(semantic.JSONPointer))
	case semantic.Err != nil && !errors.Is(err, strconv.ErrSyntax):
		return refuse.Invalid("%s: %v", place(semantic.JSONPointer), semantic.Err)
	}
	return refuse.Invalid("%s must be %s", place(semantic.JSONPointer), typeInWords(semantic.GoType))
}

func place(pointer jsontext.Pointer) string {
	if pointer == "" {
		return "the body"
	}
	return fmt.Sprintf("the field %.200q", strings.ReplaceAll(string(pointer[1:]), "/", "."))
}

func fieldNames(t reflect.Type) (names []string) {
	if t == nil || t.Kind() != reflect.Struct {
		return nil
	}
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			names = append(names, name)
		}
	}
	return names
}

func typeInWords(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Bool:
		return "true or false"
	case reflect.String:
		return "a string"
	case reflect.Slice:
		return "a list"
	case reflect.Struct, reflect.Map:
		return "an object"
	}
	return "a whole number"
}

// count reads a query parameter that is 0 if it is absent.
func count(name, text string) (int, error) {
	number, err := strconv.Atoi(cmp.Or(text, "0"))
	if err != nil || number < 0 {
		return 0, refuse.Invalid("%s must be a whole number from 0 up, but is %.40q", name, text)
	}
	return number, nil
}

const defaultLimit, maxLimit = 1000, 10_000

func limitParameter(c echo.Context) (int, error) {
	limit, err := count("limit", c.QueryParam("limit"))
	if limit > maxLimit {
		return 0, refuse.Invalid("limit must be at most %d, but is %d", maxLimit, limit)
	}
	return cmp.Or(limit, defaultLimit), err
}
