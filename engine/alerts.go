package engine

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/belay-bpmn/belay/engine/internal/webhook"
	"github.com/belay-bpmn/belay/persistence"
)

// The webhook reads pending events from the database, posts them, and only then
// marks them as sent. It runs beside the loop, which never waits for it.

const (
	// One post holds at most maxAlertsPerPost events, and no more once it has alertBytesPerPost.
	maxAlertsPerPost  = 100
	alertBytesPerPost = 256 << 10
	// The wait after a failed post doubles from the first of these to the second.
	firstAlertBackoff, lastAlertBackoff = 250 * time.Millisecond, time.Minute
	// alertLease is how long the other nodes leave the posting to one that has fallen silent.
	alertLease = 3 * time.Second
)

// sendAlerts runs until the engine closes. Of the nodes that share a database, one posts at a time.
func (e *Engine) sendAlerts() {
	if !e.store.Shared() {
		e.postAlerts(e.running)
		return
	}
	node := rand.Int64()
	holdsLease := func() bool {
		ctx, cancel := context.WithTimeout(e.running, alertLease/3)
		defer cancel()
		holds, _ := e.store.LeaseAlerts(ctx, node, alertLease) // the loop reports a database that is down
		return holds
	}
	for e.running.Err() == nil {
		if holdsLease() {
			term, end := context.WithCancel(e.running)
			ended := make(chan struct{})
			go func() {
				defer close(ended)
				e.postAlerts(term)
			}()
			for pause(term, alertLease/3) && holdsLease() {
			}
			end()
			<-ended
		}
		pause(e.running, alertLease/3)
	}
}

func (e *Engine) postAlerts(ctx context.Context) {
	receiver := webhook.New(e.config.AlertWebhook, e.config.AlertSecret)
	defer receiver.Close()
	for backoff := firstAlertBackoff; ctx.Err() == nil; {
		rung := e.newEvents.next()
		events, err := e.readEvents(ctx, func(r persistence.Reader) ([]persistence.Event, error) { return r.Alerts(maxAlertsPerPost) })
		if err == nil && len(events) == 0 {
			e.awaitEvents(ctx, rung, nil)
			continue
		}
		if err == nil {
			err = e.deliverAlerts(ctx, receiver, events)
		}
		if err == nil {
			backoff = firstAlertBackoff
		} else if ctx.Err() == nil {
			e.log.Warn("alerts could not be delivered, and are kept", "error", err, "nextTry", backoff)
			pause(ctx, backoff)
			backoff = min(2*backoff, lastAlertBackoff)
		}
	}
}

// deliverAlerts posts as many of the events as one post holds, and marks those as sent.
func (e *Engine) deliverAlerts(ctx context.Context, receiver *webhook.Receiver, events []Entry) error {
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
	if err := receiver.Post(ctx, body); err != nil {
		return err
	}
	last := events[len(message.Events)-1].Number
	return e.submit(ctx, &request{run: func(t *transaction) error { return t.tx.AlertsSent(last) }})
}
