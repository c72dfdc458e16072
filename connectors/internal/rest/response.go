package rest

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"mime"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/time/rate"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/connectors/internal/feel"
	"github.com/belay-bpmn/belay/connectors/internal/outcome"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/chunks"
	"github.com/belay-bpmn/belay/internal/room"
)

// Read gives the result of a response, or the failure that its status stands for.
func (c *Client) Read(ctx context.Context, call *Call, response *http.Response) (*feel.Context, error) {
	format := strings.ToUpper(call.text("documentReturnFormat", "choice"))
	isError := response.StatusCode >= http.StatusBadRequest
	// A gateway that gives 502 or 504 does not know what became of the request either.
	call.Unsure = !isError || response.StatusCode == http.StatusBadGateway || response.StatusCode == http.StatusGatewayTimeout
	if !isError && (format == "DOCUMENT" || format == "" && call.flag("storeResponse")) {
		return c.store(ctx, call, response)
	}
	content, leave := c.withinRoom(ctx, call, response)
	defer leave()
	text, err := c.readText(call, response, content)
	if err != nil {
		return nil, err
	}
	if format == "TEXT" && !isError {
		return describe(call, response, strings.ToValidUTF8(string(text), "\uFFFD")), nil
	}
	leaveDecoded, err := c.Decoded.Take(ctx, text)
	defer leaveDecoded()
	if tooLarge, is := errors.AsType[*feel.TooLarge](err); is {
		return nil, inputError{fmt.Errorf("the response, with the status %d, is too large: %w; store it as a document", response.StatusCode, tooLarge)}
	} else if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	if isError {
		// JSON is written anew, since a server's own escapes could hide a secret from its mask.
		message, body := "the call was answered with "+response.Status, feel.ParseBody(text)
		if len(text) > 0 {
			message += ": " + feel.Text(body)
		}
		return nil, &outcome.Failure{
			Code: strconv.Itoa(response.StatusCode), Message: message,
			Response: describe(call, response, body), RetryAfter: retryAfter(response.Header, call.Env.Now),
		}
	}
	return describe(call, response, feel.ParseBody(text)), nil
}

// freeBytes is how much of a response is read at once. For the rest it waits for room.
const freeBytes = 128 << 10

// withinRoom bounds the memory that large responses take together, until leave is called. A response needs
// room of its host's first, which is half of all, so that one host cannot make the others wait.
func (c *Client) withinRoom(ctx context.Context, call *Call, response *http.Response) (_ io.Reader, leave func()) {
	if response.ContentLength >= 0 && response.ContentLength <= freeBytes {
		return response.Body, func() {}
	}
	const patience = math.MaxInt64 // the call's own limit ends the wait
	memory, size := c.Engine.Limits().MemoryBytes, int(response.ContentLength)
	c.makeRoom.Do(func() {
		c.room, c.pace = room.New(2*memory, patience), rate.NewLimiter(rate.Limit(bytesPerCoreSecond*room.Cores()), freeBytes)
	})
	ofHost, _ := c.rooms.get(sha256.Sum256([]byte(call.host)), func() (*room.Room, error) { return room.New(memory, patience), nil })
	own, shared := ofHost.Place(), c.room.Place()
	rest := own.Reader(ctx, shared.Reader(ctx, paced{ctx, c.pace, response.Body}, size, c.MaxResponseBytes), size, c.MaxResponseBytes)
	return io.MultiReader(io.LimitReader(response.Body, freeBytes), rest), func() { own.Leave(); shared.Leave() }
}

// bytesPerCoreSecond is more than the engine can store, and leaves it most of each core when responses never end.
const bytesPerCoreSecond = 96 << 20

// paced reads no faster than a limiter lets it.
type paced struct {
	ctx    context.Context
	pace   *rate.Limiter
	source io.Reader
}

func (p paced) Read(into []byte) (int, error) {
	n, err := p.source.Read(into[:min(len(into), p.pace.Burst())])
	if err == nil {
		_ = p.pace.WaitN(p.ctx, n) // the source knows of the context too, and has the better error
	}
	return n, err
}

