package documents

import (
	"context"
	"io"

	"github.com/go-json-experiment/json"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine/internal/execution"
	"github.com/belay-bpmn/belay/engine/internal/loop"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/persistence"
)

func find(t *execution.Tx, id string) (persistence.Document, error) {
	row, err := t.Store.Document(id, t.Now)
	if err == nil && row.Key == 0 {
		err = refuse.NotFound("no document has the id %.200q", id)
	}
	return row, err
}

// Open finds a document. Its content is read as it is asked for.
func Open(ctx context.Context, l *loop.Loop, id string) (d api.Document, _ io.Reader, _ error) {
	row, err := loop.Ask(ctx, l, loop.Request{}, func(t *execution.Tx) (persistence.Document, error) { return find(t, id) })
	if err == nil {
		err = json.Unmarshal(row.Reference, &d)
	}
	if err != nil {
		return api.Document{}, nil, err
	}
	return d, &reader{ctx: ctx, loop: l, row: row}, nil
}

type reader struct {
	ctx  context.Context
	loop *loop.Loop
	row  persistence.Document
	// unread is the rest of the piece before next.
	next   int
	unread []byte
}

func (r *reader) Read(into []byte) (int, error) {
	if len(r.unread) == 0 {
		if r.next == r.row.Pieces {
			return 0, io.EOF
		}
		err := r.loop.Read(r.ctx, func(store persistence.Reader) (err error) {
			r.unread, err = store.Piece(r.row.Key, r.next)
			return err
		})
		if err == nil && len(r.unread) == 0 {
			err = refuse.NotFound("the document was deleted while it was read")
		}
		if err != nil {
			return 0, err
		}
		r.next++
	}
	n := copy(into, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// Delete deletes a document.
func Delete(ctx context.Context, l *loop.Loop, id string) error {
	rest, err := loop.Ask(ctx, l, loop.Request{}, func(t *execution.Tx) (api.Key, error) {
		row, err := find(t, id)
		if err != nil {
			return 0, err
		}
		t.LogDeed("deleted a document", "id", id)
		if left, err := t.Store.DeleteDocument(row.Key); !left {
			return 0, err
		}
		return row.Key, nil
	})
	if rest != 0 {
		erase(ctx, l, rest)
	}
	return err
}

// erase deletes content that has no id. What an error leaves of it expires.
func erase(ctx context.Context, l *loop.Loop, key api.Key) {
	for left := true; left; {
		left, _ = loop.Ask(ctx, l, loop.Request{}, func(t *execution.Tx) (bool, error) { return t.Store.DeleteDocument(key) })
	}
}
