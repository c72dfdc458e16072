package server

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"time"

	"github.com/belay-bpmn/belay/server/internal/access"
)

// Config configures a server.
type Config struct {
	// HTTP, GRPC and Pprof are the addresses to listen on. An empty one is not served.
	HTTP, GRPC, Pprof string

	// Credentials lists the callers, each as write:NAME:SECRET or read:NAME:SECRET,
	// with white space between them. If it is empty, anybody may do anything.
	Credentials string
	// AllowAnonymous allows listening beyond loopback without Credentials.
	AllowAnonymous bool
	// AllowedHosts lists the names, besides localhost and IP addresses, under which HTTP is answered. "*" is any.
	AllowedHosts []string
	// FormSites lists the origins, such as https://example.com, from which forms may load images and frames.
	FormSites []string
	// TLSCert and TLSKey name PEM files. With them every listener speaks only TLS.
	TLSCert, TLSKey string

	// Limits bounds connections. A zero field takes its default.
	Limits Limits
	// Logger is slog.Default() if nil.
	Logger *slog.Logger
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

func (c Config) loadCredentials() (*access.Credentials, error) {
	if c.Credentials == "" {
		return nil, nil
	}
	return access.Parse(c.Credentials)
}

func (c Config) loadTLS() (*tls.Config, error) {
	if c.TLSCert == "" && c.TLSKey == "" {
		return nil, nil
	}
	if c.TLSCert == "" || c.TLSKey == "" {
		return nil, errors.New("TLS needs both a certificate and its key")
	}
	certificate, err := tls.LoadX509KeyPair(c.TLSCert, c.TLSKey)
	if err != nil {
		return nil, fmt.Errorf("loading the TLS certificate and its key: %w", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}}, nil
}