func (c *Client) readText(call *Call, response *http.Response, body io.Reader) ([]byte, error) {
	var buffer chunks.Buffer
	defer buffer.Release()
	var err error
	if response.ContentLength <= int64(c.MaxResponseBytes) {
		_, err = buffer.ReadFrom(io.LimitReader(body, int64(c.MaxResponseBytes)+1))
	}
	switch {
	case err != nil || response.Body == http.NoBody:
		return nil, err
	case max(int64(buffer.Len()), response.ContentLength) > int64(c.MaxResponseBytes):
		return nil, inputError{fmt.Errorf("the response, with the status %d, is larger than the limit of %d bytes (MaxResponseBytes); store it as a document",
			response.StatusCode, c.MaxResponseBytes)}
	}
	content := buffer.Bytes()
	_, parameters, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	if name := cmp.Or(call.text("documentReturnFormat", "encoding"), parameters["charset"]); name != "" && !strings.EqualFold(name, "utf-8") {
		if encoding, err := htmlindex.Get(name); err == nil {
			return encoding.NewDecoder().Bytes(content)
		}
	}
	return bytes.TrimPrefix(content, []byte("\uFEFF")), nil
}

func (c *Client) store(ctx context.Context, call *Call, response *http.Response) (*feel.Context, error) {
	metadata := api.DocumentMetadata{ProcessID: call.ProcessID, Instance: call.Instance}
	if mediaType, parameters, err := mime.ParseMediaType(call.Secrets.Mask(response.Header.Get("Content-Type"))); err == nil {
		metadata.ContentType = mime.FormatMediaType(mediaType, parameters)
	}
	if _, parameters, _ := mime.ParseMediaType(response.Header.Get("Content-Disposition")); parameters["filename"] != "" {
		metadata.FileName = path.Base(call.Secrets.Mask(parameters["filename"]))
	}
	d, err := c.Engine.CreateDocument(ctx, "", metadata, call.Secrets.MaskFile(response.Body))
	switch {
	case err != nil && engine.CodeOf(err) != engine.InvalidArgument:
		return nil, engineFailure(err)
	case errors.Unwrap(err) != nil:
		return nil, errors.Unwrap(err) // the response broke off
	case err != nil:
		return nil, inputError{err}
	}
	result := describe(call, response, nil)
	reference, err := feel.Reference(d)
	result.Set("document", reference)
	return result, err
}

func describe(call *Call, response *http.Response, body feel.Value) *feel.Context {
	headers := feel.Object()
	for _, name := range slices.Sorted(maps.Keys(response.Header)) {
		var values []feel.Value
		for _, value := range response.Header[name] {
			values = append(values, strings.ToValidUTF8(value, "\uFFFD"))
		}
		value := feel.Value(values)
		if len(values) == 1 {
			value = values[0]
		}
		headers.Set(name, value)
		for _, e := range []*expressions.Expression{call.Settings.Result.Expression, call.Settings.OnError} {
			addSpellings(headers, name, value, e)
		}
	}
	_, reason, _ := strings.Cut(response.Status, " ")
	return feel.Object(feel.Is("status", feel.Number(response.StatusCode)), feel.Is("headers", headers), feel.Is("body", body), feel.Is("reason", reason))
}

// addSpellings lets an expression find a header by the name that it uses. On Camunda
// that is the server's spelling, which net/http does not keep.
func addSpellings(headers *feel.Context, name string, value feel.Value, e *expressions.Expression) {
	if e == nil || !strings.Contains(e.Source(), "headers") {
		return
	}
	for source := e.Source(); len(source) >= len(name); source = source[1:] {
		if strings.EqualFold(source[:len(name)], name) {
			headers.Set(source[:len(name)], value)
		}
	}
}

// longestRetryAfter keeps a server from putting a job off for good.
const longestRetryAfter = 24 * time.Hour

func retryAfter(header http.Header, now time.Time) time.Duration {
	var wait time.Duration
	if seconds, err := strconv.ParseUint(header.Get("Retry-After"), 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		wait = time.Duration(seconds) * time.Second
	} else if at, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		wait = at.Sub(now)
	}
	return min(max(wait, 0), longestRetryAfter)
}
