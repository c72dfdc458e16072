package connectors

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/belay-bpmn/belay/boundary"
	"github.com/belay-bpmn/belay/connectors/internal/feel"
	"github.com/belay-bpmn/belay/connectors/internal/outcome"
	"github.com/belay-bpmn/belay/engine"
)

var messageInputs = []string{"messageName", "correlationKey", "variables", "correlationType", "tenantId"}

const (
	// defaultTimeToLive is that of Camunda's Java client.
	defaultTimeToLive = time.Hour
	defaultTenant     = "<default>"
)

// send does the job of a send-message connector. It fills in no secrets, since a message is stored.
func (c *Connectors) send(ctx context.Context, t *task) (*feel.Context, error) {
	m, err := t.message()
	if err != nil {
		return nil, err
	}
	deliver, isCorrelation := c.engine.Publish, strings.EqualFold(feel.TextAt(t.inputs, "correlationType", "type"), "correlate")
	if isCorrelation {
		deliver = c.engine.Correlate
	}
	sent, err := deliver(ctx, m)
	if code := engine.CodeOf(err); code == engine.InvalidArgument {
		return nil, err
	} else if err != nil {
		return nil, &outcome.Failure{Code: string(code), Message: err.Error()}
	}
	result := feel.Object(feel.Is("messageKey", feel.Number(sent.Message)), feel.Is("tenantId", defaultTenant))
	if isCorrelation {
		result.Set("processInstanceKey", feel.Number(sent.Instance))
	}
	return result, nil
}

func (t *task) message() (m engine.Message, err error) {
	m = engine.Message{
		Name: feel.TextAt(t.inputs, "messageName"), CorrelationKey: feel.TextAt(t.inputs, "correlationKey"),
		ID: feel.TextAt(t.inputs, "correlationType", "messageId"), TimeToLive: defaultTimeToLive, Sender: t.Key,
		// The element's key outlasts retries, and the event tells its listeners from its own job.
		IdempotencyKey: fmt.Sprint("connector/", t.Element, "/", t.Event),
	}
	if tenant := feel.TextAt(t.inputs, "tenantId"); tenant != "" && tenant != defaultTenant {
		return m, fmt.Errorf("the input tenantId is %q, but Belay has only the tenant %s", tenant, defaultTenant)
	}
	if timeToLive := feel.TextAt(t.inputs, "correlationType", "timeToLive"); timeToLive != "" {
		millis, err := boundary.ParseDuration(timeToLive, t.Env.Now.UnixMilli())
		if err != nil {
			return m, fmt.Errorf("the input correlationType.timeToLive: %w", err)
		}
		m.TimeToLive = time.Duration(millis) * time.Millisecond
	}
	m.Variables, err = feel.ToVariables(feel.At(t.inputs, "variables"), "the input variables")
	return m, err
}
