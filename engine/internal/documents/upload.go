// Package documents keeps files in the store. Their content moves in pieces, each in a
// request or a read of its own, so that a large file or a slow caller holds up nobody.
//
// An upload is a document without an id, which expires unless it grows or gets one.
// So nobody sees a part of a file, and a crash leaves nothing behind for long.
package documents

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"io"
	"mime"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine/internal/execution"
	"github.com/belay-bpmn/belay/engine/internal/loop"
	"github.com/belay-bpmn/belay/internal/refuse"
)

// maxReferenceBytes bounds an id with its metadata.
const maxReferenceBytes = 64 << 10

// Upload is content that is stored, and has no id yet.
type Upload struct {
	loop   *loop.Loop
	key    api.Key
	pieces int
	size   int64
	hash   string
}

// Write stores all that content gives, up to limit bytes.
func Write(ctx context.Context, l *loop.Loop, content io.Reader, limit int) (*Upload, error) {
	u, sum := &Upload{loop: l}, sha256.New()
	for isLast := false; !isLast; {
		// Each piece has memory of its own: the loop may still read one that we have stopped waiting for.
		var piece bytes.Buffer
		n, err := piece.ReadFrom(io.LimitReader(content, min(execution.PieceBytes-1, int64(limit)-u.size)+1))
		u.size, isLast = u.size+n, n < execution.PieceBytes
		switch {
		case err != nil:
			err = &api.Error{Code: api.InvalidArgument, Message: "the document cannot be read: " + err.Error(), Cause: err}
		case u.size > int64(limit):
			err = refuse.Invalid("the document is larger than the limit of %d bytes (MaxDocumentBytes)", limit)
		case n > 0 || u.key == 0:
			sum.Write(piece.Bytes())
			err = u.add(ctx, piece.Bytes())
		}
		if err != nil {
			u.Discard(ctx)
			return nil, err
		}
	}
	u.hash = hex.EncodeToString(sum.Sum(nil))
	return u, nil
}

func (u *Upload) add(ctx context.Context, piece []byte) error {
	begun, number := u.key, u.pieces
	key, err := loop.Ask(ctx, u.loop, loop.Request{StartsWork: begun == 0, Bytes: len(piece)}, func(t *execution.Tx) (api.Key, error) {
		return t.AddPiece(begun, number, piece)
	})
	if err == nil {
		u.key, u.pieces = key, number+1
	}
	return err
}

// Discard deletes an upload, unless Create has taken it. If that fails, the upload expires.
func (u *Upload) Discard(ctx context.Context) {
	if u.key != 0 {
		erase(ctx, u.loop, u.key)
		u.key = 0
	}
}

// Create makes the upload a document. It can be called once.
func (u *Upload) Create(ctx context.Context, id string, metadata api.DocumentMetadata) (api.Document, error) {
	defer u.Discard(ctx)
	if u.key == 0 {
		return api.Document{}, refuse.With(api.InvalidState, "the upload has been used or discarded")
	}
	d := api.Document{Kind: "camunda", Store: "belay", ID: cmp.Or(id, uuid.NewString()), Hash: u.hash, Metadata: metadata}
	d.Metadata.Size = u.size
	reference, err := complete(&d)
	if err != nil {
		return api.Document{}, err
	}
	key, expires := u.key, sql.NullInt64{Int64: metadata.ExpiresAt.UnixMilli(), Valid: !metadata.ExpiresAt.IsZero()}
	err = u.loop.Do(ctx, loop.Request{Bytes: len(reference)}, func(t *execution.Tx) error {
		switch other, err := t.Store.Document(d.ID, t.Now); {
		case err != nil:
			return err
		case other.Key != 0:
			return refuse.With(api.AlreadyExists, "a document with the id %.200q exists already", d.ID)
		case expires.Valid && expires.Int64 <= t.Now:
			return refuse.Invalid("the document would expire at %s, which has passed", metadata.ExpiresAt.Format(time.RFC3339))
		}
		return execution.UnlessExpired(t.Store.NameDocument(key, d.ID, reference, t.Now, expires))
	})
	if code := api.CodeOf(err); err == nil || code == api.DeadlineExceeded || code == api.Internal {
		u.key = 0 // it may be a document now
	}
	if err != nil {
		return api.Document{}, err
	}
	return d, nil
}

// complete fills in the defaults, and gives the JSON.
func complete(d *api.Document) ([]byte, error) {
	m := &d.Metadata
	m.ContentType, m.FileName = cmp.Or(m.ContentType, "application/octet-stream"), cmp.Or(m.FileName, d.ID)
	if _, _, err := mime.ParseMediaType(m.ContentType); err != nil {
		return nil, refuse.Invalid("the document's content type %.200q is not valid: %v", m.ContentType, err)
	}
	if len(m.Custom) == 0 || m.Custom.Kind() == 'n' {
		m.Custom = jsontext.Value("{}")
	}
	reference, err := json.Marshal(d, jsontext.AllowInvalidUTF8(true))
	switch {
	case err != nil:
		return nil, refuse.Invalid("the document's metadata is not valid: %v", err)
	case m.Custom.Kind() != '{':
		return nil, refuse.Invalid("the document's custom properties must be an object")
	case len(reference) > maxReferenceBytes:
		return nil, refuse.Invalid("the document's id and metadata have %d bytes, but the limit is %d", len(reference), maxReferenceBytes)
	}
	// From here on it is what others will read, with any text that was not UTF-8 mended.
	return reference, json.Unmarshal(reference, d)
}
