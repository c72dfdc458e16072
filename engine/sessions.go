package engine

import (
	"context"
	"time"

	"github.com/belay-bpmn/belay/engine/internal/execution"
	"github.com/belay-bpmn/belay/engine/internal/loop"
	"github.com/belay-bpmn/belay/persistence"
)

// Sessions keeps a server's sign-ins where all nodes see them. The content is the
// server's own. Its times are the caller's too, since a controlled clock must not touch them.
type Sessions struct{ loop *loop.Loop }

// Sessions gives the store of sign-ins.
func (e *Engine) Sessions() Sessions { return Sessions{e.loop} }

// Add stores a session under a new id.
func (s Sessions) Add(ctx context.Context, id string, content []byte, now, expires time.Time) error {
	return s.loop.Do(ctx, loop.Request{Bytes: len(content)}, func(t *execution.Tx) error {
		return t.Store.AddSession(id, content, now.UnixMilli(), expires.UnixMilli())
	})
}

// Read gives nil for a session that has been deleted or has expired.
func (s Sessions) Read(ctx context.Context, id string, now time.Time) (content []byte, err error) {
	err = s.loop.Read(ctx, func(r persistence.Reader) (err error) {
		content, err = r.Session(id, now.UnixMilli())
		return err
	})
	return content, err
}

// Replace changes a session only if it still has the old content, and reports whether it had.
func (s Sessions) Replace(ctx context.Context, id string, old, content []byte) (bool, error) {
	return loop.Ask(ctx, s.loop, loop.Request{Bytes: len(content)}, func(t *execution.Tx) (bool, error) {
		return t.Store.ReplaceSession(id, old, content)
	})
}

// Delete ends a session.
func (s Sessions) Delete(ctx context.Context, id string) error {
	return s.loop.Do(ctx, loop.Request{}, func(t *execution.Tx) error { return t.Store.DeleteSession(id) })
}
