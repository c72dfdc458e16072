package rest

import (
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/server/internal/access"
)

type handler func(*service, echo.Context) error

// effect says whether a route changes anything.
type effect bool

const reads, writes effect = true, false

type route struct {
	method, path string
	effect       effect
	need         access.Need
	handle       handler
	// parameters lists the query parameters that the route takes.
	parameters []string
}

func get(path string, handle handler, parameters ...string) route {
	return route{http.MethodGet, path, reads, access.Reading, handle, parameters}
}

// query is a POST that changes nothing.
func query(path string, handle handler, parameters ...string) route {
	return route{http.MethodPost, path, reads, access.Reading, handle, parameters}
}

func post(path string, handle handler) route {
	return change(http.MethodPost, path, handle)
}

func change(method, path string, handle handler, parameters ...string) route {
	return route{method, path, writes, access.Operating, handle, parameters}
}

// needs is for a route whose need is not Reading, or Operating if it changes anything.
func (r route) needs(need access.Need) route {
	r.need = need
	return r
}

func (r *route) checkURL(c echo.Context) error {
	// Echo lets a parameter at the end of a route take the rest of the path.
	if values := c.ParamValues(); len(values) > 0 && strings.Contains(values[len(values)-1], "/") {
		return echo.ErrNotFound
	}
	if c.Request().URL.RawQuery == "" {
		return nil
	}
	for name := range c.QueryParams() {
		if !slices.Contains(r.parameters, name) && !slices.Contains(r.parameters, anyParameter) {
			return refuse.Invalid("unknown query parameter %q%s", name, choices(r.parameters))
		}
	}
	return nil
}

const anyParameter = "*"
