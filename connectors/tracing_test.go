package connectors

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/belay-bpmn/belay/bpmn"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

const parent = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"

func TestATraceGoesFromAWebhookToACall(t *testing.T) {
	r, seen := newRig(t), make(chan string, 1)
	url := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		seen <- fmt.Sprint(r.Header.Values("traceparent"), r.Header.Values("tracestate"))
	})
	r.MustDeploy(et.Process("p", webhookStart("plain"), restTask("url "+url)), et.Process("q", webhookStart("own"), restTask("url "+url, `headers ={TraceParent: "own"}`)))
	for _, c := range []struct{ path, header, want string }{
		{"plain", "traceparent " + parent, "[" + parent + "] [shop=1]"},
		{"plain", "traceparent nonsense", "[] []"},
		{"own", "traceparent " + parent, "[own] []"},
	} {
		et.Equal(t, "the answer", r.post(c.path, "", c.header, "tracestate shop=1"), "200")
		et.Equal(t, "the headers of the call", <-seen, c.want)
	}
}

func TestASentMessageCarriesTheTrace(t *testing.T) {
	r := newRig(t)
	r.MustDeploy(et.Process("p", webhookStart("orders"), connectorTask(bpmn.MessageConnector, 1, settings{"messageName go"})), et.Process("q", et.Message("start", "go"), et.Task("a")))
	r.post("orders", "", "traceparent "+parent)
	et.Equal(t, "the trace of the instance that it starts", r.Take("a").Headers["traceparent"], parent)
}
