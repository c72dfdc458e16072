package server

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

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
	// callers is nil on a server without credentials.
	callers *callers
	origins *http.CrossOriginProtection
	hosts   []string
	anyHost bool
}

func (s *Server) newGuard(l *listener) *guard {
	hosts := s.config.AllowedHosts
	// A public server goes by names that we cannot know, and a page that points its own name at it has no credentials.
	anyHost := slices.Contains(hosts, "*") || len(hosts) == 0 && !l.isLoopback && s.gate != nil
	if public, err := url.Parse(s.config.OIDC.PublicURL); err == nil && public.Host != "" {
		hosts = append(slices.Clone(hosts), public.Host)
	}
	g := &guard{origins: http.NewCrossOriginProtection(), hosts: hosts, anyHost: anyHost}
	if s.gate != nil {
		g.callers = &callers{gate: s.gate, desk: s.desk}
	}
	return g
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
	if g.callers == nil {
		return next(c)
	}
	return g.callers.admit(c, next)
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
