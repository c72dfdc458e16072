package connectors

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

func TestACallThatMayHaveGoneThroughIsUndone(t *testing.T) {
	r, closed := on(et.Open(t, engine.Config{}), Config{MaxResponseBytes: 100}), httptest.NewServer(nil)
	closed.Close()
	url := serve(t, func(w http.ResponseWriter, request *http.Request) {
		switch path := request.URL.Path[1:]; path {
		case "silent":
			<-request.Context().Done()
		case "broken":
			panic(http.ErrAbortHandler)
		case "large":
			_, _ = io.WriteString(w, strings.Repeat("x", 200))
		case "token":
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, `{"access_token": "t"}`)
		default:
			status, _ := strconv.Atoi(path)
			w.WriteHeader(status)
		}
	})
	const jobError, bpmnError = `#errorExpression =jobError("no")`, `#errorExpression =bpmnError("no", "no")`
	for isUndone, cases := range map[bool][]settings{
		true: {
			{"url " + url + "/silent", "readTimeoutInSeconds =0.05"}, {"url " + url + "/broken"}, {"url " + url + "/broken", jobError},
			{"url " + url + "/504"}, {"url " + url + "/large"}, {"url " + url + "/200", "#resultExpression =1"},
			{"url " + url + "/silent", "readTimeoutInSeconds =0.05", bpmnError},
		},
		false: {
			{"url " + url + "/402"}, {"url " + url + "/200", jobError}, {"url " + closed.URL},
			{"url " + url + "/402", bpmnError}, {"url " + url + "/200", bpmnError},
			{"url " + closed.URL, "authentication.type oauth-client-credentials-flow", "authentication.oauthTokenEndpoint " + url + "/token", "authentication.clientId a", "authentication.clientSecret b"},
		},
	} {
		for _, s := range cases {
			refunds, charge := newRecorder(t, http.StatusOK), restTask(append(s, "belay.onFailure compensate", "belay.undoIfUnknown true")...)
			charge.Beside = strings.Replace(connectorTask(bpmn.RESTConnector, 1, settings{"url " + refunds.url}).XML, `id="call"`, `id="refund" isForCompensation="true"`, 1) +
				`<boundaryEvent id="undo" attachedToRef="call"><compensateEventDefinition/></boundaryEvent><association id="to" sourceRef="undo" targetRef="refund"/>`
			r.MustDeploy(et.Process("p", charge))
			instance := r.MustStart("p", nil)
			r.until(func() bool { return len(et.Must(r.Position(r.Context(), instance, 0))(t).Tokens) == 0 })
			et.Equal(t, strings.Join(s, ", "), refunds.String() != "", isUndone)
		}
	}
}

func TestACaughtErrorWithAnUnknownOutcomeIsUndoneIfTheDiagramAsks(t *testing.T) {
	r := on(et.Open(t, engine.Config{}), Config{})
	for _, c := range []struct {
		status   int
		policy   settings
		isUndone bool
	}{{504, settings{"belay.undoIfUnknown true"}, true}, {402, settings{"belay.undoIfUnknown true"}, false}, {504, nil, false}} {
		refunds := newRecorder(t, http.StatusOK)
		charge := restTask(append(c.policy, "url "+newRecorder(t, c.status).url, `#errorExpression =bpmnError("no", "no")`)...)
		charge.Beside = strings.Replace(connectorTask(bpmn.RESTConnector, 1, settings{"url " + refunds.url}).XML, `id="call"`, `id="refund" isForCompensation="true"`, 1) +
			`<boundaryEvent id="undo" attachedToRef="call"><compensateEventDefinition/></boundaryEvent><association id="to" sourceRef="undo" targetRef="refund"/>` +
			`<boundaryEvent id="caught" attachedToRef="call"><errorEventDefinition/></boundaryEvent><sequenceFlow id="back" sourceRef="caught" targetRef="undone"/>` +
			`<endEvent id="undone"><compensateEventDefinition/></endEvent>`
		r.MustDeploy(et.Process("p", charge))
		instance := r.MustStart("p", nil)
		r.until(func() bool { return len(et.Must(r.Position(r.Context(), instance, 0))(t).Tokens) == 0 })
		et.Equal(t, fmt.Sprint(c), refunds.String() != "", c.isUndone)
	}
}
