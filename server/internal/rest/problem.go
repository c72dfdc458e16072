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
	"github.com/belay-bpmn/belay/internal/wire"
	"github.com/belay-bpmn/belay/server/internal/access"
)

// Problem answers with an error in the form that Camunda's clients expect.
func Problem(c echo.Context, status int, title, detail string) error {
	return sendProblem(c, wire.Problem{Status: status, Title: title, Detail: detail})
}

var problemType = []string{"application/problem+json"}

func sendProblem(c echo.Context, p wire.Problem) error {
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

var refusals = map[access.RefusalKind]wire.Problem{
	access.Unknown:   {Status: http.StatusUnauthorized, Title: "UNAUTHORIZED"},
	access.Forbidden: {Status: http.StatusForbidden, Title: "FORBIDDEN"},
	access.Undecided: {Status: http.StatusServiceUnavailable, Title: string(engine.Unavailable)},
}

// Refuse answers a request that is not let through.
func Refuse(c echo.Context, why error) error {
	p := refusals[access.KindOf(why)]
	return Problem(c, p.Status, p.Title, why.Error())
}

func (a *service) answerError(err error, c echo.Context) {
	if !c.Response().Committed {
		_ = sendProblem(c, a.problemOf(err, c)) // fails only if the caller has gone
	}
}

func (a *service) problemOf(err error, c echo.Context) wire.Problem {
	request := c.Request()
	if routing, ok := errors.AsType[*echo.HTTPError](err); ok {
		title := strings.ToUpper(strings.ReplaceAll(http.StatusText(routing.Code), " ", "_"))
		p := wire.Problem{Status: routing.Code, Title: title, Detail: fmt.Sprint(routing.Message)}
		if errors.Is(err, echo.ErrNotFound) || errors.Is(err, echo.ErrMethodNotAllowed) {
			p.Detail = fmt.Sprintf("there is no operation %s %s", request.Method, request.URL.EscapedPath())
		}
		return p
	}
	if refusal, ok := errors.AsType[*access.Refusal](err); ok {
		p := refusals[refusal.Kind]
		p.Detail = refusal.Message
		return p
	}
	code := engine.CodeOf(err)
	p := wire.Problem{Status: cmp.Or(statuses[code], http.StatusInternalServerError), Title: string(code), Detail: err.Error()}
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
