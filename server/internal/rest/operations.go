package rest

import (
	_ "embed"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/server/internal/access"
)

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
		answer := func(_ *service, c echo.Context) error {
			return Problem(c, http.StatusNotImplemented, "UNIMPLEMENTED", fmt.Sprintf("Belay does not have Camunda's operation %s", o.name))
		}
		routes = append(routes, route{o.method, o.path, reads, access.Connecting, answer, []string{anyParameter}})
	}
	return routes
}
