package rest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/connectors/internal/feel"
	"github.com/belay-bpmn/belay/connectors/internal/outcome"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/room"
)

// body is text with documents in between, which are read only as they are sent.
type body struct {
	ctx    context.Context
	engine *engine.Engine
	text   bytes.Buffer
	files  []insert
	// inlined counts the bytes of documents that are read into the text, for which place has room.
	inlined int
	place   *room.Place
}

type insert struct {
	at       int
	document api.Document
}

// setBody gives a request its body, and the type of that.
func (c *Client) setBody(ctx context.Context, call *Call, request *http.Request, place *room.Place) (err error) {
	// A variable named body is in sight of every call, also of those that are not meant to send it.
	isMapped := slices.ContainsFunc(call.Node.Inputs, func(m bpmn.Mapping) bool { return m.Target[0] == "body" })
	takesBody := slices.Contains([]string{http.MethodPost, http.MethodPut, http.MethodPatch}, request.Method) || request.Method == http.MethodDelete && isMapped
	value := feel.At(call.Inputs, "body")
	if value == nil || value == "" || !takesBody {
		return nil
	}
	b := &body{ctx: ctx, engine: c.Engine, place: place}
	contentType, err := b.write(value, request.Header.Get("Content-Type"), call.flag("ignoreNullValues"))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", contentType)
	request.ContentLength, request.GetBody = int64(b.text.Len()), b.open
	for _, file := range b.files {
		request.ContentLength += file.document.Metadata.Size
	}
	if request.ContentLength > 0 {
		request.Body, err = b.open()
	}
	return err
}

func (b *body) write(value feel.Value, contentType string, dropsNulls bool) (_ string, err error) {
	if isDocument(value) {
		d, _, err := b.find(value)
		b.files = append(b.files, insert{0, d})
		return cmp.Or(contentType, d.Metadata.ContentType), err
	}
	mediaType, _, _ := mime.ParseMediaType(contentType)
	if fields, isContext := value.(*feel.Context); isContext && mediaType == "multipart/form-data" {
		return b.writeParts(fields)
	}
	if value, err = b.inline(value, dropsNulls); err != nil {
		return "", err
	}
	if fields, isContext := value.(*feel.Context); isContext && mediaType == "application/x-www-form-urlencoded" {
		b.text.WriteString(encodeFields(fields))
	} else {
		b.text.WriteString(feel.Text(value))
	}
	return cmp.Or(contentType, "application/json"), nil
}

// writeParts always takes a random boundary, since a value could hold one that the diagram gives.
func (b *body) writeParts(fields *feel.Context) (contentType string, _ error) {
	form := multipart.NewWriter(&b.text)
	for name, values := range fields.All() {
		for _, value := range feel.Items(values) {
			if err := b.writePart(form, name, value); err != nil {
				return "", err
			}
		}
	}
	return form.FormDataContentType(), form.Close()
}

func (b *body) writePart(form *multipart.Writer, name string, value feel.Value) error {
	if !isDocument(value) {
		value, err := b.inline(value, false)
		return cmp.Or(err, form.WriteField(name, feel.Text(value)))
	}
	d, _, err := b.find(value)
	if err != nil {
		return err
	}
	header := http.Header{"Content-Disposition": {multipart.FileContentDisposition(name, d.Metadata.FileName)}}
	if err = addHeader(header, "Content-Type", d.Metadata.ContentType); err == nil {
		_, err = form.CreatePart(textproto.MIMEHeader(header))
	}
	b.files = append(b.files, insert{b.text.Len(), d})
	return err
}

func (b *body) open() (io.ReadCloser, error) {
	var pieces []io.Reader
	text, from := b.text.Bytes(), 0
	for _, file := range b.files {
		_, content, err := b.engine.OpenDocument(b.ctx, file.document.ID)
		if err != nil {
			return nil, engineFailure(err)
		}
		pieces, from = append(pieces, bytes.NewReader(text[from:file.at]), content), file.at
	}
	if len(pieces) == 0 {
		return io.NopCloser(bytes.NewReader(text)), nil // which net/http sends in one write with the headers
	}
	return io.NopCloser(io.MultiReader(append(pieces, bytes.NewReader(text[from:]))...)), nil
}

const documentMark, functionMark = "camunda.document.type", "camunda.function.type"

func isDocument(v feel.Value) bool { return feel.At(v, documentMark) != nil }

func (b *body) find(reference feel.Value) (api.Document, io.Reader, error) {
	if kind := feel.TextAt(reference, documentMark); kind != "camunda" {
		return api.Document{}, nil, fmt.Errorf(`the body has a document of the type %q, but Belay has only "camunda"`, kind)
	}
	d, content, err := b.engine.OpenDocument(b.ctx, feel.TextAt(reference, "documentId"))
	if hash := feel.TextAt(reference, "contentHash"); err == nil && hash != "" && hash != d.Hash {
		return d, nil, fmt.Errorf("the document %q has other content than its reference says", d.ID)
	}
	return d, content, engineFailure(err)
}

// engineFailure lets a job be tried again if the engine's error may pass.
func engineFailure(err error) error {
	if code := engine.CodeOf(err); err == nil || code == engine.NotFound || code == engine.InvalidArgument {
		return err
	}
	return &outcome.Failure{Code: string(engine.CodeOf(err)), Message: err.Error()}
}

// inline replaces each document in a value by its content in Base64, and each of Camunda's functions by its result.
func (b *body) inline(value feel.Value, dropsNulls bool) (_ feel.Value, err error) {
	switch value := value.(type) {
	case []feel.Value:
		for i := 0; err == nil && i < len(value); i++ {
			value[i], err = b.inline(value[i], dropsNulls)
		}
	case *feel.Context:
		if isDocument(value) {
			return b.apply("base64", value)
		} else if function := feel.TextAt(value, functionMark); function != "" {
			return b.apply(function, append(feel.Items(feel.At(value, "params")), nil)[0])
		}
		members := expressions.NewContext()
		for name, member := range value.All() {
			if err == nil && (member != nil || !dropsNulls) {
				member, err = b.inline(member, dropsNulls)
				members.Set(name, member)
			}
		}
		return members, err
	}
	return value, err
}

func (b *body) apply(function string, argument feel.Value) (feel.Value, error) {
	if function != "base64" && function != "getText" {
		return nil, fmt.Errorf("the body calls Camunda's function %q, but Belay has only base64 and getText", function)
	}
	content := []byte(feel.Text(argument))
	if isDocument(argument) {
		d, reader, err := b.find(argument)
		if err != nil {
			return nil, err
		}
		if b.inlined += int(d.Metadata.Size); b.inlined > b.engine.Limits().MaxRequestBytes {
			return nil, errors.New("the documents inside the body are larger than MaxRequestBytes; send one as the whole body, or in a multipart form")
		}
		if b.place.Take(b.ctx, b.inlined) != nil {
			return nil, NoRoom()
		}
		if content, err = io.ReadAll(reader); err != nil {
			return nil, engineFailure(err)
		}
	}
	if function == "getText" {
		return string(bytes.ToValidUTF8(content, []byte("\uFFFD"))), nil
	}
	return base64.StdEncoding.EncodeToString(content), nil
}
