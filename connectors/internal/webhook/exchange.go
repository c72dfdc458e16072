package webhook

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/connectors/internal/feel"
	"github.com/belay-bpmn/belay/connectors/internal/secrets"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/expressions"
)

// exchange is one request on its way.
type exchange struct {
	*Handler
	ctx     context.Context
	request *http.Request
	secrets secrets.Use

	// seen is what expressions see: request, connectorData and documents.
	seen *feel.Context
	// raw is the body, once isRead is set. An upload is left unread unless a signature needs it.
	raw    []byte
	isRead bool
	// boundary is that of an upload whose parts are yet to be read.
	boundary string
	// documents holds the ids of those that were stored, until an instance or a message may refer to them.
	documents []string
	// isSettled says that no older version is to be offered the request.
	isSettled    bool
	asksForBasic bool
	// leaveRoom is for the room that seen takes.
	leaveRoom func()
}

// readBody makes the request ready for a webhook's expressions, but for the parts of an upload.
func (x *exchange) readBody(h hook) error {
	mediaType, parameters, _ := mime.ParseMediaType(x.request.Header.Get("Content-Type"))
	isUpload := mediaType == "multipart/form-data"
	if !x.isRead && (!isUpload || h.Signature != nil) {
		raw, err := x.readLimited(x.request.Body, x.Engine.Limits().MaxRequestBytes)
		if err != nil {
			return err
		}
		x.raw, x.isRead = raw, true
	}
	if x.seen != nil {
		return nil
	}
	var body feel.Value = feel.Object()
	switch text := bytes.TrimPrefix(x.raw, []byte("\uFEFF")); {
	case isUpload:
		x.boundary = parameters["boundary"]
	case mediaType == "application/x-www-form-urlencoded" && !bytes.HasPrefix(text, []byte("{")): // curl -d calls JSON a form
		body = fields(string(text))
	case len(text) > 0:
		if err := x.takeRoom(text); err != nil {
			return err
		}
		body = feel.ParseBody(text)
		if _, isText := body.(string); isText && strings.HasSuffix(mediaType, "json") && !bytes.HasPrefix(text, []byte(`"`)) {
			return refuse(http.StatusBadRequest, "the body is not valid JSON")
		}
	}
	request := feel.Object(feel.Is("body", body), feel.Is("headers", x.headers()), feel.Is("params", fields(x.request.URL.RawQuery)))
	x.seen = feel.Object(feel.Is("request", request), feel.Is("connectorData", feel.Object()), feel.Is("documents", []feel.Value{}))
	return nil
}

func (x *exchange) takeRoom(json []byte) (err error) {
	x.leaveRoom() // a body that was refused is read again for an older version
	x.leaveRoom, err = x.Room.Take(x.ctx, json)
	if tooLarge, is := errors.AsType[*feel.TooLarge](err); is {
		return refuse(http.StatusRequestEntityTooLarge, "the request is too large: %v", tooLarge)
	}
	return err
}

// forgetRequest comes before a long wait, and frees the request's memory unless the response is made from it.
func (x *exchange) forgetRequest(h hook) {
	if e := cmp.Or(h.Response, h.ResponseBody); e == nil || !slices.Contains(e.Names(), "request") {
		x.raw = nil
		x.seen.Set("request", nil)
		x.leaveRoom()
	}
}

func (x *exchange) readLimited(from io.Reader, limit int) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(from, int64(limit)+1))
	if engine.CodeOf(err) == engine.ResourceExhausted {
		return nil, err // the server has no room for the body now
	} else if err != nil {
		return nil, refuse(http.StatusBadRequest, "the request's body cannot be read: %v", err)
	}
	if len(content) > limit {
		return nil, refuse(http.StatusRequestEntityTooLarge, "the request is larger than the limit of %d bytes (MaxRequestBytes)", x.Engine.Limits().MaxRequestBytes)
	}
	return content, nil
}

