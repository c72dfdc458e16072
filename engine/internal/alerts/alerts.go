// Package alerts posts events to the alert webhook. It reads the pending ones from the
// store, posts them, and only then marks them as sent. The loop never waits for it.
package alerts

import (
	"context"
	"log/slog"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine/internal/events"
	"github.com/belay-bpmn/belay/engine/internal/execution"
	"github.com/belay-bpmn/belay/engine/internal/loop"
	"github.com/belay-bpmn/belay/engine/internal/wake"
	"github.com/belay-bpmn/belay/persistence"
)

const (
	// One post holds at most maxAlertsPerPost events, and no more once it has alertBytesPerPost.
	maxAlertsPerPost  = 100
	alertBytesPerPost = 256 << 10
	// The wait after a failed post doubles from the first of these to the second.
	firstAlertBackoff, lastAlertBackoff = 250 * time.Millisecond, time.Minute
)

// Sender posts events to a URL, signed with Secret if that is set.
type Sender struct {
	Loop        *loop.Loop
	Events      *events.Feed
	Log         *slog.Logger
	URL, Secret string
	// Transport is nil outside tests.
	Transport http.RoundTripper
}

// Run posts until the context ends.
func (s Sender) Run(ctx context.Context) {
	receiver := newReceiver(s.URL, s.Secret, s.Transport)
	defer receiver.close()
	for backoff := firstAlertBackoff; ctx.Err() == nil; {
		added := s.Events.Added.Next()
		events, err := s.Events.Read(ctx, func(r persistence.Reader) ([]persistence.Event, error) { return r.Alerts(maxAlertsPerPost) })
		if err == nil && len(events) == 0 {
			s.Events.Await(ctx, added, nil)
			continue
		}
		if err == nil {
			err = s.deliver(ctx, receiver, events)
		}
		if err == nil {
			backoff = firstAlertBackoff
		} else if ctx.Err() == nil {
			s.Log.Warn("alerts could not be delivered, and are kept", "error", err, "nextTry", backoff)
			wake.Pause(ctx, backoff)
			backoff = min(2*backoff, lastAlertBackoff)
		}
	}
}

// deliver posts as many of the events as one post holds, and marks those as sent.
func (s Sender) deliver(ctx context.Context, receiver *receiver, events []api.Entry) error {
	var message struct {
		Events []jsontext.Value `json:"events"`
	}
	for size := 0; len(message.Events) < len(events) && size < alertBytesPerPost; {
		text, err := json.Marshal(&events[len(message.Events)])
		if err != nil {
			return err
		}
		message.Events, size = append(message.Events, text), size+len(text)
	}
	body, err := json.Marshal(message)
	if err != nil {
		return err
	}
	if err := receiver.post(ctx, body); err != nil {
		return err
	}
	last := events[len(message.Events)-1].Number
	return s.Loop.Do(ctx, loop.Request{}, func(t *execution.Tx) error { return t.Store.AlertsSent(last) })
}
