package server

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"time"
)

// Config configures a server.
type Config struct {
	// HTTP, GRPC and Pprof are the addresses to listen on. An empty one is not served.
	HTTP, GRPC, Pprof string

	// Credentials lists the callers, each as ROLES:NAME:SECRET, with white space
	// between them. Without it, its file or OIDC, anybody may do anything.
	Credentials string
	// CredentialsFile names a file that holds them instead. It is read again when it changes.
	CredentialsFile string
	OIDC            OIDC
	// AllowAnonymous allows listening beyond loopback without Credentials.
	AllowAnonymous bool
	// AllowedHosts lists the names, besides localhost and IP addresses, under which HTTP is answered. "*" is any.
	AllowedHosts []string
	// FormSites lists the origins, such as https://example.com, from which forms may load images and frames.
	FormSites []string
	// TLSCert and TLSKey name PEM files, which are read again when they change. With them every listener speaks only TLS.
	TLSCert, TLSKey string

	// Limits bounds connections. A zero field takes its default.
	Limits Limits
	// Logger is slog.Default() if nil.
	Logger *slog.Logger
}

// OIDC names an identity provider whose tokens every API accepts, and through which the console signs in.
type OIDC struct {
	// Issuer is the provider's URL, and Audience what its access tokens must be meant for.
	Issuer, Audience string
	// ClientID, by default the Audience, and ClientSecret are the console's at the provider.
	ClientID, ClientSecret string
	// Scopes are asked for beside openid; by default profile.
	Scopes []string
	// PublicURL is the server's address in a browser, if a proxy makes that differ.
	PublicURL string
	// These are by default email if it is verified, roles and groups. A caller without a name goes by sub.
	// Dots lead into objects.
	NameClaim, RolesClaim, GroupsClaim string
}

// Limits bounds connections. None of them ends a long poll or a stream whose client is listening.
type Limits struct {
	// MaxConnections bounds the open connections of each listener.
	MaxConnections int
	// MaxHeaderBytes bounds the headers of one request.
	MaxHeaderBytes int
	// HeaderTimeout bounds a handshake, and the sending of a request's headers.
	HeaderTimeout time.Duration
	// TransferTimeout bounds the sending of a whole HTTP request, and how long a client may leave data unread.
	TransferTimeout time.Duration
	// IdleTimeout bounds how long a connection stays open without a request.
	IdleTimeout time.Duration
	// ShutdownTimeout bounds how long requests may take to finish once the server shuts down.
	ShutdownTimeout time.Duration
}

// DefaultLimits gives the limits that apply unless others are set.
func DefaultLimits() Limits {
	return Limits{
		MaxConnections: 4096, MaxHeaderBytes: 32 << 10,
		HeaderTimeout: 10 * time.Second, TransferTimeout: time.Minute, IdleTimeout: 5 * time.Minute, ShutdownTimeout: 10 * time.Second,
	}
}

func (l *Limits) fill() error {
	if min(l.MaxConnections, l.MaxHeaderBytes) < 0 || min(l.HeaderTimeout, l.TransferTimeout, l.IdleTimeout, l.ShutdownTimeout) < 0 {
		return errors.New("a limit must not be negative")
	}
	d := DefaultLimits()
	*l = Limits{
		cmp.Or(l.MaxConnections, d.MaxConnections), cmp.Or(l.MaxHeaderBytes, d.MaxHeaderBytes), cmp.Or(l.HeaderTimeout, d.HeaderTimeout),
		cmp.Or(l.TransferTimeout, d.TransferTimeout), cmp.Or(l.IdleTimeout, d.IdleTimeout), cmp.Or(l.ShutdownTimeout, d.ShutdownTimeout),
	}
	return nil
}

// origin has no room for anything that would change the content security policy, into which it goes.
var origin = regexp.MustCompile(`^https?://[a-z0-9.-]+(:[0-9]+)?$`)

func (c Config) checkFormSites() error {
	for _, site := range c.FormSites {
		if !origin.MatchString(site) {
			return fmt.Errorf("the form site %q must be an origin in lower case and without a path, such as https://example.com", site)
		}
	}
	return nil
}
