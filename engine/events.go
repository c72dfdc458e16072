package engine

import (
	"context"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/persistence"
)

// An event is a history entry that operators should hear of: a failure with its
// answer, a person's decision, an incident, or the end of an instance by a
// failure. It is stored in the commit that caused it. Its Number counts the
// events of the whole store, without gaps and in the order of their commits.

const (
	// maxEventsPerRead bounds one page of events.
	maxEventsPerRead = 1000
	// eventPoll is the time between looks for the events of other nodes.
	eventPoll = 250 * time.Millisecond
)

func (t *transaction) addEvent(record state.Record) {
	entry, _ := entryOf(record)
	t.events = append(t.events, entry)
}

// storeEvents must come last, since from here to the commit other nodes' events wait.
func (t *transaction) storeEvents() error {
	if len(t.events) == 0 {
		return nil
	}
	rows := make([][]byte, len(t.events))
	for i := range t.events {
		definition, err := t.catalog.Definition(t.events[i].Definition)
		if err != nil {
			return err
		}
		t.events[i].describe(definition.Process)
		if rows[i], err = json.Marshal(&t.events[i], lenientText); err != nil {
			return err
		}
	}
	first, err := t.tx.AddEvents(rows, t.now, t.config.AlertWebhook != "")
	t.afterCommit = append(t.afterCommit, func() {
		for i := range t.events {
			t.logEvent(first+i, &t.events[i])
		}
		t.newEvents.ring()
	})
	return err
}

func (e *Engine) logEvent(number int, event *Entry) {
	if event.Type == ActionTaken {
		return
	}
	f := event.Failure
	facts := []any{"event", number, "process", event.ProcessID, "instance", event.Instance, "element", f.ElementID, "kind", f.Kind, "error", f.Message}
	if event.Type == IncidentCreated {
		e.log.Warn("an incident waits for a person", append(facts, "incident", event.Key)...)
	} else {
		e.log.Error("a failure ended an instance", facts...)
	}
}

// Events lists the events whose Number is above after, oldest first: failures,
// decisions about them, incidents, and instances that a failure has ended. It
// gives at most limit, and never more than 1000, which 0 stands for.
func (e *Engine) Events(ctx context.Context, after, limit int) ([]Entry, error) {
	if limit <= 0 || limit > maxEventsPerRead {
		limit = maxEventsPerRead
	}
	return e.readEvents(ctx, func(r persistence.Reader) ([]persistence.Event, error) { return r.Events(after, limit) })
}

func (e *Engine) readEvents(ctx context.Context, list func(persistence.Reader) ([]persistence.Event, error)) (events []Entry, err error) {
	err = e.read(ctx, func(r persistence.Reader) error {
		rows, err := list(r)
		events = make([]Entry, len(rows))
		for i := 0; i < len(rows) && err == nil; i++ {
			err = json.Unmarshal(rows[i].Entry, &events[i], lenientText)
			events[i].Number = rows[i].Number
		}
		return err
	})
	return events, err
}

// LastEvent is the Number of the latest event, or 0. Following from it gives only what is yet to come.
func (e *Engine) LastEvent(ctx context.Context) (number int, err error) {
	err = e.read(ctx, func(r persistence.Reader) (err error) {
		number, err = r.LastEvent()
		return err
	})
	return number, err
}

// FollowEvents passes to send, in order, the events above after and those that
// any node adds, until the context ends (nil), the engine drains (Unavailable)
// or send fails.
func (e *Engine) FollowEvents(ctx context.Context, after int, send func(Entry) error) error {
	for {
		rung := e.newEvents.next()
		events, err := e.Events(ctx, after, 0)
		for i := 0; i < len(events) && err == nil; i++ {
			after, err = events[i].Number, send(events[i])
		}
		if err == nil && len(events) < maxEventsPerRead {
			e.awaitEvents(ctx, rung, e.draining.Done())
		}
		switch {
		case ctx.Err() != nil:
			return nil
		case err != nil:
			return err
		case e.draining.Err() != nil:
			return errClosed
		}
	}
}

// awaitEvents returns when there may be new events, or the wait is called off.
func (e *Engine) awaitEvents(ctx context.Context, rung, stop <-chan struct{}) {
	var look <-chan time.Time
	if e.store.Shared() {
		look = time.After(eventPoll)
	}
	select {
	case <-rung:
	case <-look:
	case <-ctx.Done():
	case <-stop:
	}
}