func valid(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

// headers leaves out cookies and passwords. A browser adds those of the console to any request, and a diagram could pass them on.
func (x *exchange) headers() *feel.Context {
	headers := feel.Object(feel.Is("host", x.request.Host))
	for _, name := range slices.Sorted(maps.Keys(x.request.Header)) {
		value := valid(strings.Join(x.request.Header[name], ", "))
		if isPassword := name == "Authorization" && strings.HasPrefix(strings.ToLower(value), "basic "); !isPassword && name != "Cookie" {
			headers.Set(strings.ToLower(name), value)
		}
	}
	return headers
}

// fields reads a query or a form. Of several values with one name it keeps the first, as Camunda does.
func fields(encoded string) *feel.Context {
	c := feel.Object()
	values, _ := url.ParseQuery(encoded) // it leaves out a pair that is not valid
	for _, name := range slices.Sorted(maps.Keys(values)) {
		c.Set(valid(name), valid(values.Get(name)))
	}
	return c
}

const maxParts = 1000

// readUploads stores the files of an upload as documents, and makes its other parts the body.
// It comes after authentication, so that a stranger cannot write to the store.
func (x *exchange) readUploads(h hook) error {
	if x.boundary == "" {
		return nil
	}
	content := io.Reader(x.request.Body)
	if x.isRead {
		content = bytes.NewReader(x.raw)
	}
	parts, room := multipart.NewReader(content, x.boundary), x.Engine.Limits().MaxRequestBytes
	x.boundary, x.isRead = "", true
	for range maxParts + 1 {
		part, err := parts.NextPart()
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a body that was cut short
			return nil
		} else if err != nil {
			return refuse(http.StatusBadRequest, "the request's body cannot be read: %v", err)
		}
		if part.FileName() != "" {
			err = x.store(h, part)
		} else {
			var text []byte
			text, err = x.readLimited(part, room)
			room -= len(text)
			feel.At(x.seen, "request", "body").(*feel.Context).Set(valid(part.FormName()), valid(string(text)))
		}
		if err != nil {
			return err
		}
	}
	return refuse(http.StatusRequestEntityTooLarge, "the request has more than %d parts", maxParts)
}

func (x *exchange) store(h hook, part *multipart.Part) error {
	metadata := api.DocumentMetadata{FileName: x.secrets.Mask(part.FileName()), ContentType: x.secrets.Mask(part.Header.Get("Content-Type")), ProcessID: h.at.ProcessID}
	d, err := x.Engine.CreateDocument(x.ctx, "", metadata, x.secrets.MaskFile(part))
	if err != nil {
		return err
	}
	x.documents = append(x.documents, d.ID)
	reference, err := feel.Reference(d)
	x.seen.Set("documents", append(feel.Items(feel.At(x.seen, "documents")), reference))
	return err
}

func (x *exchange) dropUnusedDocuments() {
	for _, id := range x.documents {
		if err := x.Engine.DeleteDocument(context.WithoutCancel(x.ctx), id); err != nil && engine.CodeOf(err) != engine.NotFound {
			x.Log.Warn("the upload of a webhook that triggered nothing was not deleted", "document", id, "error", err)
		}
	}
}

func (x *exchange) env(variables expressions.Variables) expressions.Env {
	return feel.Env(x.Engine.Limits(), time.Now(), variables)
}

// evaluate evaluates a setting on the request, with its secrets. The value must not be stored or sent unmasked.
func (x *exchange) evaluate(e *expressions.Expression, name string) (feel.Value, error) {
	if e == nil {
		return nil, nil
	}
	v, err := x.secrets.Evaluate(e, x.env(x.seen))
	if _, isSecret := errors.AsType[*secrets.Error](err); err != nil && !isSecret {
		// Its own words could show a part of a secret.
		return nil, refuse(http.StatusUnprocessableEntity, "the webhook's %s failed on this request", name)
	}
	return v, err
}
