package simulation

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
)

// RoundTrip is the alert webhook, without a network. It may refuse a post, or accept one and fail to say so.
func (p *process) RoundTrip(request *http.Request) (*http.Response, error) {
	defer request.Body.Close()
	if p.crashedAt > 0 {
		return nil, errInjected
	}
	if p.isStormy && p.oneIn(8) {
		p.strike("alert refused")
		return &http.Response{StatusCode: http.StatusServiceUnavailable, Body: http.NoBody}, nil
	}
	var post struct {
		Events []api.Entry `json:"events"`
	}
	if err := json.UnmarshalRead(request.Body, &post); err != nil {
		p.problem("error: a post of alerts cannot be read: %v", err)
	}
	for _, event := range post.Events {
		p.tracef("  alert %d from %s", event.Number, p.name)
		if text, isRepeated := p.alerts[event.Number]; isRepeated && text != event.Text {
			p.problem("twice: the alert %d was %q, and is now %q", event.Number, text, event.Text)
		}
		p.alerts[event.Number] = event.Text
	}
	if p.isStormy && p.oneIn(8) {
		p.strike("alert taken, answer lost")
		return nil, errInjected
	}
	return &http.Response{StatusCode: http.StatusNoContent, Body: http.NoBody}, nil
}

// checkAlerts sees that the webhook gets every event, also those that retention has deleted since.
func (c *client) checkAlerts() {
	if c.config.AlertWebhook == "" {
		return
	}
	last, err := ask(c, func(e *engine.Engine, ctx context.Context) (int, error) { return e.LastEvent(ctx) })
	c.succeeded(err)
	// The sender may still be in its longest wait, which is a minute.
	for waited := 0; waited < 70 && last > 0 && c.alerts[last] == "" && !c.isOver; waited++ {
		c.rest(time.Second)
	}
	for number := 1; number <= last; number++ {
		if c.alerts[number] == "" {
			c.problem("lost: the webhook never got event %d of %d; it has %v", number, last, slices.Sorted(maps.Keys(c.alerts)))
			return
		}
		c.acknowledged["alert"]++
	}
}
