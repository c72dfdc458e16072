package engine

import (
	"context"

	"github.com/belay-bpmn/belay/engine/internal/history"
	"github.com/belay-bpmn/belay/persistence"
)

// HistoryQuery chooses a part of a history. The zero value is all of it.
type HistoryQuery struct {
	// After skips the entries up to this Number.
	After int
	// Limit bounds the entries.
	Limit int
	// Keep, if not nil, chooses among the entries. It sees them without their
	// Text, ProcessID, ElementName and ElementKind.
	Keep func(*Entry) bool
}

// History tells what has happened in a process instance and in those that it called, in order.
func (e *Engine) History(ctx context.Context, instance Key, q HistoryQuery) (entries []Entry, err error) {
	err = e.loop.Query(ctx, func(r persistence.Reader) (err error) {
		entries, err = history.Read(r, e.compiled, instance, orAll(q.Limit), func(entry *Entry) bool {
			return entry.Number > q.After && (q.Keep == nil || q.Keep(entry))
		})
		return err
	})
	return entries, err
}

// VariablesAtEnd gives the variables that an element saw when it ended, such as those that a user task was completed with.
// Until it ends, they are those of now, with any result that it has yet to write.
func (e *Engine) VariablesAtEnd(ctx context.Context, element Key) (variables Variables, err error) {
	err = e.loop.Query(ctx, func(r persistence.Reader) (err error) {
		variables, err = history.VariablesAtEnd(r, element)
		return err
	})
	return variables, err
}

// longHistoryBytes is about what a hundred tasks record.
const longHistoryBytes = 64 << 10

// HasLongHistory reports whether History would take noticeably long for the
// instances of a root, since it reads from the root's start. Searches do not.
func (e *Engine) HasLongHistory(ctx context.Context, root Key) (isLong bool, err error) {
	err = e.loop.Query(ctx, func(r persistence.Reader) (err error) {
		isLong, err = r.HistoryExceeds(root, longHistoryBytes)
		return err
	})
	return isLong, err
}
