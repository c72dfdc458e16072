package signin

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/http"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-json-experiment/json"
	"golang.org/x/oauth2"

	"github.com/belay-bpmn/belay/server/internal/access"
)

const (
	// sessionLife is how long a sign-in can be renewed.
	sessionLife = 12 * time.Hour
	// renewalTime outlasts the calls to the provider, and renewalPoll is how often the requests that wait look again.
	renewalTime, renewalPoll = 4 * providerTimeout, 50 * time.Millisecond
)

// session is a sign-in as it is stored.
type session struct {
	Caller access.Caller
	// Until is when the provider's word on the caller runs out.
	Until time.Time
	// IDToken is the first, which has the nonce. It is for signing out at the provider.
	IDToken, RefreshToken string
	// RenewingUntil keeps other requests, on any node, from using the refresh token
	// too. Providers take a second use for a theft, and end the sign-in.
	RenewingUntil time.Time
}

// cookie is the browser's secret. The store has neither it nor, without it, the provider's tokens.
type cookie string

func (c cookie) id() string {
	sum := sha256.Sum256([]byte("belay session id " + c))
	return hex.EncodeToString(sum[:])
}

func (c cookie) cipher() cipher.AEAD {
	key := sha256.Sum256([]byte("belay session key " + c))
	block, _ := aes.NewCipher(key[:]) // neither fails with a key of this size
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return aead
}

func (c cookie) seal(s session) []byte {
	plain, _ := json.Marshal(s) // its texts come from JSON
	return c.cipher().Seal(nil, nil, plain, nil)
}

var errSignedOut = unknown("you are not signed in, or your sign-in has ended")

func (d *Desk) read(ctx context.Context, c cookie) (s session, sealed []byte, err error) {
	if sealed, err = d.sessions.Read(ctx, c.id(), time.Now()); err != nil {
		return s, nil, err
	}
	plain, err := c.cipher().Open(nil, nil, sealed, nil)
	if err != nil || json.Unmarshal(plain, &s) != nil {
		return s, nil, errSignedOut
	}
	return s, sealed, nil
}

// Identify finds the person whose session a request's cookie names.
func (d *Desk) Identify(request *http.Request) (*access.Caller, error) {
	c, ctx := d.sessionCookie(request), request.Context()
	for c != "" {
		s, sealed, err := d.read(ctx, c)
		switch now := time.Now(); {
		case err != nil:
			return nil, err
		case now.Before(s.Until):
			return &s.Caller, nil
		case s.RefreshToken == "":
			return nil, errSignedOut
		case now.Before(s.RenewingUntil):
			time.Sleep(renewalPoll)
		default:
			// The answer has the only copy of the next refresh token, so it is stored even if the browser leaves.
			if caller, err := d.renew(context.WithoutCancel(ctx), c, s, sealed); caller != nil || err != nil {
				return caller, err
			}
		}
	}
	return nil, errSignedOut
}

// renew gives no caller and no error if another request has changed the session meanwhile.
func (d *Desk) renew(ctx context.Context, c cookie, s session, sealed []byte) (*access.Caller, error) {
	taken := s
	taken.RenewingUntil = time.Now().Add(renewalTime)
	held := c.seal(taken)
	if isOurs, err := d.sessions.Replace(ctx, c.id(), sealed, held); !isOurs {
		return nil, err
	}
	next, failure := d.refresh(ctx, s)
	if failure != nil && access.KindOf(failure) == access.Unknown {
		d.log.Debug("a sign-in was not renewed", "name", s.Caller.Name, "error", failure)
		if err := d.sessions.Delete(ctx, c.id()); err != nil {
			return nil, err
		}
		return nil, errSignedOut
	} else if failure != nil {
		next = s // for another try when the provider is back
	}
	if isOurs, err := d.sessions.Replace(ctx, c.id(), held, c.seal(next)); !isOurs {
		return nil, err
	} else if failure != nil {
		return nil, failure
	}
	return &next.Caller, nil
}

func (d *Desk) refresh(ctx context.Context, s session) (session, error) {
	known, err := d.discover()
	if err != nil {
		return s, err
	}
	granted, err := d.oauth(known, "").TokenSource(oidc.ClientContext(ctx, d.client), &oauth2.Token{RefreshToken: s.RefreshToken}).Token()
	if err != nil {
		return s, d.notGranted(err)
	}
	if granted.Extra("id_token") != nil {
		next, _, err := d.sessionOf(ctx, known, granted)
		next.IDToken = s.IDToken
		return next, err
	}
	// A provider may renew without a new ID token. The roles then stay as they were, unless the access token has them.
	if token, err := known.accessTokens.Verify(ctx, granted.AccessToken); err == nil {
		if caller, err := d.callerOf(token); err == nil && caller.Name == s.Caller.Name {
			s.Caller.Roles, s.Caller.Groups = caller.Roles, caller.Groups
		}
	}
	s.Until, s.RefreshToken = granted.Expiry, granted.RefreshToken
	return s, nil
}

// sessionOf reads the provider's tokens. Some put the roles in the ID token, and others in the access token.
func (d *Desk) sessionOf(ctx context.Context, known *discovery, granted *oauth2.Token) (s session, nonce string, _ error) {
	s.IDToken, _ = granted.Extra("id_token").(string)
	id, err := known.idTokens.Verify(ctx, s.IDToken)
	if err != nil {
		return s, "", unknown("the provider's ID token is refused: %.300s", err)
	}
	tokens := []*oidc.IDToken{id}
	if token, err := known.accessTokens.Verify(ctx, granted.AccessToken); err == nil {
		tokens = []*oidc.IDToken{token, id}
	}
	caller, err := d.callerOf(tokens...)
	if err != nil {
		return s, "", err
	}
	s.Caller, s.Until, s.RefreshToken = *caller, id.Expiry, granted.RefreshToken
	if s.Caller.HasSession = true; !granted.Expiry.IsZero() && granted.Expiry.Before(s.Until) {
		s.Until = granted.Expiry
	}
	return s, id.Nonce, nil
}

// notGranted tells the provider's no from its absence.
func (d *Desk) notGranted(err error) error {
	if answer, ok := errors.AsType[*oauth2.RetrieveError](err); ok && answer.ErrorCode != "" && answer.Response.StatusCode < http.StatusTooManyRequests {
		return unknown("the identity provider has refused: %.100s %.300s", answer.ErrorCode, answer.ErrorDescription)
	}
	return d.away(err)
}
