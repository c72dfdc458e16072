package rest

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/refuse"
)

// problem is an error as RFC 9457 describes it.
type problem struct {
	Type     string `json:"type"`
	Title    string `json:"title"`
	Status   int    `json:"status"`
	Detail   string `json:"detail"`
	Instance string `json:"instance"`
	// Problems lists what is wrong with the files of a deployment.
	Problems engine.Problems `json:"problems,omitempty"`
	// Started is the instance that was created, although waiting for it failed.
	Started key `json:"processInstanceKey,omitzero"`
}

// Problem answers with an error in the form that Camunda's clients expect.
func Problem(c echo.Context, status int, title, detail string) error {
	return problem{Status: status, Title: title, Detail: detail}.send(c)
}

var problemType = []string{"application/problem+json"}

func (p problem) send(c echo.Context) error {
	p.Type, p.Instance = "about:blank", c.Request().URL.EscapedPath()
	return sendJSON(c, p.Status, problemType, &p)
}

// Clients repeat a request that got 503, so only the codes which promise that nothing was applied have it.
var statuses = map[engine.Code]int{
	engine.InvalidArgument:   http.StatusBadRequest,
	engine.NotFound:          http.StatusNotFound,
	engine.InvalidState:      http.StatusConflict,
	engine.AlreadyExists:     http.StatusConflict,
	engine.ResourceExhausted: http.StatusServiceUnavailable,
	engine.Unavailable:       http.StatusServiceUnavailable,
	engine.DeadlineExceeded:  http.StatusGatewayTimeout,
}

func (a *service) answerError(err error, c echo.Context) {
	if !c.Response().Committed {
		_ = a.problemOf(err, c).send(c) // fails only if the caller has gone
	}
}

func (a *service) problemOf(err error, c echo.Context) problem {
	request := c.Request()
	if routing, ok := errors.AsType[*echo.HTTPError](err); ok {
		title := strings.ToUpper(strings.ReplaceAll(http.StatusText(routing.Code), " ", "_"))
		p := problem{Status: routing.Code, Title: title, Detail: fmt.Sprint(routing.Message)}
		if errors.Is(err, echo.ErrNotFound) || errors.Is(err, echo.ErrMethodNotAllowed) {
			p.Detail = fmt.Sprintf("there is no operation %s %s", request.Method, request.URL.EscapedPath())
		}
		return p
	}
	code := engine.CodeOf(err)
	p := problem{Status: cmp.Or(statuses[code], http.StatusInternalServerError), Title: string(code), Detail: err.Error()}
	if refused, ok := errors.AsType[*engine.DeployError](err); ok {
		p.Problems = refused.Problems
	}
	if p.Status == http.StatusInternalServerError && request.Context().Err() == nil {
		a.logger.Error("request failed", "method", request.Method, "route", c.Path(), "error", err)
	}
	return p
}

func missing(field string) error { return refuse.Invalid("the field %q is required", field) }

// choices ends a refusal with what would have been accepted.
func choices(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return "; expected one of " + strings.Join(names, ", ")
}

func checkOneOf(field, value string, allowed ...string) error {
	if !slices.Contains(allowed, value) {
		return refuse.Invalid("the field %q is %.100q%s", field, value, choices(allowed))
	}
	return nil
}
