package rest

import (
	"bytes"
	_ "embed"
	"net/http"

	"github.com/labstack/echo/v4"
)

//go:embed openapi.yaml
var description []byte

func (*service) description(c echo.Context) error {
	return send(c, http.StatusOK, []string{"application/yaml"}, bytes.NewReader(description))
}
