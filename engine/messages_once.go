package engine

import (
	"cmp"
	"context"

	"github.com/belay-bpmn/belay/engine/internal/execution"
	"github.com/belay-bpmn/belay/engine/internal/loop"
	"github.com/belay-bpmn/belay/internal/refuse"
)

// PublishOnce is Publish, or Correlate if mustBeTaken is set, for a sender that may repeat itself.
// For 24 hours after it has succeeded, a call with the same key sends nothing and has the same result.
func (e *Engine) PublishOnce(ctx context.Context, key string, m Message, mustBeTaken bool) (Correlation, error) {
	if mustBeTaken {
		m.TimeToLive, m.ID = 0, ""
	}
	variables, err := e.take(m.Variables)
	if err != nil || m.Name == "" {
		return Correlation{}, cmp.Or(err, refuse.Invalid("a message needs a name"))
	}
	c, err := loop.Ask(ctx, e.loop, loop.Request{Bytes: variables.Size()}, func(t *execution.Tx) (c Correlation, err error) {
		if c.Message, c.Instance, err = t.PublishedBefore(key); c.Message != 0 || err != nil {
			return c, err
		}
		c.Message, c.Instance, err = t.Publish(m.Name, m.CorrelationKey, m.ID, variables, m.TimeToLive)
		if err != nil || mustBeTaken && c.Instance == 0 {
			return c, err
		}
		return c, t.RememberPublished(key, c.Message, c.Instance)
	})
	if err == nil && mustBeTaken && c.Instance == 0 {
		err = refuse.NotFound("nothing waits for a message named %q with the correlation key %q", m.Name, m.CorrelationKey)
	}
	return c, err
}
