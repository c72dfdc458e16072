// Package signin accepts an OpenID Connect provider's word on who a caller is:
// its tokens on the APIs, and its sign-in for the console.
package signin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/belay-bpmn/belay/server/internal/access"
)

// Config is server.OIDC, which describes the fields.
type Config struct {
	Issuer, Audience                   string
	ClientID, ClientSecret             string
	Scopes                             []string
	PublicURL                          string
	NameClaim, RolesClaim, GroupsClaim string
}

const (
	providerTimeout = 10 * time.Second
	// rediscoverAfter bounds how long a key that the provider has withdrawn is still trusted. New keys are fetched when first met.
	rediscoverAfter = 5 * time.Minute
	retryAfter      = time.Second
)

// Provider is the one identity provider that a server trusts.
type Provider struct {
	config Config
	log    *slog.Logger
	client *http.Client

	mutex sync.Mutex
	// known stays while the provider is away, and failure is why there is none yet.
	known   *discovery
	failure error
	askAt   time.Time
}

// discovery is what the provider has said of itself.
type discovery struct {
	endpoint oauth2.Endpoint
	// accessTokens and idTokens differ in their audience.
	accessTokens, idTokens *oidc.IDTokenVerifier
	SignOutURL             string `json:"end_session_endpoint"`
}

// NewProvider checks a configuration. It asks the provider nothing, so that a server starts while that is away.
func NewProvider(c Config, log *slog.Logger) (*Provider, error) {
	if c.Issuer == "" || c.Audience == "" {
		return nil, errors.New("OIDC needs both --oidc-issuer and --oidc-audience")
	}
	if !isSecure(c.Issuer) {
		return nil, fmt.Errorf("--oidc-issuer must be an https URL, or an http one on loopback, not %q", c.Issuer)
	}
	if u, err := url.Parse(c.PublicURL); c.PublicURL != "" {
		if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || u.Path != "" && u.Path != "/" {
			return nil, fmt.Errorf("--public-url must be like https://belay.example.com, without a path, not %q", c.PublicURL)
		}
		c.PublicURL = u.Scheme + "://" + u.Host
	}
	c.ClientID = cmp.Or(c.ClientID, c.Audience)
	c.RolesClaim, c.GroupsClaim = cmp.Or(c.RolesClaim, "roles"), cmp.Or(c.GroupsClaim, "groups")
	if len(c.Scopes) == 0 {
		c.Scopes = []string{"profile", "email"}
	}
	return &Provider{config: c, log: log, client: &http.Client{Timeout: providerTimeout}}, nil
}

// isSecure is false where somebody on the way could swap the provider's keys.
func isSecure(issuer string) bool {
	u, err := url.Parse(issuer)
	if err != nil || u.Host == "" {
		return false
	}
	address, _ := netip.ParseAddr(u.Hostname())
	return u.Scheme == "https" || u.Scheme == "http" && (u.Hostname() == "localhost" || address.IsLoopback())
}

var errAway = &access.Refusal{Kind: access.Undecided, Message: "the identity provider cannot be reached; the server's log says why"}

// discover has callers wait only while nothing is known.
func (p *Provider) discover() (*discovery, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	switch {
	case time.Now().Before(p.askAt):
	case p.known == nil:
		p.learn(p.ask())
	default:
		p.askAt = time.Now().Add(rediscoverAfter)
		go func() {
			found, err := p.ask()
			p.mutex.Lock()
			defer p.mutex.Unlock()
			p.learn(found, err)
		}()
	}
	if p.known == nil {
		return nil, errAway
	}
	return p.known, nil
}

// Greet asks the provider at once, so that the log shows a wrong issuer before anybody tries to sign in.
func (p *Provider) Greet() { _, _ = p.discover() }

func (p *Provider) learn(found *discovery, err error) {
	if err == nil {
		p.known, p.askAt = found, time.Now().Add(rediscoverAfter)
	} else {
		p.askAt = time.Now().Add(retryAfter)
	}
	if err != nil && p.failure == nil {
		p.log.Warn("the identity provider cannot be reached", "issuer", p.config.Issuer, "error", err)
	}
	p.failure = err
}

func (p *Provider) ask() (*discovery, error) {
	provider, err := oidc.NewProvider(oidc.ClientContext(context.Background(), p.client), p.config.Issuer)
	if err != nil {
		return nil, err
	}
	d := &discovery{
		endpoint:     provider.Endpoint(),
		accessTokens: provider.Verifier(&oidc.Config{ClientID: p.config.Audience}),
		idTokens:     provider.Verifier(&oidc.Config{ClientID: p.config.ClientID}),
	}
	return d, provider.Claims(d)
}

// Check gives the caller that a bearer token names.
func (p *Provider) Check(ctx context.Context, bearer string) (*access.Caller, error) {
	d, err := p.discover()
	if err != nil {
		return nil, err
	}
	token, err := d.accessTokens.Verify(ctx, bearer)
	switch {
	case err != nil && strings.Contains(err.Error(), "signature: fetching keys"): // the library does not wrap this error
		return nil, p.away(err)
	case err != nil:
		return nil, unknown("the token is refused: %.300s", err)
	case strings.HasPrefix(token.Nonce, noncePrefix):
		return nil, unknown("the token is refused: it belongs to a sign-in to the console")
	}
	return p.callerOf(token)
}

func (p *Provider) away(err error) error {
	p.log.Warn("the identity provider did not answer", "issuer", p.config.Issuer, "error", err)
	return errAway
}

func unknown(format string, args ...any) error {
	return &access.Refusal{Kind: access.Unknown, Message: fmt.Sprintf(format, args...)}
}
