package rest

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/belay-bpmn/belay/connectors/internal/feel"
	"github.com/belay-bpmn/belay/connectors/internal/outcome"
)

func (c *Call) auth(name string) string { return c.text("authentication", name) }

// needs names the first of some inputs of the authentication that is missing.
func (c *Call) needs(names ...string) error {
	for _, name := range names {
		if c.auth(name) == "" {
			return fmt.Errorf("the input authentication.%s is missing", name)
		}
	}
	return nil
}

// authenticate adds fixed credentials to a request. For OAuth it gives the grant that tokens come from.
func (c *Client) authenticate(call *Call, request *http.Request) (*grant, error) {
	switch kind := call.auth("type"); strings.ToLower(kind) {
	case "", "noauth":
		return nil, nil
	case "basic":
		request.SetBasicAuth(call.auth("username"), call.auth("password"))
		call.Secrets.HideBasic(call.auth("username"), call.auth("password"))
		return nil, call.needs("username")
	case "bearer":
		request.Header.Del("Authorization")
		return nil, cmp.Or(call.needs("token"), addHeader(request.Header, "Authorization", "Bearer "+call.auth("token")))
	case "apikey":
		if err := call.needs("name", "value"); err != nil || !strings.EqualFold(call.auth("apiKeyLocation"), "query") {
			return nil, cmp.Or(err, addHeader(request.Header, call.auth("name"), call.auth("value")))
		}
		addQuery(request.URL, feel.Object(feel.Is(call.auth("name"), call.auth("value"))))
		return nil, nil
	case "oauth-client-credentials-flow":
		return c.grantFor(call), call.needs("oauthTokenEndpoint", "clientId", "clientSecret")
	case "oauth-refresh-token":
		return c.grantFor(call), call.needs("oauthTokenEndpoint", "clientId", "refreshToken")
	default:
		return nil, fmt.Errorf("the input authentication.type is %q, which Belay does not have", kind)
	}
}

// grant holds the token of one set of OAuth settings.
type grant struct {
	// turn is held while the token is read or fetched, so that calls share one fetch.
	turn  chan struct{}
	token *oauth2.Token
}

func (c *Client) grantFor(call *Call) *grant {
	g, _ := c.grants.get(sha256.Sum256([]byte(call.text("authentication")+call.text("clientTls"))), func() (*grant, error) {
		return &grant{turn: make(chan struct{}, 1)}, nil
	})
	return g
}

// accessToken gives a token other than the one that was rejected, and reports whether that is new.
func (g *grant) accessToken(ctx context.Context, call *Call, transport http.RoundTripper, rejected string) (token string, isNew bool, _ error) {
	select {
	case g.turn <- struct{}{}:
		defer func() { <-g.turn }()
	case <-ctx.Done():
		return "", false, context.Cause(ctx)
	}
	if isNew = !g.token.Valid() || g.token.AccessToken == rejected; isNew {
		fetched, err := g.fetch(ctx, call, transport)
		if err != nil {
			return "", false, err
		}
		g.token = fetched
	}
	call.Secrets.Hide(g.token.AccessToken, "***")
	return g.token.AccessToken, isNew, nil
}

func (g *grant) fetch(ctx context.Context, call *Call, transport http.RoundTripper) (*oauth2.Token, error) {
	endpoint, err := call.parseURL(call.auth("oauthTokenEndpoint"), "authentication.oauthTokenEndpoint", false)
	if err != nil {
		return nil, inputError{err}
	}
	config := clientcredentials.Config{TokenURL: endpoint.String(), Scopes: strings.Fields(call.auth("scopes")), AuthStyle: oauth2.AuthStyleInParams, EndpointParams: url.Values{}}
	if audience := call.auth("audience"); audience != "" {
		config.EndpointParams.Set("audience", audience)
	}
	if refresh := call.auth("refreshToken"); strings.EqualFold(call.auth("type"), "oauth-refresh-token") {
		if g.token != nil {
			refresh = cmp.Or(g.token.RefreshToken, refresh) // the server may have replaced it
		}
		call.Secrets.Hide(refresh, "***")
		config.EndpointParams["grant_type"], config.EndpointParams["refresh_token"] = []string{"refresh_token"}, []string{refresh}
	}
	id, secret := call.auth("clientId"), call.auth("clientSecret")
	if strings.EqualFold(call.auth("clientAuthentication"), "basicAuthHeader") {
		call.Secrets.HideBasic(id, secret)
		transport = withBasic{transport, id, secret}
	} else {
		config.ClientID, config.ClientSecret = id, secret
	}
	token, err := config.Token(context.WithValue(ctx, oauth2.HTTPClient, &http.Client{Transport: transport, CheckRedirect: stay}))
	if refusal, isRefusal := errors.AsType[*oauth2.RetrieveError](err); isRefusal {
		status := refusal.Response
		return nil, &outcome.Failure{
			Code: strconv.Itoa(status.StatusCode), Message: fmt.Sprintf("the token endpoint answered %s: %s", status.Status, feel.Text(feel.ParseBody(refusal.Body))),
			Response: describe(call, status, feel.ParseBody(refusal.Body)), RetryAfter: retryAfter(status.Header, call.Env.Now),
		}
	}
	return token, err
}

// withBasic sends a client's credentials as they are, as Camunda does. Package oauth2 would escape them first.
type withBasic struct {
	next       http.RoundTripper
	id, secret string
}

func (t withBasic) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.SetBasicAuth(t.id, t.secret)
	return t.next.RoundTrip(request)
}
