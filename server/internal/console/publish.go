package console

import (
	"strconv"
	"time"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/refuse"
)

// showPublish lists some of the messages that instances wait for.
func showPublish(r *request) (listing[engine.MessageSubscription], error) {
	r.Live = true
	return newestFirst(r, r.engine.SearchMessageSubscriptions, "messageSubscriptionKey", engine.Filter{engine.Equal("messageSubscriptionState", "CREATED")})
}

func publish(r *request) (string, error) {
	variables, err := r.typedVariables()
	if err != nil {
		return "", err
	}
	message, send := engine.Message{Name: r.posted.Get("message"), CorrelationKey: r.posted.Get("key"), Variables: variables}, r.engine.Correlate
	if text := r.posted.Get("minutes"); text != "" && text != "0" {
		minutes, err := strconv.ParseUint(text, 10, 24)
		if err != nil {
			return "", refuse.Invalid("the time to live must be a whole number of minutes, and at most 30 years")
		}
		message.TimeToLive, send = time.Duration(minutes)*time.Minute, r.engine.Publish
	}
	correlation, err := send(r.ctx, message)
	if correlation.Instance == 0 {
		return address("/publish", "done", "kept"), err
	}
	return address(instancePath(correlation.Instance), "done", "delivered"), err
}
