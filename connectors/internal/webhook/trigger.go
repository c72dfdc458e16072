package webhook

import (
	"context"
	"net/http"
	"time"

	"github.com/belay-bpmn/belay/connectors/internal/feel"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/expressions"
)

// longestWait bounds how long a synchronous webhook waits for its instance to end.
const longestWait = time.Minute

// trigger starts an instance or publishes a message, and answers once that is synced.
func (x *exchange) trigger(h hook) (*reply, error) {
	// From here on values go into the store, so they come from a request without its secrets.
	masked := x.secrets.MaskValue(x.seen).(*feel.Context)
	variables, err := feel.MapResult(h.Result, masked, x.env(nil))
	if err != nil {
		return nil, refuse(http.StatusUnprocessableEntity, "%v", err)
	}
	correlation := feel.Object(feel.Is("tenantId", "<default>"))
	if h.Message == "" {
		err = x.start(h, variables, correlation)
	} else {
		err = x.publish(h, variables, x.env(masked), correlation)
	}
	if err != nil {
		return nil, err
	}
	return x.respond(h, correlation)
}

// keepDocuments follows a command, which may have been applied despite some errors.
func (x *exchange) keepDocuments(err error) {
	if code := engine.CodeOf(err); err == nil || code == engine.DeadlineExceeded || code == engine.Internal {
		x.documents = nil
	}
}

func (x *exchange) start(h hook, variables engine.Variables, correlation *feel.Context) error {
	instance, err := x.Engine.Start(x.ctx, engine.NewInstance{Definition: h.at.Definition, Variables: variables})
	x.keepDocuments(err)
	x.isSettled = true
	correlation.Set("processInstanceKey", feel.Number(instance.Key))
	if err != nil || !h.Synchronous {
		return err
	}
	x.forgetRequest(h)
	ctx, cancel := context.WithTimeout(x.ctx, longestWait)
	defer cancel()
	result, err := x.Engine.Await(ctx, instance.Key)
	switch engine.CodeOf(err) {
	case "":
	case engine.InvalidState:
		return refuse(http.StatusConflict, "process instance %d was terminated", instance.Key)
	default: // not 503, after which a sender would start another
		return refuse(http.StatusGatewayTimeout, "process instance %d has started, but has not ended in time", instance.Key)
	}
	ended, err := feel.FromVariables(result.Variables)
	correlation.Set("variables", ended)
	return err
}

func (x *exchange) publish(h hook, variables engine.Variables, env expressions.Env, correlation *feel.Context) error {
	m := engine.Message{Name: h.Message, Variables: variables, TimeToLive: h.TimeToLive, CorrelationKey: textOf(h.CorrelationKey, env), ID: textOf(h.MessageID, env)}
	if h.CorrelationKey != nil && m.CorrelationKey == "" {
		return refuse(http.StatusUnprocessableEntity, "the webhook's correlationKeyExpression finds no key in this request")
	}
	deliver := x.Engine.Publish
	if h.Synchronous {
		deliver = x.Engine.Correlate
	}
	sent, err := deliver(x.ctx, m)
	if engine.CodeOf(err) == engine.AlreadyExists {
		x.isSettled = true
		return nil // the sender has repeated itself, and should stop
	}
	x.keepDocuments(err)
	x.isSettled = sent.Instance != 0 || err != nil && engine.CodeOf(err) != engine.NotFound
	correlation.Set("messageKey", feel.Number(sent.Message))
	if sent.Instance != 0 {
		correlation.Set("processInstanceKey", feel.Number(sent.Instance))
	}
	return err
}

// textOf is empty if there is no expression, or it fails.
func textOf(e *expressions.Expression, env expressions.Env) string {
	if e == nil {
		return ""
	}
	v, _ := e.Evaluate(env)
	return feel.Text(v)
}
