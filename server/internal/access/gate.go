package access

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
)

// Gate says who is calling. A server without credentials has none.
type Gate struct {
	// Provider, if not nil, checks the bearer tokens that are not Belay's own. Its errors are of type *Refusal.
	Provider func(ctx context.Context, token string) (*Caller, error)

	credentials atomic.Pointer[Credentials]
	brake       brake
}

// Trust replaces the credentials, also while requests are served.
func (g *Gate) Trust(c *Credentials) { g.credentials.Store(c) }

// HasSecrets is false if only a provider's tokens are accepted.
func (g *Gate) HasSecrets() bool { return g.credentials.Load() != nil }

// ErrUnknown is the refusal of missing or wrong credentials.
var ErrUnknown = &Refusal{Unknown, "this server needs valid Basic or Bearer credentials"}

// Identify finds the caller by an Authorization header. from is the address of the connection's other end.
func (g *Gate) Identify(ctx context.Context, from, authorization string) (caller *Caller, err error) {
	if authorization == "" {
		return nil, ErrUnknown
	}
	err = g.brake.try(ctx, from, authorization, func() (err error) {
		caller, err = g.check(ctx, authorization)
		return err
	})
	return caller, err
}

func (g *Gate) check(ctx context.Context, authorization string) (*Caller, error) {
	if credentials := g.credentials.Load(); credentials != nil {
		if caller := credentials.Check(authorization); caller != nil {
			return caller, nil
		}
	}
	scheme, token, _ := strings.Cut(authorization, " ")
	if isJWT := strings.Count(token, ".") == 2; g.Provider != nil && isJWT && strings.EqualFold(scheme, "Bearer") {
		return g.Provider(ctx, strings.TrimSpace(token))
	}
	return nil, ErrUnknown
}

// Exchange is that of Credentials, slowed down like Identify.
func (g *Gate) Exchange(ctx context.Context, from, name, secret string) (bearer string, err error) {
	err = g.brake.try(ctx, from, basic(name, secret), func() error {
		var ok bool
		if bearer, ok = g.credentials.Load().Exchange(name, secret); !ok {
			return ErrUnknown
		}
		return nil
	})
	return bearer, err
}

// KindOf takes an error that is no Refusal, such as one of the store, for Undecided.
func KindOf(err error) RefusalKind {
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal.Kind
	}
	return Undecided
}
