package server

import (
	"net/http"
	"strings"
	"sync"

	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/server/internal/access"
	"github.com/belay-bpmn/belay/server/internal/console"
	"github.com/belay-bpmn/belay/server/internal/rest"
	"github.com/belay-bpmn/belay/server/internal/signin"
)

// callers is the part of the guard that knows who is calling, on a server with credentials.
type callers struct {
	gate *access.Gate
	// desk is nil without an identity provider.
	desk *signin.Desk
	// needs is read from the router at the first request, when all routes are there.
	needs     map[[2]string]access.Need
	readNeeds sync.Once
}

// admit passes a request on to next if its caller meets the route's need.
func (g *callers) admit(c echo.Context, next echo.HandlerFunc) error {
	request := c.Request()
	g.readNeeds.Do(func() { g.needs = access.NeedsOf(c.Echo()) })
	need, isRoute := g.needs[[2]string{request.Method, c.Path()}]
	if need == access.Public {
		return next(c)
	}
	caller, err := g.identify(request)
	if err != nil {
		return g.turnAway(c, err)
	}
	ctx := access.WithCaller(request.Context(), caller)
	c.SetRequest(request.WithContext(ctx))
	if !isRoute {
		// The router says what is wrong, but only to those who may do anything.
		if need = access.Owning; !access.May(ctx, need) {
			return echo.ErrNotFound
		}
	}
	if err := access.Authorize(ctx, need); err != nil {
		return forbidCaller(c, caller, err)
	}
	if isEndless(c.Path()) {
		ctx, stop := g.gate.WhileAdmitted(ctx, request.Header.Get(echo.HeaderAuthorization), need)
		defer stop()
		c.SetRequest(request.WithContext(ctx))
	}
	return next(c)
}

// isEndless is true for the routes that hand out what is new for as long as the caller likes.
func isEndless(route string) bool {
	return route == "/belay/v1/events" || route == "/belay/v1/export" || route == "/v2/jobs/activation"
}

func (g *callers) identify(request *http.Request) (*access.Caller, error) {
	authorization := request.Header.Get(echo.HeaderAuthorization)
	if authorization == "" && g.desk != nil && !isAPI(request.URL.Path) {
		return g.desk.Identify(request)
	}
	return g.gate.Identify(request.Context(), request.RemoteAddr, authorization)
}

// wantsPage is true for the console, also where its scripts ask, and for a person who follows a link.
func wantsPage(c echo.Context) bool {
	return console.IsPage(c.Path()) || strings.Contains(c.Request().Header.Get(echo.HeaderAccept), echo.MIMETextHTML) && !isAPI(c.Request().URL.Path)
}

// turnAway answers somebody who is not known.
func (g *callers) turnAway(c echo.Context, why error) error {
	request, isUnknown := c.Request(), access.KindOf(why) == access.Unknown
	atProvider := g.desk != nil && wantsPage(c) && request.Header.Get(echo.HeaderAuthorization) == ""
	if isUnknown && (atProvider || !g.gate.HasSecrets()) {
		c.Response().Header().Set(echo.HeaderWWWAuthenticate, `Bearer realm="Belay"`)
	} else if isUnknown {
		c.Response().Header().Set(echo.HeaderWWWAuthenticate, `Basic realm="Belay", charset="UTF-8"`)
	}
	notice := console.Notice{Status: http.StatusUnauthorized, Title: "You are not signed in", Link: "/", LinkText: "Try again"}
	switch mode := request.Header.Get("Sec-Fetch-Mode"); {
	case !wantsPage(c):
		return rest.Refuse(c, why)
	case !isUnknown:
		notice.Status, notice.Title, notice.Text = http.StatusServiceUnavailable, "Your sign-in cannot be checked now", why.Error()
	case !atProvider:
		notice.Text = "this server needs a name and its secret, and these were missing or wrong"
	case isSafe(request.Method) && (mode == "navigate" || mode == "" && strings.Contains(request.Header.Get(echo.HeaderAccept), echo.MIMETextHTML)):
		return c.Redirect(http.StatusSeeOther, signin.Address(request.URL.RequestURI()))
	default:
		notice.Text = "nothing was sent. Sign in again in another tab, and then go back to what you typed"
		notice.Link, notice.LinkText, notice.KeepsTab = signin.Address("/"), "Sign in", true
	}
	return notice.Send(c)
}

// forbidCaller answers somebody who is known, and lacks the role.
func forbidCaller(c echo.Context, caller *access.Caller, why error) error {
	if !wantsPage(c) {
		return rest.Refuse(c, why)
	}
	home := console.Home(c.Request().Context())
	if c.Path() == "/" && home != "" {
		return c.Redirect(http.StatusSeeOther, home)
	}
	return console.Notice{
		Status: http.StatusForbidden, Title: "You may not do that", Text: why.Error(), Link: home, LinkText: "Go back to the start", CanSignOut: caller.HasSession,
	}.Send(c)
}
