package server

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/server/internal/access"
	"github.com/belay-bpmn/belay/server/internal/rest"
)

const (
	healthPath = "/healthz"
	readyPath  = "/readyz"
	statusPath = "/v2/status"
	tokenPath  = "/oauth/token"
)

// guard decides which HTTP requests are answered.
type guard struct {
	gate *access.Gate
	// needs is read from the router at the first request, when all routes are there.
	needs     map[[2]string]access.Need
	readNeeds sync.Once
	origins   *http.CrossOriginProtection
	hosts     []string
	anyHost   bool
}

func (s *Server) newGuard(l *listener) *guard {
	hosts := s.config.AllowedHosts
	// A public server goes by names that we cannot know, and a page that points its own name at it has no credentials.
	anyHost := slices.Contains(hosts, "*") || len(hosts) == 0 && !l.isLoopback && s.credentials != nil
	return &guard{gate: s.credentials, origins: http.NewCrossOriginProtection(), hosts: hosts, anyHost: anyHost}
}

// admit passes a request on to next, or refuses it.
func (g *guard) admit(c echo.Context, next echo.HandlerFunc) error {
	request, route := c.Request(), c.Path()
	if isSafe(request.Method) {
		if route == healthPath || route == readyPath || route == statusPath {
			return next(c) // probes have no credentials, and learn nothing else
		}
		confine(c.Response().Header(), isAPI(route))
	}
	if host := hostName(request.Host); !g.knowsHost(host) {
		return forbid(c, "this server does not answer to the name %.255q; if it should, add the name to --allowed-hosts", host)
	}
	if g.origins.Check(request) != nil {
		return forbid(c, "a web page from another origin may not use this server")
	}
	if g.gate == nil {
		return next(c)
	}
	return g.admitCaller(c, next)
}

func (g *guard) admitCaller(c echo.Context, next echo.HandlerFunc) error {
	request := c.Request()
	g.readNeeds.Do(func() { g.needs = access.NeedsOf(c.Echo()) })
	need, isRoute := g.needs[[2]string{request.Method, c.Path()}]
	if need == access.Public || c.Path() == tokenPath {
		return next(c)
	}
	caller, err := g.gate.Identify(request.Context(), request.RemoteAddr, request.Header.Get(echo.HeaderAuthorization))
	if err != nil {
		c.Response().Header().Set(echo.HeaderWWWAuthenticate, `Basic realm="Belay", charset="UTF-8"`)
		return rest.Refuse(c, err)
	}
	if !need.IsDeclared() {
		if need = access.Owning; isSafe(request.Method) || !isRoute {
			need = access.Reading
		}
	}
	ctx := access.WithCaller(request.Context(), caller)
	if err := access.Authorize(ctx, need); err != nil {
		return rest.Refuse(c, err)
	}
	c.SetRequest(request.WithContext(ctx))
	return next(c)
}

func forbid(c echo.Context, format string, args ...any) error {
	return rest.Problem(c, http.StatusForbidden, "FORBIDDEN", fmt.Sprintf(format, args...))
}

func isSafe(method string) bool { return method == http.MethodGet || method == http.MethodHead }

func isAPI(route string) bool {
	return strings.HasPrefix(route, "/v2/") || strings.HasPrefix(route, "/belay/")
}

// confine keeps other sites from embedding a response, and a deployed file that is opened in a browser from running scripts.
func confine(header http.Header, isData bool) {
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("X-Frame-Options", "DENY")
	if isData {
		header.Set("Content-Security-Policy", "sandbox; default-src 'none'")
	}
}

func hostName(hostAndPort string) string {
	return strings.TrimSuffix(strings.ToLower((&url.URL{Host: hostAndPort}).Hostname()), ".")
}

// knowsHost defeats DNS rebinding, in which a page's own name comes to point at
// this server. Nobody else controls where localhost or an IP address points.
func (g *guard) knowsHost(name string) bool {
	if g.anyHost || name == "localhost" {
		return true
	}
	if _, err := netip.ParseAddr(name); err == nil {
		return true
	}
	return slices.ContainsFunc(g.hosts, func(allowed string) bool { return hostName(allowed) == name })
}
