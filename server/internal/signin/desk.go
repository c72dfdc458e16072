package signin

import (
	"cmp"
	"crypto/rand"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/labstack/echo/v4"
	"golang.org/x/oauth2"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/server/internal/access"
	"github.com/belay-bpmn/belay/server/internal/console"
)

const (
	signInPath    = "/signin"
	callbackPath  = "/signin/callback"
	signOutPath   = "/signout"
	signedOutPath = "/signedout"

	// noncePrefix marks the console's ID tokens. Signing out puts one in an address, so no API may accept it.
	noncePrefix = "belay-console-"

	// visitTime is how long a person may stay at the provider's pages.
	visitTime = 15 * time.Minute
	// maxNextBytes keeps the cookie of a visit within what browsers store.
	maxNextBytes = 1000
)

// Desk signs people in to the console and out again, by the authorization code flow with PKCE.
type Desk struct {
	*Provider
	sessions engine.Sessions
}

// NewDesk keeps its sessions in the engine's store, so that a sign-out holds on every node.
func NewDesk(p *Provider, e *engine.Engine) *Desk { return &Desk{p, e.Sessions()} }

// Mount adds the routes. Signing out is public, since it must work without a role.
func (d *Desk) Mount(router *echo.Echo) {
	access.Public.Guards(router.GET(signInPath, asPage(d.signIn)))
	access.Public.Guards(router.GET(callbackPath, asPage(d.callback)))
	access.Public.Guards(router.POST(signOutPath, asPage(d.signOut)))
	access.Public.Guards(router.GET(signedOutPath, func(c echo.Context) error { return signedOut(c, "") }))
}

// Address is where a person signs in, to go on to next.
func Address(next string) string { return signInPath + "?next=" + url.QueryEscape(next) }

func asPage(handle echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		c.Response().Header().Set(echo.HeaderCacheControl, "no-store")
		err := handle(c)
		if err == nil || c.Response().Committed {
			return err
		}
		notice := console.Notice{Status: http.StatusServiceUnavailable, Title: "That did not work", Text: err.Error(), Link: signInPath, LinkText: "Sign in again"}
		if access.KindOf(err) == access.Unknown {
			notice.Status, notice.Title = http.StatusUnauthorized, "You are not signed in"
		}
		return notice.Send(c)
	}
}

// origin may come from the request, since the provider sends people only to addresses that are registered with it.
func (d *Desk) origin(request *http.Request) string {
	if request.TLS != nil {
		return cmp.Or(d.config.PublicURL, "https://"+request.Host)
	}
	return cmp.Or(d.config.PublicURL, "http://"+request.Host)
}

func (d *Desk) oauth(known *discovery, redirect string) *oauth2.Config {
	return &oauth2.Config{
		ClientID: d.config.ClientID, ClientSecret: d.config.ClientSecret, Endpoint: known.endpoint,
		RedirectURL: redirect, Scopes: append([]string{oidc.ScopeOpenID}, d.config.Scopes...),
	}
}

// newCookie has the prefix, where it can, by which browsers keep neighbouring sites from setting it.
// It is lax, not strict, so that it comes along when the provider sends the person back.
func (d *Desk) newCookie(request *http.Request, name string) *http.Cookie {
	c := &http.Cookie{Name: "belay-" + name, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode}
	if c.Secure = strings.HasPrefix(d.origin(request), "https:"); c.Secure {
		c.Name = "__Host-" + c.Name
	}
	return c
}

// setCookie takes the lifetime as http.Cookie does: 0 lasts until the browser closes, and -1 deletes.
func (d *Desk) setCookie(c echo.Context, name, value string, seconds int) {
	cookie := d.newCookie(c.Request(), name)
	cookie.Value, cookie.MaxAge = value, seconds
	c.SetCookie(cookie)
}

func (d *Desk) cookieValue(request *http.Request, name string) string {
	if found, err := request.Cookie(d.newCookie(request, name).Name); err == nil {
		return found.Value
	}
	return ""
}

func (d *Desk) sessionCookie(request *http.Request) cookie {
	return cookie(d.cookieValue(request, "session"))
}

