// Package rest makes the call of a REST connector task.
package rest

import (
	"context"
	"crypto/tls"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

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
	// Decoded is the room for reading responses, and Inlined that for the documents inside requests.
	Decoded *feel.Room
	Inlined *room.Room

	hosts      egress.Hosts
	transports cache[http.RoundTripper]
	grants     cache[*grant]
	// room and pace are for the large responses of all hosts, and rooms for those of each.
	room     *room.Room
	pace     *rate.Limiter
	makeRoom sync.Once
	rooms    cache[*room.Room]
}

// Call is a job, and its inputs with their secrets.
type Call struct {
	*outcome.Job
	Inputs feel.Value
	// BodyIsWritten, if not nil, is called once the body among the Inputs is no longer needed.
	BodyIsWritten func()
	// Limit bounds the whole call.
	Limit time.Duration

	host string
	// bodyHasSecret is for checkRedirect, which comes after BodyIsWritten.
	bodyHasSecret bool
}

// Busy is the error of a call that was not made, since too much is under way.
type Busy struct {
	Delay time.Duration
	why   string
}

func (b *Busy) Error() string { return "the job waits, and keeps its retries, since " + b.why }

// Patience is how long a job waits for room, before it is put off by NoRoom.
const Patience = 2 * time.Second

// NoRoom puts a job off for want of memory.
func NoRoom() *Busy { return &Busy{Patience, "other calls with large inputs are under way"} }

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
	leave, delay := c.hosts.Enter(ctx, call.host, call.Variables.Size())
	if leave == nil {
		return nil, &Busy{delay, fmt.Sprintf("%d calls to its host are under way, or fewer large ones", egress.CallsPerHost)}
	}
	defer leave()
	ctx, watch, err := startWatch(ctx, call)
	if err != nil {
		return nil, err
	}
	defer watch.stop()
	place := c.Inlined.Place()
	defer place.Leave()
	if err := c.setBody(ctx, call, request, place); err != nil {
		return nil, err
	}
	if call.flag("followRedirects") && request.ContentLength > 0 {
		body := call.text("body")
		call.bodyHasSecret = call.Secrets.Mask(body) != body
	}
	if call.BodyIsWritten != nil {
		call.BodyIsWritten()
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
