// Package client calls the REST API of a running server.
package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/wire"
)

// Server says where a server is, and how to be let in.
type Server struct {
	// URL has no /v2 at its end.
	URL string
	// Authorization is the header's value, or empty.
	Authorization string
	// TLS is nil for the system's certificate authorities.
	TLS *tls.Config
}

// Client calls one server. It is safe for concurrent use.
type Client struct {
	server Server
	http   *http.Client
}

// patience bounds a call whose context has no deadline.
const patience = time.Minute

// New returns a client. It does not connect yet.
func New(server Server) *Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig, transport.MaxIdleConnsPerHost = server.TLS.Clone(), transport.MaxIdleConns
	// A redirect would turn a command into a GET, and pass for a success.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{server, &http.Client{Transport: transport, CheckRedirect: stay}}
}

// Object is JSON that has no type in package wire, such as a search's filter.
type Object = map[string]any

// Get reads a path into result.
func (c *Client) Get(ctx context.Context, path string, result any) error {
	return c.send(ctx, http.MethodGet, path, "", nil, result)
}

// Post sends a request as JSON, and reads the answer into result unless that is nil.
func (c *Client) Post(ctx context.Context, path string, request, result any) error {
	return c.sendJSON(ctx, http.MethodPost, path, request, result)
}

// Put replaces what is at a path.
func (c *Client) Put(ctx context.Context, path string, request any) error {
	return c.sendJSON(ctx, http.MethodPut, path, request, nil)
}

// Delete removes what is at a path.
func (c *Client) Delete(ctx context.Context, path string) error {
	return c.send(ctx, http.MethodDelete, path, "", nil, nil)
}

func (c *Client) sendJSON(ctx context.Context, method, path string, request, result any) error {
	// A failed program's last words need not be UTF-8.
	body, err := json.Marshal(request, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	return c.send(ctx, method, path, "application/json", body, result)
}

// Deploy deploys files together.
func (c *Client) Deploy(ctx context.Context, resources []engine.Resource, result any) error {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for _, resource := range resources {
		part, _ := form.CreateFormFile("resources", resource.Name) // writing to memory cannot fail
		_, _ = part.Write(resource.Content)
	}
	form.Close()
	return c.send(ctx, http.MethodPost, "/v2/deployments", form.FormDataContentType(), body.Bytes(), result)
}

func (c *Client) send(ctx context.Context, method, path, contentType string, body []byte, result any) error {
	if _, ok := ctx.Deadline(); !ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, patience)
		defer cancel()
	}
	response, err := c.open(ctx, method, path, contentType, body)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		return c.explain(err)
	}
	return ReadAnswer(response.StatusCode, answer, result)
}

// open sends a request, and leaves the answer's body to the caller.
func (c *Client) open(ctx context.Context, method, path, contentType string, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.server.URL+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if contentType != "" {
		request.Header.Set("Content-Type", contentType)
	}
	if c.server.Authorization != "" {
		request.Header.Set("Authorization", c.server.Authorization)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, c.explain(err)
	}
	return response, nil
}

func (c *Client) explain(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "dial" {
		return fmt.Errorf("no server answers at %s (%w); start one with belay serve, or name another with --server", c.server.URL, failure.Err)
	}
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return fmt.Errorf("%s: %w; give its authority's certificate with --ca-file", c.server.URL, err)
	}
	return fmt.Errorf("no answer came from %s, so a command may or may not have been applied: %w", c.server.URL, err)
}

// Problem is a server's refusal.
type Problem wire.Problem

func (p *Problem) Error() string {
	if p.Status == http.StatusUnauthorized {
		return "the server needs valid credentials; set BELAY_CREDENTIALS or give --credentials-file"
	}
	return cmp.Or(p.Detail, p.Title)
}

// Status is the HTTP status of a refusal, and 0 for any other error.
func Status(err error) int {
	if problem, ok := errors.AsType[*Problem](err); ok {
		return problem.Status
	}
	return 0
}

// ReadAnswer reads a response into result, unless that is nil, or gives its *Problem.
func ReadAnswer(status int, body []byte, result any) error {
	if status >= http.StatusMultipleChoices {
		problem := new(Problem)
		err := json.Unmarshal(body, problem)
		if problem.Status = status; err != nil || problem.Error() == "" {
			problem.Detail = fmt.Sprintf("the server answered %d %s: %.200s", status, http.StatusText(status), strings.TrimSpace(string(body)))
		}
		return problem
	}
	if result == nil || status == http.StatusNoContent {
		return nil
	}
	if err := json.Unmarshal(body, result); err != nil {
		return fmt.Errorf("the server's answer is not what Belay would send: %w", err)
	}
	return nil
}

// MaxPage is the most results that one page of a search may have.
const MaxPage = 10_000

// Search passes each page of a search to visit, until there have been limit results or, with a limit of 0, all.
func Search[T any](ctx context.Context, c *Client, path string, filter Object, sort []Object, limit int, visit func([]T)) error {
	for seen, page := 0, (Object{}); ; {
		size := MaxPage
		if limit > 0 {
			size = min(limit-seen, MaxPage)
		}
		page["limit"] = size
		var answer wire.Page[T]
		if err := c.Post(ctx, path, Object{"filter": filter, "sort": sort, "page": page}, &answer); err != nil {
			return err
		}
		visit(answer.Items)
		seen += len(answer.Items)
		if len(answer.Items) < size || seen == limit {
			return nil
		}
		page["after"] = answer.Page.EndCursor
	}
}
