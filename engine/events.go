package engine

import (
	"context"

	"github.com/belay-bpmn/belay/persistence"
)

// Events lists the events whose Number is above after, oldest first: failures,
// decisions about them, incidents, and instances that a failure has ended. It
// gives at most limit, and never more than 1000.
func (e *Engine) Events(ctx context.Context, after, limit int) ([]Entry, error) {
	return e.events.List(ctx, after, limit)
}

// LastEvent is the Number of the latest event, or 0. Following from it gives only what is yet to come.
func (e *Engine) LastEvent(ctx context.Context) (number int, err error) {
	err = e.loop.Read(ctx, func(r persistence.Reader) (err error) {
		number, err = r.LastEvent()
		return err
	})
	return number, err
}

// FollowEvents passes to send, in order, the events above after and those that
// any node adds, until the context ends (nil), the engine drains (Unavailable)
// or send fails.
func (e *Engine) FollowEvents(ctx context.Context, after int, send func(Entry) error) error {
	return e.events.Follow(ctx, after, e.draining.Done(), send)
}