// signIn keeps the secrets of a visit in a cookie of its own, so that any node can finish it, and in several tabs at once.
func (d *Desk) signIn(c echo.Context) error {
	known, err := d.discover()
	if err != nil {
		return err
	}
	state, nonce, verifier := rand.Text(), noncePrefix+rand.Text(), oauth2.GenerateVerifier()
	visit := url.Values{"nonce": {nonce}, "verifier": {verifier}, "next": {ownAddress(c.QueryParam("next"))}}
	d.setCookie(c, "visit-"+state, visit.Encode(), int(visitTime.Seconds()))
	oauth := d.oauth(known, d.origin(c.Request())+callbackPath)
	return c.Redirect(http.StatusSeeOther, oauth.AuthCodeURL(state, oidc.Nonce(nonce), oauth2.S256ChallengeOption(verifier)))
}

// ownAddress keeps a link from sending a person to another site after they have signed in.
func ownAddress(next string) string {
	_, err := url.Parse(next) // it refuses the control characters that browsers would drop
	if err != nil || len(next) > maxNextBytes || !strings.HasPrefix(next, "/") || strings.HasPrefix(next, "//") || strings.Contains(next, `\`) {
		return "/"
	}
	return next
}

func (d *Desk) callback(c echo.Context) error {
	request, name := c.Request(), "visit-"+c.QueryParam("state")
	visit, _ := url.ParseQuery(d.cookieValue(request, name))
	if visit.Get("nonce") == "" {
		return unknown("this sign-in has expired, or was begun in another browser or under another address than %s", d.origin(request))
	}
	d.setCookie(c, name, "", -1)
	if code := c.QueryParam("error"); code != "" {
		return unknown("the identity provider has refused: %.100s %.300s", code, c.QueryParam("error_description"))
	}
	known, err := d.discover()
	if err != nil {
		return err
	}
	ctx := oidc.ClientContext(request.Context(), d.client)
	granted, err := d.oauth(known, d.origin(request)+callbackPath).Exchange(ctx, c.QueryParam("code"), oauth2.VerifierOption(visit.Get("verifier")))
	if err != nil {
		return d.notGranted(err)
	}
	s, nonce, err := d.sessionOf(ctx, known, granted)
	if err != nil {
		return err
	} else if nonce != visit.Get("nonce") {
		return unknown("the provider's ID token belongs to another sign-in")
	}
	secret, now := cookie(rand.Text()), time.Now()
	if err := d.sessions.Add(ctx, secret.id(), secret.seal(s), now, now.Add(sessionLife)); err != nil {
		return err
	}
	d.setCookie(c, "session", string(secret), 0)
	return c.Redirect(http.StatusSeeOther, ownAddress(visit.Get("next")))
}

// signOut ends the session here first, and then at the provider, which would otherwise sign the person straight in again.
func (d *Desk) signOut(c echo.Context) error {
	request := c.Request()
	secret := d.sessionCookie(request)
	s, _, err := d.read(request.Context(), secret)
	if err == nil {
		err = d.sessions.Delete(request.Context(), secret.id())
	}
	if err != nil && !errors.Is(err, errSignedOut) {
		return err
	}
	d.setCookie(c, "session", "", -1)
	return signedOut(c, d.providerSignOut(request, s.IDToken))
}

// providerSignOut is empty if the provider is away, or has no such page.
func (d *Desk) providerSignOut(request *http.Request, idToken string) string {
	known, err := d.discover()
	if err != nil {
		return ""
	}
	address, err := url.Parse(known.SignOutURL)
	if err != nil || address.Host == "" {
		return ""
	}
	query := address.Query()
	query.Set("client_id", d.config.ClientID)
	query.Set("post_logout_redirect_uri", d.origin(request)+signedOutPath)
	if idToken != "" {
		query.Set("id_token_hint", idToken)
	}
	address.RawQuery = query.Encode()
	return address.String()
}

func signedOut(c echo.Context, onwards string) error {
	if onwards != "" {
		// Browsers do not follow a form's redirect to another site under the console's content security policy.
		c.Response().Header().Set("Refresh", "0; url="+onwards)
	}
	return console.Notice{Status: http.StatusOK, Title: "You have signed out", Link: signInPath, LinkText: "Sign in"}.Send(c)
}
