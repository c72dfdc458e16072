package rest

import (
	_ "embed"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/server/internal/refuse"
)

type handler func(*api, echo.Context) error

// effect says whether a caller with the read-only role may use a route.
type effect bool

const reads, writes effect = true, false

type route struct {
	method, path string
	effect       effect
	handle       handler
	// parameters lists the query parameters that the route takes.
	parameters []string
}

func get(path string, handle handler, parameters ...string) route {
	return route{http.MethodGet, path, reads, handle, parameters}
}

// query is a POST that changes nothing.
func query(path string, handle handler, parameters ...string) route {
	return route{http.MethodPost, path, reads, handle, parameters}
}

func post(path string, handle handler) route {
	return change(http.MethodPost, path, handle)
}

func change(method, path string, handle handler) route {
	return route{method, path, writes, handle, nil}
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

// operation is one of Camunda's. Its path is written as in camundaRoutes.
type operation struct{ name, method, path string }

//go:embed operations.txt
var operationsText string

func camundaOperations() []operation {
	var operations []operation
	parameter := regexp.MustCompile(`\{\w+\}`)
	for line := range strings.Lines(operationsText) {
		if fields := strings.Fields(line); fields[0] != "#" {
			operations = append(operations, operation{fields[0], fields[1], "/v2" + parameter.ReplaceAllString(fields[2], ":key")})
		}
	}
	return operations
}

func (o operation) works() bool {
	return slices.ContainsFunc(camundaRoutes, func(r route) bool { return r.method == o.method && r.path == o.path })
}

// lackingRoutes has each of Camunda's operations that Belay lacks say so.
func lackingRoutes() []route {
	var routes []route
	for _, o := range slices.DeleteFunc(camundaOperations(), operation.works) {
		answer := func(_ *api, c echo.Context) error {
			return Problem(c, http.StatusNotImplemented, "UNIMPLEMENTED", fmt.Sprintf("Belay does not have Camunda's operation %s", o.name))
		}
		routes = append(routes, route{o.method, o.path, reads, answer, []string{anyParameter}})
	}
	return routes
}
