package server

import (
	"net/http"
	"net/url"

	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/server/internal/access"
)

const maxTokenRequestBytes = 8 << 10

// issueToken answers OAuth's client credentials grant (RFC 6749, section 4.4),
// which is the only way in which some of Camunda's clients present credentials.
func (s *Server) issueToken(c echo.Context) error {
	request := c.Request()
	request.Body = http.MaxBytesReader(c.Response(), request.Body, maxTokenRequestBytes)
	c.Response().Header().Set(echo.HeaderCacheControl, "no-store")
	if request.ParseForm() != nil {
		return c.JSON(http.StatusBadRequest, tokenRefusal{"invalid_request"})
	}
	if request.PostForm.Get("grant_type") != "client_credentials" {
		return c.JSON(http.StatusBadRequest, tokenRefusal{"unsupported_grant_type"})
	}
	id, secret := oauthClient(request)
	token, err := s.gate.Exchange(request.Context(), request.RemoteAddr, id, secret)
	if err != nil {
		return c.JSON(http.StatusUnauthorized, tokenRefusal{"invalid_client"})
	}
	return c.JSON(http.StatusOK, tokenGrant{token, "Bearer", int(access.TokenLife.Seconds())})
}

// oauthClient reads a client's id and secret from the form or, where they are form-encoded too, from Basic credentials.
func oauthClient(request *http.Request) (id, secret string) {
	id, secret, ok := request.BasicAuth()
	if !ok {
		return request.PostForm.Get("client_id"), request.PostForm.Get("client_secret")
	}
	// What cannot be decoded comes out empty, and matches nobody.
	id, _ = url.QueryUnescape(id)
	secret, _ = url.QueryUnescape(secret)
	return id, secret
}

type tokenGrant struct {
	Token   string `json:"access_token"`
	Type    string `json:"token_type"`
	Seconds int    `json:"expires_in"`
}

type tokenRefusal struct {
	Error string `json:"error"`
}
