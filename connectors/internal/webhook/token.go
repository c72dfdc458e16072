package webhook

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/go-json-experiment/json"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/connectors/internal/feel"
)

// algorithms holds only those with a public key: with another, anybody who can read the keys could sign.
var algorithms = []jose.SignatureAlgorithm{jose.RS256, jose.RS384, jose.RS512, jose.PS256, jose.PS384, jose.PS512, jose.ES256, jose.ES384, jose.ES512, jose.EdDSA}

func (x *exchange) checkToken(a bpmn.WebhookAuth) error {
	setting, err := x.settings(a.KeysURL, a.Issuer, a.Audience)
	if err != nil {
		return err
	}
	_, text, _ := strings.Cut(x.request.Header.Get("Authorization"), " ")
	token, err := jose.ParseSignedCompact(strings.TrimSpace(text), algorithms)
	if err != nil {
		return errUnauthorized
	}
	keys, err := x.keys.at(setting[0]).find(x.Transport, token.Signatures[0].Header.KeyID)
	if err != nil {
		return err
	}
	expected := jwt.Expected{Issuer: setting[1]}
	if setting[2] != "" {
		expected.AnyAudience = jwt.Audience{setting[2]}
	}
	for _, key := range keys {
		var claims jwt.Claims
		if payload, err := token.Verify(key); err == nil && json.Unmarshal(payload, &claims) == nil && claims.Validate(expected) == nil {
			x.secrets.Hide(text, "***")
			return x.checkPermissions(a, feel.ParseBody(payload))
		}
	}
	return errUnauthorized
}

func (x *exchange) checkPermissions(a bpmn.WebhookAuth, payload feel.Value) error {
	required, err := x.secrets.Evaluate(a.RequiredPermissions, x.env(nil))
	claims, isContext := payload.(*feel.Context)
	switch {
	case err != nil:
		return err
	case !isContext:
		return errUnauthorized
	case required == nil && a.RequiredPermissions != nil:
		return errors.New("the webhook's requiredPermissions are null; they are evaluated without variables")
	}
	held, _ := x.secrets.Evaluate(a.Permissions, x.env(claims)) // a failure leaves none
	for _, permission := range feel.Items(required) {
		if !slices.ContainsFunc(feel.Items(held), func(v feel.Value) bool { return feel.Text(v) == feel.Text(permission) }) {
			return refuse(http.StatusForbidden, "the token lacks a permission that this webhook needs")
		}
	}
	return nil
}

const (
	// keyLife is how long a key that was withdrawn may still count.
	keyLife = 10 * time.Minute
	// leastPause keeps tokens with made-up key ids from making us call out again and again.
	leastPause     = 10 * time.Second
	fetchTimeout   = 10 * time.Second
	maxKeySetBytes = 1 << 20
)

// keySets holds a keySet for each URL that a diagram has.
type keySets struct{ byURL sync.Map }

func (s *keySets) at(address string) *keySet {
	set, _ := s.byURL.LoadOrStore(address, &keySet{address: address})
	return set.(*keySet)
}

type keySet struct {
	address string

	mutex            sync.Mutex
	keys             jose.JSONWebKeySet
	fetched, triedAt time.Time
	failure          error
}

// find gives the keys with an id, or all for a token that names none.
func (s *keySet) find(transport http.RoundTripper, id string) ([]jose.JSONWebKey, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	isStale := time.Since(s.fetched) > keyLife
	if (isStale || id != "" && len(s.keys.Key(id)) == 0) && time.Since(s.triedAt) > leastPause {
		keys, err := fetchKeys(transport, s.address)
		if s.triedAt, s.failure = time.Now(), err; err == nil {
			s.keys, s.fetched, isStale = keys, s.triedAt, false
		}
	}
	switch {
	case isStale:
		return nil, fmt.Errorf("the keys at the webhook's jwkUrl cannot be fetched: %w", s.failure)
	case id == "":
		return s.keys.Keys, nil
	}
	return s.keys.Key(id), nil
}

func fetchKeys(transport http.RoundTripper, address string) (keys jose.JSONWebKeySet, _ error) {
	ctx, cancel := context.WithTimeout(context.Background(), fetchTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return keys, errors.New("it is not a URL")
	}
	response, err := (&http.Client{Transport: transport}).Do(request)
	if failure, hasURL := errors.AsType[*url.Error](err); hasURL {
		return keys, failure.Err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return keys, fmt.Errorf("the answer was %s", response.Status)
	}
	err = json.UnmarshalRead(io.LimitReader(response.Body, maxKeySetBytes), &keys)
	return keys, err
}
