package console

import (
	"cmp"
	"strconv"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/refuse"
)

type publishView struct {
	// Awaited has some of the messages that instances wait for.
	Awaited listing[api.MessageSubscription]
	// For is the one of them that the address names. The form then reaches that alone.
	For *api.MessageSubscription
}

func showPublish(r *request) (v publishView, err error) {
	r.Live = true
	if key := r.Query("for"); key != "" {
		found, err := r.engine.SearchMessageSubscriptions(r.ctx, first(1, api.Equal("messageSubscriptionKey", parseKey(key))))
		if len(found.Items) == 0 {
			return v, cmp.Or(err, refuse.NotFound("nothing waits for that message any longer"))
		}
		v.For = &found.Items[0]
	}
	v.Awaited, err = newestFirst(r, r.engine.SearchMessageSubscriptions, "messageSubscriptionKey", engine.Filter{api.Equal("messageSubscriptionState", "CREATED")})
	return v, err
}

func deliver(r *request) (string, error) {
	v, err := showPublish(r)
	if err != nil || v.For == nil {
		return "", cmp.Or(err, refuse.Invalid("choose a message that is awaited"))
	}
	variables, err := r.typedVariables()
	if err == nil {
		err = r.engine.Deliver(r.ctx, v.For.Key, variables)
	}
	if engine.CodeOf(err) == engine.NotFound {
		err = refuse.NotFound("instance %d no longer waits for that message", v.For.InstanceKey)
	}
	return address(instancePath(v.For.InstanceKey), "done", "delivered"), err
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
	return address(instancePath(correlation.Instance), "done", "published"), err
}
