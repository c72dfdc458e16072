// Package events reads events. An event is a history entry that operators should hear
// of: a failure with its answer, a person's decision, an incident, or the end of an
// instance by a failure. It is stored in the commit that caused it. Its Number counts
// the events of the whole store, without gaps and in the order of their commits.
package events

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine/internal/loop"
	"github.com/belay-bpmn/belay/engine/internal/peers"
	"github.com/belay-bpmn/belay/engine/internal/wake"
	"github.com/belay-bpmn/belay/internal/jsonparts"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/persistence"
)

const (
	// maxPerRead bounds one page of events.
	maxPerRead = 1000
	// followedBytes bounds the page that a follower holds, since there may be any number of those.
	followedBytes = 256 << 10
	// poll is the time between looks for the events of other nodes.
	poll = 250 * time.Millisecond
)

// Feed reads events. Any goroutine may use it.
type Feed struct {
	Loop  *loop.Loop
	Peers *peers.Peers
	// Added is sent when this node has committed events.
	Added *wake.Broadcast
}

// List lists the events whose Number is above after.
func (f *Feed) List(ctx context.Context, after, limit int) ([]api.Entry, error) {
	if limit <= 0 || limit > maxPerRead {
		limit = maxPerRead
	}
	return f.Read(ctx, func(r persistence.Reader) ([]persistence.Event, error) { return r.Events(after, limit, math.MaxInt) })
}

// Read decodes the events that list finds.
func (f *Feed) Read(ctx context.Context, list func(persistence.Reader) ([]persistence.Event, error)) (events []api.Entry, err error) {
	err = f.Loop.Read(ctx, func(r persistence.Reader) error {
		rows, err := list(r)
		events = make([]api.Entry, len(rows))
		for i := 0; i < len(rows) && err == nil; i++ {
			err = json.Unmarshal(rows[i].Entry, &events[i], jsonparts.Lenient)
			events[i].Number = rows[i].Number
		}
		return err
	})
	return events, err
}

// Follow passes to send the events above after, until the context ends, stop is closed or send fails.
func (f *Feed) Follow(ctx context.Context, after int, stop <-chan struct{}, send func(api.Entry) error) error {
	for {
		added := f.Added.Next()
		events, err := f.Read(ctx, func(r persistence.Reader) ([]persistence.Event, error) {
			return r.Events(after, maxPerRead, followedBytes)
		})
		for i := 0; i < len(events) && err == nil; i++ {
			after, err = events[i].Number, send(events[i])
		}
		if err == nil && len(events) == 0 {
			f.Await(ctx, added, stop)
		}
		if ctx.Err() != nil {
			return nil
		}
		select {
		case <-stop:
			err = cmp.Or(err, refuse.Closed())
		default:
		}
		if err != nil {
			return err
		}
	}
}

// Await returns when there may be new events, or the wait is called off.
func (f *Feed) Await(ctx context.Context, added, stop <-chan struct{}) {
	select {
	case <-added:
	case <-f.Peers.After(poll):
	case <-ctx.Done():
	case <-stop:
	}
}
