// Package rest makes the call of a REST connector task.
package rest

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/belay-bpmn/belay/connectors/internal/egress"
	"github.com/belay-bpmn/belay/connectors/internal/feel"
	"github.com/belay-bpmn/belay/connectors/internal/outcome"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/room"
)

// Client makes calls, for any number of goroutines.
type Client struct {
	Engine           *engine.Engine
	NewTransport     func(*tls.Config) http.RoundTripper
	MaxResponseBytes int

	hosts      egress.Hosts
	transports cache[http.RoundTripper]
	grants     cache[*grant]
	// room is for the large responses of all hosts, and rooms for those of each.
	room     *room.Room
	makeRoom sync.Once
	rooms    cache[*room.Room]
}

// Call is a job, and its inputs with their secrets.
type Call struct {
	*outcome.Job
	Inputs feel.Value
	// Limit bounds the whole call.
	Limit time.Duration

	host string
}

// Busy is the error of a call that was not made, since its host has too many.
type Busy struct{ Delay time.Duration }

func (*Busy) Error() string {
	return fmt.Sprintf("the job waits, and keeps its retries, since %d calls to its host are under way", egress.CallsPerHost)
}

// Do makes a call, and gives its result.
func (c *Client) Do(ctx context.Context, call *Call) (*feel.Context, error) {
	request, err := call.newRequest()
	if err != nil {
		return nil, err
	}
	transport, err := c.transportFor(call)
	if err != nil {
		return nil, err
	}
	grant, err := c.authenticate(call, request)
	if err != nil {
		return nil, err
	}
	call.host = strings.ToLower(request.URL.Host)
	leave, delay := c.hosts.Enter(ctx, call.host)
	if leave == nil {
		return nil, &Busy{delay}
	}
	defer leave()
	ctx, watch, err := startWatch(ctx, call)
	if err != nil {
		return nil, err
	}
	defer watch.stop()
	if err := c.setBody(ctx, call, request); err != nil {
		return nil, err
	}
	response, err := send(request.WithContext(ctx), call, watch.over(transport), grant)
	if err != nil {
		call.Unsure = watch.maySend.Load()
		return nil, classify(ctx, request.URL.Host, err)
	}
	defer response.Body.Close()
	result, err := c.Read(ctx, call, response)
	return result, classify(ctx, request.URL.Host, err)
}

func send(request *http.Request, call *Call, w *watch, g *grant) (*http.Response, error) {
	client := &http.Client{Transport: w, CheckRedirect: call.checkRedirect}
	if g == nil {
		return client.Do(request)
	}
	for rejected := ""; ; {
		token, isNew, err := g.accessToken(request.Context(), call, w, rejected)
		w.maySend.Store(false)
		if err != nil {
			return nil, fmt.Errorf("fetching the OAuth token: %w", withoutURL(err))
		}
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := client.Do(request)
		if err != nil || response.StatusCode != http.StatusUnauthorized || isNew || rejected != "" {
			return response, err
		}
		// A token that we have kept may have been revoked, which is no failure of the job.
		response.Body.Close()
		if request, rejected = request.Clone(request.Context()), token; request.Body != nil {
			if request.Body, err = request.GetBody(); err != nil {
				return nil, err
			}
		}
	}
}

func stay(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

const maxRedirects = 10

// checkRedirect keeps from another host whatever could be a credential.
func (c *Call) checkRedirect(next *http.Request, before []*http.Request) error {
	if !c.flag("followRedirects") {
		return http.ErrUseLastResponse
	}
	if len(before) > maxRedirects {
		return &outcome.Failure{Code: "TOO_MANY_REDIRECTS", Message: fmt.Sprintf("the call was redirected more than %d times", maxRedirects)}
	}
	next.Header.Del("Referer") // it would show the query
	first, hasLeft := before[0].URL, false
	for _, hop := range append(before[1:len(before):len(before)], next) {
		hasLeft = hasLeft || hop.URL.Scheme != first.Scheme || !strings.EqualFold(hop.URL.Host, first.Host)
	}
	if !hasLeft {
		return nil
	}
	body := c.text("body")
	if c.text("clientTls", "clientCertificate") != "" || next.ContentLength > 0 && c.Secrets.Mask(body) != body {
		return inputError{fmt.Errorf("the call was redirected to %s, which would get its client certificate or the secrets in its body", next.URL.Host)}
	}
	for name := range next.Header {
		if name != "Accept" && name != "Content-Type" && name != "User-Agent" {
			delete(next.Header, name)
		}
	}
	return nil
}

// inputError is an error during a call that no retry can mend.
type inputError struct{ error }

// withoutURL drops the URL that net/http puts in its errors, since its query may hold a key.
func withoutURL(err error) error {
	if outer, hasURL := err.(*url.Error); hasURL { //nolint:errorlint // only the outermost, so that no other words are lost
		return outer.Err
	}
	return err
}

// classify gives an error of the network the code that it has on Camunda.
func classify(ctx context.Context, host string, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	err = withoutURL(err)
	if refusal, isRefused := errors.AsType[*egress.Refusal](err); isRefused {
		return fmt.Errorf("the call to %s was refused: %w", host, refusal)
	}
	if is[*outcome.Failure](err) || is[inputError](err) {
		return err
	}
	failure := &outcome.Failure{Code: "408", Message: fmt.Sprintf("the call to %s failed: %v", host, err), IsTimeout: is[timeout](err)}
	operation, _ := errors.AsType[*net.OpError](err)
	if is[*tls.CertificateVerificationError](err) || is[tls.RecordHeaderError](err) || errors.Is(err, http.ErrSchemeMismatch) || operation != nil && operation.Op == "remote error" {
		failure.Code = "SSL_HANDSHAKE_FAILED"
	}
	return failure
}

func is[E error](err error) bool {
	_, found := errors.AsType[E](err)
	return found
}

// maxCached bounds the settings that are remembered, since variables may choose them.
const maxCached = 1024

// cache holds something for each set of settings, by their hash.
type cache[V any] struct {
	mutex  sync.Mutex
	values map[[32]byte]V
}

func (c *cache[V]) get(key [32]byte, create func() (V, error)) (V, error) {
	c.mutex.Lock()
	value, found := c.values[key]
	c.mutex.Unlock()
	if found {
		return value, nil
	}
	value, err := create()
	if err != nil {
		return value, err
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if other, found := c.values[key]; found {
		return other, nil
	}
	if c.values == nil || len(c.values) >= maxCached {
		c.values = map[[32]byte]V{}
	}
	c.values[key] = value
	return value, nil
}
